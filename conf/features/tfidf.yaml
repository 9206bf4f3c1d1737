_target_: runner.preprocessing.Tfidf
columns: text
max_features: 1000
ngram_range: [1, 1]
min_df: 1
stop_words: null  # english, or a list
_meta_:
  about: Replace text by the TF-IDF weights of its words.
  kinds: [categorical, text]
  into: encoded
  supervised: false
