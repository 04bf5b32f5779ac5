"""Plain Python objects as individuals, and DEAP toolboxes in both directions."""

from gp.toolbox.exporting import to_toolbox
from gp.toolbox.importing import from_toolbox
from gp.toolbox.objects import Objects

__all__ = ["Objects", "from_toolbox", "to_toolbox"]
