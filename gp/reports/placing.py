"""Where a large tree's nodes stand. Graphviz's own layout takes time in the square of the size."""

from collections.abc import Sequence

import numpy as np

from gp.engine.genome import Floats
from gp.reports.outline import Node

_LEVEL = 48  # points, as are all lengths here
_GAP = 10


def places(nodes: Sequence[Node]) -> dict[Node, tuple[float, float]]:
    """The centres of a tree's nodes, given in prefix order, as Reingold and Tilford place them.

    Subtrees are pushed together until they touch, and a function is centred above them.
    """
    edges: dict[Node, tuple[Floats, Floats]] = {}  # a subtree's left and right, level by level
    shifts: dict[Node, float] = {}  # from the parent
    for node in reversed(nodes):
        left = right = np.empty(0)
        shift = 0.0
        for argument in node.arguments:
            own_left, own_right = edges.pop(argument)
            if both := min(len(right), len(own_left)):
                shift = float((right[:both] - own_left[:both]).max()) + _GAP
            shifts[argument] = shift
            left = np.append(left, own_left[both:] + shift)
            right = np.append(own_right + shift, right[both:])
        for argument in node.arguments:
            shifts[argument] -= shift / 2
        half = max(15, 5 * len(node.label.encode()) + 6)  # wide letters take more bytes
        edges[node] = np.append(-half, left - shift / 2), np.append(half, right - shift / 2)
    centres = {nodes[0]: (0.0, 0.0)}
    for node in nodes:
        x, y = centres[node]
        centres |= {argument: (x + shifts[argument], y - _LEVEL) for argument in node.arguments}
    return centres
