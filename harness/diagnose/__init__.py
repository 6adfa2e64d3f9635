"""From results to their cause."""
