"""Physical units: reading them, checking formulas, and searching in dimensionless groups."""
