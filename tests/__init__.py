"""Settings for the tests' processes, which must be made before any library is imported."""

import gc
import os

# Idle native threads spin by default, on the cores that other tests need.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
# For xdist's workers: glibc keeps freed arrays' pages, in place of faulting them in again.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**28))
gc.set_threshold(50_000, 20, 100)
