"""The public functions. Each command is a thin call of one.

Torch and the model's libraries are imported on first use, so the functions that need no model start
at once.
"""
