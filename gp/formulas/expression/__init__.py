"""A formula as a tree: its ops, which parts may change, editing and simplifying."""
