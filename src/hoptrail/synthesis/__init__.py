"""Questions made from a graph alone: sampled plans, worded by patterns of no domain."""
