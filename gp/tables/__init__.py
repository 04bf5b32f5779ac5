"""Users' tables, from a file as it was saved to the columns that a model takes."""

from gp.tables.frames import read_table

__all__ = ["read_table"]
