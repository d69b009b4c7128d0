"""The step scorer: `formulas` defines it, `search` runs it in numpy and `replay` in torch."""
