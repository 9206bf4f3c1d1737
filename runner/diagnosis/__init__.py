"""`runner diagnose`: explanatory models, with their inference, checks and page."""
