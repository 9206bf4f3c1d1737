"""Compose, expand and check configurations. The only importer of Hydra."""
