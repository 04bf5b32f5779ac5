"""Learning if-then rules from a table, as GABIL does."""
