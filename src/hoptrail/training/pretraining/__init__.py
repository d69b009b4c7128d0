"""Train a base: one set of weights, on many graphs at once. docs/base-model.md describes it."""
