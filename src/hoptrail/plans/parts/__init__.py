"""What steps are built from: how their paths, terms and quantities run, read and are stored."""
