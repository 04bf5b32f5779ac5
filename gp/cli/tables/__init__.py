"""Users' tables, from a file as it was saved to the columns that a model takes."""

from gp.cli.tables.files import Dialect, read_table
from gp.cli.tables.table import Table

__all__ = ["Dialect", "Table", "read_table"]
