_target_:
  classification: sklearn.neighbors.KNeighborsClassifier
  regression: sklearn.neighbors.KNeighborsRegressor
n_neighbors: 5
weights: uniform
_meta_:
  about: The vote or mean of the nearest training rows.
  quick: true
  argmax: true
  row_counts: [n_neighbors]
  space:
    n_neighbors: [3, 5, 9, 15, 25]
    weights: [uniform, distance]
