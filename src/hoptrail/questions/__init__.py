"""The question record and its file formats."""
