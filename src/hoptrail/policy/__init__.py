"""Policies: the models that score steps and whole plans. `protocol` says what they must do."""
