"""Programs as text: parsing, printing, LaTeX, SymPy and NumPy source."""
