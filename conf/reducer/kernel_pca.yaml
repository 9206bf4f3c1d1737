_target_: sklearn.decomposition.KernelPCA
n_components: 5
kernel: rbf
gamma: null
_meta_:
  about: Principal components in a kernel's space.
  max_rows: 20000
  input: array
  supervised: false
