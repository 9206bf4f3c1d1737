"""A bundle: all that it takes to reproduce a run or a study elsewhere, in one folder."""
