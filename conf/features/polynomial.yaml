_target_: runner.preprocessing.Polynomial
degree: 2
interaction_only: false
_meta_:
  about: Add the powers and products of numeric columns.
  kinds: [numeric]
  input: array
  supervised: false
