_target_: runner.search.RandomSearch
trials: null   # how many candidates; 30 if there is no limit in seconds either
seconds: null  # start no more candidates after this long
_meta_:
  about: Candidates drawn at random, from lists and from interval().
  samples: true
