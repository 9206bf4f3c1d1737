"""Start, resume or reproduce a sweep, and write its folder. The store's only writer."""
