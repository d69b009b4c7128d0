"""Metrics, and the analysis of where accuracy is lost."""
