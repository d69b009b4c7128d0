"""Graphs: their protocol, the embedded store and the file readers."""
