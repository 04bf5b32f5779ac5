"""The search: episodes of the engine around an archive, within a budget."""
