name: spearman
alternative: two_sided  # or less, greater: a negative or a positive correlation
_meta_:
  about: "Two columns of numbers or ordered levels: the correlation of their ranks."
