"""Objectives, and the rounds of search and update."""
