"""What the fork server does once, so that the workers of each run don't. Only it imports this.

Left to them, it would take longer than all the fits of a small sweep.
"""

import gc

import imblearn.pipeline  # noqa: F401
import numpy as np
import pandas as pd
import sklearn.ensemble
import sklearn.impute  # noqa: F401
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

import runner.engine.executors.worker
import runner.steps.preprocessing.encoders  # noqa: F401
from runner.importing import locate

StandardScaler().fit(np.eye(2))  # the first check of an input looks through every package
pd.Series(["text"])  # and the first text imports more of pyarrow
locate("sklearn.impute.SimpleImputer")  # the first name compiles a long pattern
threadpool_info()  # and the first look at the libraries resolves all their paths
gc.freeze()
