name: none
_meta_:
  about: Keep results in the run's folder only.
