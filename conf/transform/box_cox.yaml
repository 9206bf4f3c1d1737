_target_: runner.preprocessing.BoxCox
standardize: true
_meta_:
  about: The Box-Cox power that makes each column most nearly normal, shifted as for log.
  input: array
