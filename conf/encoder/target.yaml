_target_: runner.preprocessing.TargetMean
smooth: auto
cv: 5
min_frequency: null  # lump levels rarer than this count or share
max_categories: null
_meta_:
  about: The level's smoothed mean of the target, cross-fitted on the training rows.
  tasks: [classification, regression]
  inject: [task]
  inner_folds: true
  input: array
