"""Read xlsx workbooks as a person sees them."""
