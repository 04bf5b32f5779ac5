"""Shape constraints: monotone in some inputs and within a range, proved over a box."""
