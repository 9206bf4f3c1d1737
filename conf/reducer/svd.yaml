_target_: sklearn.decomposition.TruncatedSVD
n_components: 2
_meta_:
  about: A truncated SVD, without centring; it suits TF-IDF columns.
  input: array
  supervised: false
