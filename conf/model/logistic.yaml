_target_: sklearn.linear_model.LogisticRegression
C: 1.0
max_iter: 1000
_meta_:
  about: Logistic regression with an L2 penalty; l1_ratio with solver=saga mixes in L1.
  quick: true
  argmax: true
  tasks: [classification]
  space:
    C: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]
