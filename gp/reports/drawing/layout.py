"""The Reingold-Tilford layout for large trees, on which Graphviz's takes quadratic time."""

from collections.abc import Sequence

import numpy as np

from gp.engine.genome import Floats
from gp.reports.drawing.nodes import Node

_LEVEL = 48  # points, as are all lengths here
_GAP = 10


def node_centres(nodes: Sequence[Node]) -> dict[Node, tuple[float, float]]:
    """The centre of each of a tree's nodes, which are given in prefix order.

    Subtrees are pushed together until they touch, and a function is centred above them.
    """
    contours: dict[Node, tuple[Floats, Floats]] = {}  # a subtree's left and right edge, by depth
    shifts: dict[Node, float] = {}  # from the parent
    for node in reversed(nodes):
        left = right = np.empty(0)
        shift = 0.0
        for argument in node.arguments:
            own_left, own_right = contours.pop(argument)
            if both := min(len(right), len(own_left)):
                shift = float((right[:both] - own_left[:both]).max()) + _GAP
            shifts[argument] = shift
            left = np.append(left, own_left[both:] + shift)
            right = np.append(own_right + shift, right[both:])
        for argument in node.arguments:
            shifts[argument] -= shift / 2
        half = max(15, 5 * len(node.label.encode()) + 6)  # wide letters take more bytes
        contours[node] = np.append(-half, left - shift / 2), np.append(half, right - shift / 2)
    centres = {nodes[0]: (0.0, 0.0)}
    for node in nodes:
        x, y = centres[node]
        centres |= {argument: (x + shifts[argument], y - _LEVEL) for argument in node.arguments}
    return centres
