"""`runner hypothesis`: one statistical test, with its checks and page."""
