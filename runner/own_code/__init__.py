"""The user's own modules: find their source, and import from that source alone."""
