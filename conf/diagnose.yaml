# The root config of `runner diagnose`.
defaults:
  - _dataset
  - _standalone
  - dataset: diabetes
  - _self_

run: null          # a run's folder: fit on its winner's design in place of the data set
candidate: null    # another of its candidates, by id
formula: null      # a Wilkinson formula, or a list of them; null is the target on all predictors
family: auto       # gaussian, binomial, poisson, negative_binomial or gamma
link: null         # probit for binomial, inverse for gamma; null takes the usual one
errors: auto       # classical, robust, hc0 to hc3, or hac; auto clusters by dataset.group if set
lags: null         # of errors=hac; null is 4 * (periods / 100) ** (2 / 9), rounded down
cluster: null      # a column: clustered standard errors
reference: null    # COLUMN:LEVEL, or a list of them; otherwise the first level
level: 0.95        # of the intervals
mixed:
  group: null      # a column: a random intercept for each of its values
  slopes: []       # columns whose slope also varies by group
