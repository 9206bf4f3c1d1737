_target_: runner.preprocessing.PowerScale
method: box-cox
_meta_:
  about: Fit the power of a positive target that is most nearly normal.
  domain: {above: 0}
