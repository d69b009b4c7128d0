"""The judge and the question writer of DR², in three kinds."""
