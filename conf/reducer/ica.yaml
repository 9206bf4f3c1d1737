_target_: sklearn.decomposition.FastICA
n_components: 2
max_iter: 500
_meta_:
  about: Independent components.
  input: array
  supervised: false
