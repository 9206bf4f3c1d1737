"""Descriptions of a table: its columns, how they relate, and what that suggests."""
