"""From a fitted model, new rows and plain facts of its run to the table that `predict` gives.

Nothing here opens a run or composes a config, as an exported model has neither.
"""
