"""A run's database and manifest, and the tables made from them."""
