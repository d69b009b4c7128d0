"""Plans in English, for people. `Step.words` is the fixed notation for models and programs."""
