"""Running, extending and editing a caller's plan; and the close calls to pick from."""
