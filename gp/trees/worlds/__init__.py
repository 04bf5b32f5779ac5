"""Programs that act on a state: sensors, actions and lazy control forms."""

from gp.trees.worlds.world import World
from primitives.control import do_until, if_then_else, sequence

__all__ = ["World", "do_until", "if_then_else", "sequence"]
