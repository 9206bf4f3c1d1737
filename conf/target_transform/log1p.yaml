_target_: sklearn.preprocessing.FunctionTransformer
func: {_target_: numpy.log1p, _partial_: true}
inverse_func: {_target_: numpy.expm1, _partial_: true}
check_inverse: false
_meta_:
  about: Fit log(1 + target), which allows zeros.
  domain: {above: -1}
