name: welch
mu: 0  # the first mean minus the second under the null hypothesis
alternative: two_sided  # or less, greater
_meta_:
  about: "Two means, whatever their variances."
