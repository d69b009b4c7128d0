"""Spill files: arrays, texts and triples on disk, so that an import can outgrow memory."""
