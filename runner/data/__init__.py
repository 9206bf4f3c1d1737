"""Read a table, type its columns, and choose its rows."""
