"""Tree search and beam search, written against protocols alone."""
