name: t
mu: 0  # the mean under the null hypothesis
alternative: two_sided  # or less, greater
_meta_:
  about: "One mean against mu."
