_target_: runner.preprocessing.PowerScale
method: yeo-johnson
_meta_:
  about: Like box_cox, for a target of any sign.
