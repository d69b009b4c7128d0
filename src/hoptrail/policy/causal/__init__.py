"""The policy of the papers: a causal language model with LoRA and a value head."""
