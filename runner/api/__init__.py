"""The commands as functions: the only wiring, and the store's only writer."""
