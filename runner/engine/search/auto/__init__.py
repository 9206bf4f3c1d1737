"""`search=auto`: a list of strong, unlike candidates, as far down as a time budget allows."""
