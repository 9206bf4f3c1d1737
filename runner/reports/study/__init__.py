"""The table, the diagram and the page of a study."""
