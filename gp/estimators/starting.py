"""The formulas that a search starts from: hand-written ones, and an earlier fit's."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gp.engine.genome import Genes, LimitError
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.workspace import MAX_CONSTANTS
from gp.formulas.result import SearchResult
from gp.trees import PrimitiveSet, Program, Trees
from gp.trees.text.semantics import ParseError
from primitives import arithmetic

CONDITIONALS = (">", "<", "if_then_else")


def initial_texts(initial: Any) -> list[str]:
    if isinstance(initial, str | Program):
        initial = [initial]
    if initial is not None and isinstance(initial, Iterable):
        initial = list(initial)
        if all(isinstance(each, str | Program) for each in initial):
            return list(map(str, initial))
    if initial is not None:
        raise TypeError(
            f"initial must be a formula such as '2*x0 + 1', or a list of them, not {initial!r}"
        )
    return []


def with_numeric_if(functions: Any) -> Any:
    """In a formula, "if" chooses between two numbers."""
    if isinstance(functions, list | tuple):
        names = {each for each in functions if isinstance(each, str)}
        if bool(names & {"if", "if_then_else"}) != bool(names & {">", "<"}):
            raise TypeError("functions must have 'if' together with '>' or '<', or none of them")
        return [
            "if_then_else" if isinstance(each, str) and each == "if" else each for each in functions
        ]
    return functions


def functions_for(texts: Sequence[str], names: Sequence[str], functions: Any) -> dict[str, Any]:
    """The functions by name, and with them any built-in that the texts use."""
    own = Trees(PrimitiveSet(names, with_numeric_if(functions))).vocabulary
    known = {symbol.label: symbol.meaning for symbol in own.symbols if symbol.takes}
    built_ins = (*arithmetic.FUNCTIONS, *CONDITIONALS)
    spare = {name: name for name in built_ins if name not in (*known, *own.ops, "neg")}
    trees = Trees(PrimitiveSet(names, known | spare))
    used = {
        trees.vocabulary.symbols[op].label for text in texts for op in trees.parse(text).row["op"]
    }
    return known | {name: name for name in spare if name in used}


def seeds_for(
    formulas: Formulas, texts: Sequence[str], earlier: SearchResult | None
) -> Genes | None:
    """A hand-written formula must keep to the limits. An earlier one that does not is dropped."""
    rows = []
    old = [str(formula.program) for formula in earlier.front] if earlier else []
    for index, text in enumerate([*texts, *old]):
        try:
            rows.append(_packed(formulas, text))
        except (LimitError, ParseError) as error:
            if index < len(texts):
                raise ValueError(f"initial has {text[:200]!r}, but {error}") from None
    return np.stack(rows) if rows else None


def _packed(formulas: Formulas, text: str) -> Genes:
    [row] = formulas.pack([text])
    if formulas.origins:
        [row] = formulas.simplified(formulas.padded([formulas.origins.read_in(row)]))
    if formulas.constants_in(row) > MAX_CONSTANTS:
        raise LimitError(f"a formula may have {MAX_CONSTANTS} constants")
    if not formulas.admits(row[None])[0]:
        raise LimitError("forbid_nesting or constant_arguments rules that out, or the units do")
    if not formulas.has_constants and formulas.constants_in(row):
        raise LimitError("constants=False rules out numbers")
    return row
