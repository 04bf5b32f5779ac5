"""Generic functions over numbers, strings and lists, and how they are compiled."""
