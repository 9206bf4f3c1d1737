_target_: runner.rules.FixedThreshold
value: 0.5
_meta_:
  about: Call a row positive from this probability up.
  inject: [positive]
  binary: true
  needs: probabilities
