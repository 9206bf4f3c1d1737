_target_:
  classification: sklearn.svm.LinearSVC
  regression: sklearn.svm.LinearSVR
C: 1.0
max_iter: 5000
_meta_:
  about: A linear support vector machine. It gives probabilities only with a calibration.
  quick: true
  scale_target: true
  target_units: [epsilon]
  params:
    regression: {loss: squared_epsilon_insensitive, epsilon: 0.1sd}
  space:
    C: [0.001, 0.01, 0.1, 1.0, 10.0]
