_target_: runner.metrics.adjusted_rand
_meta_:
  about: Agreement with the known labels; 0 by chance, and 1 at best.
  tasks: [clustering]
  better: higher
  needs: labels
