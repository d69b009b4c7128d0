"""Models that score steps and whole plans."""
