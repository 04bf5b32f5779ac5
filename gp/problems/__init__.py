"""Ready-made problems, built as a user would build them."""
