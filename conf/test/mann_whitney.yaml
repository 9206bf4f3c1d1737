name: mann_whitney
mu: 0  # the shift of the first group from the second under the null hypothesis
alternative: two_sided  # or less, greater
_meta_:
  about: "Two groups, by ranks."
