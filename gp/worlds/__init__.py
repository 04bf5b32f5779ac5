"""Programs that act on a state: sensors, actions and lazy control forms."""

from gp.worlds.control import do_until, if_then_else, sequence
from gp.worlds.world import World

__all__ = ["World", "do_until", "if_then_else", "sequence"]
