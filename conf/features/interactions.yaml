_target_: runner.preprocessing.Polynomial
degree: 2
interaction_only: true
_meta_:
  about: Add the products of different numeric columns.
  kinds: [numeric]
  input: array
  supervised: false
