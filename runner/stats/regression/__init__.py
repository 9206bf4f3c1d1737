"""The parts of a regression that both `diagnose` and the models of a sweep use."""
