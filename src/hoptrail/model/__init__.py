"""A trained model: its weights, the profile of its graph, and its folder on disk."""
