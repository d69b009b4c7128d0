"""The questions that a run learns from: given, rehearsed, synthetic and self-labelled."""
