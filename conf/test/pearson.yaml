name: pearson
alternative: two_sided  # or less, greater: a negative or a positive correlation
_meta_:
  about: "Two columns of numbers: their linear correlation."
