"""From a fitted model, new rows and plain facts of its run to the table that `predict` gives.

Nothing here imports the store, the configs or the engine.
"""
