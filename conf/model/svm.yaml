_target_:
  classification: sklearn.svm.SVC
  regression: sklearn.svm.SVR
C: 1.0
kernel: rbf
gamma: scale
_meta_:
  about: A support vector machine. It gives probabilities only with a calibration.
  space:
    C: [0.1, 1.0, 10.0, 100.0]
    gamma: [scale, 0.001, 0.01, 0.1]
