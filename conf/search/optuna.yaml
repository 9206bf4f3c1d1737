_target_: runner.search.OptunaSearch
trials: null   # how many proposals; 30 if there is no limit in seconds either
seconds: null  # make no more proposals after this long
batch: 4       # proposals scored together, which share their steps
_meta_:
  about: Candidates proposed by Optuna's TPE sampler from the scores so far.
  samples: true
  adaptive: true
  extra: optuna
