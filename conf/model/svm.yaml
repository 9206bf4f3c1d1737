_target_:
  classification: sklearn.svm.SVC
  regression: sklearn.svm.SVR
kernel: rbf
gamma: scale
_meta_:
  about: A support vector machine. It gives probabilities only with a calibration.
  quick: true
  scale_target: true
  target_units: [C, epsilon]
  auto: [epsilon]
  params:
    classification: {C: 1.0}
    regression: {C: 1sd}
  space:
    C:
      classification: [0.1, 1.0, 10.0, 100.0]
      regression: [0.1sd, 1sd, 10sd, 100sd]
    gamma: [scale, 0.001, 0.01, 0.1]
