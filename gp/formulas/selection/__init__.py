"""Model selection: which formula will predict best."""
