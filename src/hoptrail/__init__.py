"""Answers from your own knowledge graph, each with its trail."""
