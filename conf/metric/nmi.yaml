_target_: runner.stats.metrics.clustering.nmi
_meta_:
  about: Normalised mutual information with the known labels, from 0 to 1.
  tasks: [clustering]
  better: higher
  needs: labels
