_target_: runner.validation.LeaveOneOut
_meta_:
  about: Leave out one row (or group, or block) at a time, and score the pooled predictions.
