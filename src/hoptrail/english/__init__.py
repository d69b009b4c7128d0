"""Every English word list and inflection. Only `morphology` is slow to import."""
