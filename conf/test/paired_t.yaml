name: paired_t
mu: 0  # the mean difference under the null hypothesis
alternative: two_sided  # or less, greater
_meta_:
  about: "Two means of the same subjects."
