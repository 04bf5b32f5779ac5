"""From an estimator's arguments to the formulas that its search may build."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from gp.estimators import starting
from gp.estimators.inputs import Inputs
from gp.estimators.templates import read_template
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.origins import origins_of
from gp.formulas.expression.template import Template
from gp.formulas.expression.workspace import LARGEST_FORMULA
from gp.formulas.fitting.parameters import Parameter
from gp.formulas.options import Options
from gp.formulas.search.checkpoint import released_functions
from gp.trees import ParseError, PrimitiveSet, Trees
from gp.trees.nodes import MAX_DEPTH

if TYPE_CHECKING:
    from gp.estimators.base import SymbolicEstimator

SMOOTH_FUNCTIONS = ("+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos")
DEFAULT_FUNCTIONS = (*SMOOTH_FUNCTIONS, "min", "max", "step")
DEFAULT_MAX_SIZE = 60


def search_space(estimator: "SymbolicEstimator", inputs: Inputs, options: Options) -> Formulas:
    """What all of an estimator's searches share."""
    if (text := getattr(estimator, "template", None)) is not None:
        try:
            return _around_template(estimator, text, inputs, options)
        except ParseError as error:
            raise ValueError(
                f"template has a mistake {ParseError(error.args[0], text, error.position)}"
            ) from None
    texts, names = starting.initial_texts(estimator.initial), inputs.names
    functions = starting.with_numeric_if(estimator.functions)
    if _released(estimator) == list(SMOOTH_FUNCTIONS) and _has_default_functions(estimator):
        functions = SMOOTH_FUNCTIONS  # the default of 0.1.0
    if _is_refit(estimator):
        try:
            functions = starting.functions_for(texts, names, functions) if texts else functions
        except ParseError as error:
            raise ValueError(f"initial has a mistake {error}") from None
        texts += map(str, estimator._earlier.programs if estimator._earlier else ())
    pset = _checked_set(names, functions, estimator.constants)
    size = _room_for(texts, pset) if estimator.max_size is None else estimator.max_size
    return Formulas(Trees(pset, size, MAX_DEPTH), options)


def formulas_for(
    estimator: "SymbolicEstimator", shared: Formulas, data: Dataset, options: Options
) -> Formulas:
    """Those of one search."""
    is_restricted = options.forbid_nesting or options.constant_arguments or options.constraints
    is_plain = data.groups is None and data.sigma_parts is None and not is_restricted
    may_shift = shared.is_free and is_plain and not (_is_refit(estimator) or _released(estimator))
    origins = origins_of(data) if may_shift else {}
    return shared.with_options(replace(options, origins=origins, structure=shared.structure))


def _is_refit(estimator: "SymbolicEstimator") -> bool:
    is_seeded = starting.initial_texts(estimator.initial) or estimator._earlier
    return estimator.generations == 0 and bool(is_seeded)


def _released(estimator: "SymbolicEstimator") -> list[str] | None:
    return released_functions(estimator.checkpoint or "") if estimator.resume else None


def _around_template(estimator: Any, text: Any, inputs: Inputs, options: Options) -> Formulas:
    """The template may use any built-in, and its unknown functions only the estimator's."""
    own: dict[str, Any] = dict(zip(DEFAULT_FUNCTIONS, DEFAULT_FUNCTIONS, strict=True))
    if not _has_default_functions(estimator):
        own = starting.functions_for([], inputs.names, estimator.functions)
    text, parameters, unknowns, built_ins = read_template(text, estimator.parameters, inputs, own)
    if not unknowns and _has_default_functions(estimator):
        bounds = tuple((name, each.bounds, each.per_group) for name, each in parameters.items())
        formulas = _for_curve_fits(text, tuple(inputs.names), bounds, tuple(built_ins))
        template = cast(Template, formulas.structure)
        return formulas.with_options(replace(options, structure=template.starting_at(parameters)))
    reserved = [name for name in built_ins if name not in own]
    functions = own | dict(zip(reserved, reserved, strict=True))
    pset = _checked_set(inputs.names, functions, estimator.constants or not unknowns)
    template = Template(Trees(pset).vocabulary, text, parameters, unknowns, reserved)
    size = min(template.size + DEFAULT_MAX_SIZE, LARGEST_FORMULA)
    trees = Trees(pset, estimator.max_size or size, MAX_DEPTH)
    return Formulas(trees, replace(options, structure=template))


@lru_cache(maxsize=8)  # setting one up takes longer than a fit
def _for_curve_fits(
    text: str, names: tuple[str, ...], bounds: tuple[Any, ...], built_ins: tuple[str, ...]
) -> Formulas:
    pset = PrimitiveSet(names, built_ins or ["+"], constants=(-2, 2))
    parameters = {
        name: Parameter(min(max(0.0, low), high), low, high, per_group=per_group)
        for name, (low, high), per_group in bounds
    }
    template = Template(Trees(pset).vocabulary, text, parameters, {})
    trees = Trees(pset, min(template.size, LARGEST_FORMULA), MAX_DEPTH)
    return Formulas(trees, Options(structure=template))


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
