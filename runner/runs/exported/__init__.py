"""`export RUN model`: a folder that predicts without this package, as it carries a copy of it.

`write` makes the folder. `script` and `loader` are copied into it, and `opened` is what they call.
"""
