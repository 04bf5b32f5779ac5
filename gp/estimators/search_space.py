"""From an estimator's arguments to the formulas that its search may build."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gp.estimators import starting
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.origins import origins_of
from gp.formulas.expression.workspace import LARGEST_FORMULA
from gp.formulas.options import Options
from gp.formulas.search.checkpoint import released_functions
from gp.trees import ParseError, PrimitiveSet, Trees
from gp.trees.nodes import MAX_DEPTH

if TYPE_CHECKING:
    from gp.estimators.base import SymbolicEstimator

SMOOTH_FUNCTIONS = ("+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos")
DEFAULT_FUNCTIONS = (*SMOOTH_FUNCTIONS, "min", "max", "step")
DEFAULT_MAX_SIZE = 60


def search_space(
    estimator: "SymbolicEstimator", names: Sequence[str], data: Dataset, options: Options
) -> Formulas:
    texts = starting.initial_texts(estimator.initial)
    functions = starting.with_numeric_if(estimator.functions)
    released = estimator.resume and released_functions(estimator.checkpoint or "")
    if released == list(SMOOTH_FUNCTIONS) and _has_default_functions(estimator):
        functions = SMOOTH_FUNCTIONS  # the default of 0.1.0
    if is_refit := estimator.generations == 0 and bool(texts or estimator._earlier):
        try:
            functions = starting.functions_for(texts, names, functions) if texts else functions
        except ParseError as error:
            raise ValueError(f"initial has a mistake {error}") from None
        texts += map(str, estimator._earlier.programs if estimator._earlier else ())
    pset = _checked_set(names, functions, estimator.constants)
    size = _room_for(texts, pset) if estimator.max_size is None else estimator.max_size
    formulas = Formulas(Trees(pset, size, MAX_DEPTH), options)
    is_restricted = options.forbid_nesting or options.constant_arguments or options.constraints
    may_shift = formulas.is_free and not (is_restricted or is_refit or released)
    origins = origins_of(data) if may_shift else {}
    return Formulas(formulas, replace(options, origins=origins)) if origins else formulas


def _has_default_functions(estimator: "SymbolicEstimator") -> bool:
    return isinstance(estimator.functions, tuple) and estimator.functions == DEFAULT_FUNCTIONS


def _checked_set(names: Sequence[str], functions: Any, has_constants: bool) -> PrimitiveSet:
    pset = PrimitiveSet(names, functions, constants=(-2, 2) if has_constants else None)
    vocabulary = Trees(pset).vocabulary
    for symbol in vocabulary.symbols[len(names) + 1 :]:
        is_numeric = {symbol.gives, *symbol.takes} == {float} and symbol.takes
        if not (is_numeric or symbol.built_in in starting.CONDITIONALS):
            raise TypeError(
                f"functions must take floats and give one, which {symbol.label} does not"
            )
    if not vocabulary.arities.any():
        raise ValueError("functions is empty; give at least one, such as '+'")
    return pset


def _room_for(texts: Sequence[str], pset: PrimitiveSet) -> int:
    """The default size, or that of a longer formula to start from, such as an earlier line."""
    size = DEFAULT_MAX_SIZE
    for text in texts:
        with suppress(ValueError):  # packing it will say what is wrong
            size = max(size, len(Trees(pset).parse(text)))
    return min(size, LARGEST_FORMULA)
