_target_: runner.preprocessing.CleanText
columns: text
markup: true
lowercase: true
replace: null     # {old: new, ...}
stop_words: null  # english, or a list
punctuation: false
_meta_:
  about: Strip markup and stop words from text, and replace words.
  kinds: [categorical, text]
  supervised: false
