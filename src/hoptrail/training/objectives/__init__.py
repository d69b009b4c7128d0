"""From search trees to new weights: examples, losses and the optimizer."""
