"""Sets of if-then rules as individuals: the Pittsburgh approach, as in GABIL."""
