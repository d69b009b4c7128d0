"""The stock phrases of synthetic questions. Only synthesis needs them."""
