_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
n_components: null  # null is one fewer than the classes
_meta_:
  about: The linear discriminants, which best separate the classes.
  tasks: [classification]
  input: array
