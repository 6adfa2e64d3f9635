"""Pure functions from what was observed to findings."""
