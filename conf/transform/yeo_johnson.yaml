_target_: runner.preprocessing.YeoJohnson
standardize: true
_meta_:
  about: The Yeo-Johnson power that makes each column most nearly normal.
  input: array
