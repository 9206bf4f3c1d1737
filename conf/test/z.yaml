name: z
mu: 0  # the mean, or the first minus the second, under the null hypothesis
alternative: two_sided  # or less, greater
sigma: null  # the known standard deviation, or one for each group; null takes the sample's
_meta_:
  about: "One or two means, with known variance or many rows."
