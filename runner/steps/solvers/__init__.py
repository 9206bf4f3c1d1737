"""Thin subclasses that solve a library estimator's own problem from matrices that fits share.

They get the float matrices of `Model`, and only the parameters that `pipeline/ways.py` allows.
"""
