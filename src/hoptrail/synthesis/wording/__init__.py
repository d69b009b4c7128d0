"""Word a sampled plan as an English question."""
