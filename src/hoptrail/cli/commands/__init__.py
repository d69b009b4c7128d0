"""The commands, by topic. Each is a thin call of the Python API."""
