_target_: sklearn.preprocessing.FunctionTransformer
func: {_target_: numpy.log, _partial_: true}
inverse_func: {_target_: numpy.exp, _partial_: true}
check_inverse: false
_meta_:
  about: Fit the target's logarithm.
  domain: {above: 0}
