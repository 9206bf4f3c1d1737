_target_: sklearn.preprocessing.FunctionTransformer
func: {_target_: numpy.sqrt, _partial_: true}
inverse_func: {_target_: runner.preprocessing.square, _partial_: true}
check_inverse: false
_meta_:
  about: Fit the target's square root.
  domain: {from: 0}
