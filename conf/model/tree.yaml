_target_:
  classification: sklearn.tree.DecisionTreeClassifier
  regression: sklearn.tree.DecisionTreeRegressor
max_depth: null
min_samples_leaf: 1
_meta_:
  about: One decision tree.
  quick: true
  argmax: true
  row_counts: [min_samples_leaf]
  space:
    max_depth: [2, 4, 8, 16]
    min_samples_leaf: [1, 5, 20]
