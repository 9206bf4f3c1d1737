_meta_:
  about: "A generated table of any size, with imbalance, categories and missing values"
  tasks: [classification, regression, clustering]
name: synthetic
target: y
rows: 1000
numeric: 10 # numeric columns
informative: null # how many of them carry signal; null for half
categorical: 0 # categorical columns
cardinality: 4 # levels in each of them
classes: 2 # unused with dataset.task=regression
minority: null # share of rows in the last class; null for equal classes
gaps: 0.0 # share of predictor cells left empty
noise: 0.1 # the noise's share of the variance of the target, or of the score that is cut into classes
seed: 0
