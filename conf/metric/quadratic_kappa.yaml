_target_: runner.metrics.quadratic_kappa
_meta_:
  about: Cohen's kappa for ratings, where a miss costs the square of its distance.
  tasks: [classification, regression]
  better: higher
  rating: true
  undefined: the scored rows and their predictions all have one rating
