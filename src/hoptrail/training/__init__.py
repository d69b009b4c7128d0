"""Training: `trainer` runs it, and `methods` orders the stages of FD-PORT and DR²."""
