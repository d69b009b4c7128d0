"""The words that a graph and an encoder supply for relations and types."""
