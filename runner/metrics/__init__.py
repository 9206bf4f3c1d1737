"""The metrics, each computed for many weightings of the rows at once.

That makes a bootstrap one matrix product, where scikit-learn's would be a call for each draw.
"""
