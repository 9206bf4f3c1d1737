_target_: runner.preprocessing.FormulaTerms
formula: null  # as in ~ log(x) + a*b
keep: false    # keep the columns that the formula doesn't name
_meta_:
  about: Make the predictors from a Wilkinson formula.
  kinds: [numeric, categorical, date, text]
  supervised: false
