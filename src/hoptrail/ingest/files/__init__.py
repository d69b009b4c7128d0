"""From a path to text: unpacking, decoding, size limits, and messages that name a file and line."""
