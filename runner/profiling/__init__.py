"""`runner profile`: what a table holds, what that suggests, and its page."""
