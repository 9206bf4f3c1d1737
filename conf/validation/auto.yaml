folds: null    # null is 5, or 3 where time is short; and one split for 20,000 rows or more
repeats: null  # null is 1, or up to 4 where a small table leaves time
shuffle: true
stratify: true
_meta_:
  about: K folds or one split, by the table's size and search.seconds.
