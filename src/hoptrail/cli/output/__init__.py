"""Results as lines of text for standard output."""
