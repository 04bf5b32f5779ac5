"""A formula's look-alikes: the same brackets to other powers.

In noise, 2/(2 - u) fits as well as 1/sqrt(1 - u) and is shorter, so the search keeps only it.
Which of them has simple constants shows only when both are finished.
"""

import numpy as np

from gp.formulas.anatomy import combine, is_product, is_sum
from gp.formulas.language import Ops
from gp.trees.nodes import Nodes

_POWERS = (0.5, 2.0, -1.0, -0.5)


def with_other_powers(row: Nodes, ops: Ops) -> Nodes:
    """A copy of the formula for each bracket and power, not yet simplified."""
    drafts = []
    open_nodes: list[tuple[int, int]] = []
    for at, (op, span, _) in enumerate(row[: row[0]["span"]].tolist()):
        open_nodes = [(parent, end) for parent, end in open_nodes if end > at]
        if is_sum(op, ops) and (not open_nodes or is_product(open_nodes[-1][0], ops)):
            for power in _POWERS:
                drafts.append(row.copy())
                combine(drafts[-1], at, ops.raised, ops.fixed, power)
        open_nodes.append((op, at + span))
    return np.array(drafts, row.dtype).reshape(-1, len(row))
