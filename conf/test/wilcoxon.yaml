name: wilcoxon
mu: 0  # the centre of the values, or of the differences, under the null hypothesis
alternative: two_sided  # or less, greater
_meta_:
  about: "One sample or matched pairs, by signed ranks."
