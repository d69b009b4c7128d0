"""A run's clock, its saved state, and its processes."""
