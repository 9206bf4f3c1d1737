_target_: runner.preprocessing.Derive
expressions: null  # {family: SibSp + Parch + 1, ...}
_meta_:
  about: Add columns by named expressions, in the language of dataset.query.
  supervised: false
