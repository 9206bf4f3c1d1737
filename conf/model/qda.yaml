_target_: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis
solver: eigen
shrinkage: 0.01  # without any, one-hot columns and small classes have no inverse covariance
_meta_:
  about: Quadratic discriminant analysis.
  quick: true
  argmax: true
  tasks: [classification]
  space:
    shrinkage: [0.01, 0.1, 0.3, 0.6, 0.9]
