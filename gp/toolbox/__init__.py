"""Plain Python objects as individuals, and DEAP toolboxes in both directions."""

from gp.toolbox.from_toolbox import from_toolbox
from gp.toolbox.objects import Objects
from gp.toolbox.to_toolbox import to_toolbox

__all__ = ["Objects", "from_toolbox", "to_toolbox"]
