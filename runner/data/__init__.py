"""Read a table, type its columns, and split its rows."""
