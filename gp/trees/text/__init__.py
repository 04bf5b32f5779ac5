"""Programs as text: one parser, and one printer for all notations (see `notation.py`)."""
