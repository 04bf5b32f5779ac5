"""What a formula search is told, beside its functions, its data and its budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from gp.formulas.constraints import Constraint
from gp.formulas.expression.structure import Structure
from gp.formulas.losses import Loss, SquaredError

if TYPE_CHECKING:
    from gp.formulas.mutation.terms import FormulaMutation


@dataclass(frozen=True)
class Options:
    loss: Loss = field(default_factory=SquaredError)
    structure: Structure = field(default_factory=Structure)
    """Which parts of a formula may change: by default, all."""
    forbid_nesting: Mapping[str, Sequence[str]] | None = None
    constant_arguments: Mapping[str, Sequence[int] | int] | None = None
    constraints: Sequence[Constraint] = ()
    """Further ones. The two limits above and `Stability` always apply."""
    mutations: Mapping["FormulaMutation", float] = field(default_factory=dict)
    """Further ones, each with the share of the children that it gets."""
    simple_constants: bool = False
    """Whether constants are pure numbers, so that a 1 or a 2 is likely and is no coincidence."""
    robust_errors: bool = False
    """Whether standard errors allow for noise that differs among the rows."""
    long_rivals: bool = False
    """Whether a linear model may have more nodes than a searched formula."""
    origins: Mapping[int, float] = field(default_factory=dict)
    """By input, a number that formulas take away from it wherever they read it."""
    try_relative: bool = False
    """Whether relative errors may be chosen, where the target spans decades."""
    outliers: Literal["keep", "drop"] | None = None
    """What to do with gross outliers, if they are to be looked for."""
    sample_tails: bool = True
    """Whether the sample of a large table holds the rows with a far-out target."""
    merge_copies: bool = True
    """Whether rows that are mere copies count once as evidence."""
