"""A formula's vector of parameters, to which its nodes refer.

Each fitted constant is a parameter of its own. A named one, as in lmfit, has an op and bounds, and
any number of nodes may refer to it. Every such node holds the value, so a row stands by itself.
"""

import math
from dataclasses import dataclass

from gp.engine import checks
from gp.engine.genome import Floats
from gp.formulas.expression.ops import is_parameter
from gp.formulas.expression.workspace import MAX_CONSTANTS, Workspace
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.jit import inner, kernel


@dataclass(frozen=True)
class Parameter:
    """A named number of a template.

    Args:
        value: Where its fit starts.
        low: The least that it may be.
        high: The greatest.
        vary: Whether it is fitted at all.
        per_group: Whether each group has a value of its own. If no parameter says `True`, the data
            decides for those that do not say `False`.
    """

    value: float
    low: float = -math.inf
    high: float = math.inf
    vary: bool = True
    per_group: bool | None = None

    def __post_init__(self) -> None:
        for name in ("value", "low", "high"):
            object.__setattr__(self, name, float(checks.real_number(name, getattr(self, name))))
        if self.vary not in (True, False) or self.per_group not in (True, False, None):
            raise TypeError(f"vary and per_group must be True or False, but {self} has another")
        if self.per_group and self.bounds[0] == self.bounds[1]:
            raise ValueError("a parameter that is not fitted cannot be per_group")
        if not (math.isfinite(self.value) and self.low <= self.value <= self.high):
            raise ValueError(f"value must be from {self.low} to {self.high}, not {self.value}")

    @property
    def bounds(self) -> tuple[float, float]:
        return (self.low, self.high) if self.vary else (self.value, self.value)


@inner
def find_parameters(tree: Nodes, workspace: Workspace) -> None:
    """List the nodes of those that vary, and mark the paths down to them as wanted."""
    ops, tiles, nodes = workspace.ops, workspace.tiles, workspace.equations.nodes
    count, repeats, size = 0, 0, tree[0]["span"]
    for index in range(size):
        op, place = tree[index]["op"], count
        varies = op == ops.constant
        if is_parameter(op, ops):
            named = op - ops.first_parameter
            varies = workspace.bounds[named, 0] < workspace.bounds[named, 1]
            for earlier in range(count):
                place = earlier if tree[nodes[earlier]]["op"] == op else place
        if varies and place < count:
            tiles.repeated[repeats, 0], tiles.repeated[repeats, 1] = index, nodes[place]
            repeats += 1
        elif varies and count < MAX_CONSTANTS:
            nodes[count], count = index, count + 1
        tiles.wanted[index] = varies
    workspace.equations.count, tiles.repeats, tiles.has_gaps, following = count, repeats, 0, size
    for index in range(size - 1, -1, -1):
        following = index if tiles.wanted[index] else following
        tiles.wanted[index] = following < index + tree[index]["span"]


@kernel
def varying_nodes(tree: Nodes, workspace: Workspace) -> Integers:
    """`find_parameters`, for Python."""
    find_parameters(tree, workspace)
    return workspace.equations.nodes[: workspace.equations.count].copy()


@inner
def set_parameter(tree: Nodes, index: int, value: float, workspace: Workspace) -> None:
    """Give the parameter with this index the nearest value in its bounds, in all its nodes."""
    ops, tiles, node = workspace.ops, workspace.tiles, workspace.equations.nodes[index]
    if is_parameter(tree[node]["op"], ops):
        named = tree[node]["op"] - ops.first_parameter
        value = min(max(value, workspace.bounds[named, 0]), workspace.bounds[named, 1])
        for repeat in range(tiles.repeats):
            if tiles.repeated[repeat, 1] == node:
                tree[tiles.repeated[repeat, 0]]["value"] = value
    tree[node]["value"] = value


@inner
def hold_at_bounds(tree: Nodes, descent: Floats, workspace: Workspace) -> None:
    """Leave out of the next step each parameter that presses against its bound."""
    ops, equations = workspace.ops, workspace.equations
    for index in range(equations.count):
        node = tree[equations.nodes[index]]
        if is_parameter(node["op"], ops):
            bound = workspace.bounds[node["op"] - ops.first_parameter, int(descent[index] > 0)]
            equations.scales[index] *= node["value"] != bound
