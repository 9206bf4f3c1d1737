name: chi2
correction: true  # Yates's, for a 2 x 2 table
expected: null  # without by: each level's expected share; null is equal shares
_meta_:
  about: "Counts: independence of two columns, or one against expected shares."
