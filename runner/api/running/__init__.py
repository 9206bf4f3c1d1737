"""A sweep from its checks to its files: what run, resume, reproduce and plan share."""
