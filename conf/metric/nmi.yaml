_target_: runner.metrics.nmi
_meta_:
  about: Normalised mutual information with the known labels, from 0 to 1.
  tasks: [clustering]
  better: higher
  needs: labels
