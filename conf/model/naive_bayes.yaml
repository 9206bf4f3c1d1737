_target_: sklearn.naive_bayes.GaussianNB
var_smoothing: 1.0e-9
_meta_:
  about: Gaussian naive Bayes.
  quick: true
  argmax: true
  tasks: [classification]
  space:
    var_smoothing: [1.0e-9, 1.0e-6, 0.001, 0.01, 0.1]
