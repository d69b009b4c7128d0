"""Synthetic questions: plans sampled from a graph, and worded by rules that fit any domain."""
