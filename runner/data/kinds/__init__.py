"""Decide what each column holds, and turn its cells into values.

The typing is our own: pandas, Arrow and DuckDB each misread or refuse many everyday files.
"""
