"""Programs as a spreadsheet's formula, in functions that Excel has had since 2013.

A spreadsheet has no infinity or NaN. Where a step would give one, the cell shows an error.
"""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any, ClassVar

from gp.trees.symbols import Kind, Symbol
from gp.trees.text.notation import ATOM, PRODUCT, Expression, template
from gp.trees.text.traced_source import TracedSource, calls

_LONGEST_FORMULA, _LONGEST_STRING, _DEEPEST = 8192, 255, 64  # Excel's limits
_DAY_ZERO = datetime(1899, 12, 30)

_SAME = "sqrt exp log10 erf erfc sign sin cos tan sinh cosh tanh"
_INVERSES = "sin cos tan sinh cosh tanh"
_FUNCTIONS = {name: name.upper() for name in _SAME.split()}
_FUNCTIONS |= {f"arc{name}": f"A{name.upper()}" for name in _INVERSES.split()}
_FUNCTIONS |= {f"logical_{name}": name.upper() for name in ("and", "or", "xor", "not")}
_FUNCTIONS |= {"log": "LN", "absolute": "ABS", "floor": "INT", "remainder": "MOD"}


class ExcelSource(TracedSource):
    """For row 2 of a sheet that has the table's columns from A on."""

    language = "Excel"
    operators: ClassVar = {sign: sign for sign in TracedSource.operators} | {"==": "=", "!=": "<>"}
    templates: ClassVar = {
        **calls(_FUNCTIONS, _FUNCTIONS.values()),
        **dict.fromkeys(("minimum", "min", "fmin"), "MIN({},{})"),
        **dict.fromkeys(("maximum", "max", "fmax"), "MAX({},{})"),
        "square": "POWER({},2)",
        "cube": "POWER({},3)",
        "float_power": "IF({1}=0,1,POWER({0},{1}))",  # Excel has no value for 0^0
        "expm1": "(TANH(({0})/2)*(EXP({0})+1))",
        "log1p": "IF(ABS({0})<1E-5,({0})/(1+({0})/2),LN(1+{0}))",
        "arctan2": "IF(AND({0}=0,{1}=0),0,ATAN2({1},{0}))",
        "ceil": "(-INT(-({})))",
        "trunc": "TRUNC({},0)",
        "fmod": "(SIGN({0})*MOD(ABS({0}),ABS({1})))",
        "copysign": "(ABS({0})*IF({1}<0,-1,1))",
        "step": "IF({}>0,1,0)",
        "where": "IF({},{},{})",
        "float": "IF({},1,0)",
    }

    def source(self) -> str:
        """Several results are parted by tabs, and so are pasted into a cell each."""
        results = self.results()
        if self.model.classes:
            results = [self._likeliest(results)]
        known = [
            f"OR({','.join(self.is_label(index, at)[0] for at in range(len(column.labels)))})"
            for index, column in enumerate(self.model.columns)
            if column.labels
        ]
        guard = f"IF(AND({','.join(known)})," if known else ""
        return "\t".join(_formula(f"{guard}{each},NA())" if known else each) for each in results)

    def _likeliest(self, log_odds: list[str]) -> str:
        *labels, result = map(_value, self.model.classes)
        if len(log_odds) == 1:
            return f"IF({log_odds[0]}>0,{result},{labels[0]})"
        for at in reversed(range(len(labels))):
            result = (
                f"IF({log_odds[at]}>=MAX({','.join(log_odds[at + 1 :])}),{labels[at]},{result})"
            )
        return result

    def is_label(self, index: int, label: int) -> Expression:
        column = self.model.columns[index]
        if column.grouping and column.grouping.kind in ("numbers", "truths"):
            return f"({_cell(index)}={column.labels[label].upper()})", ATOM
        text = _value(column.labels[label])
        return f"EXACT({_cell(index)},{text})", ATOM  # unlike =, it minds the case

    def terminal(self, symbol: Symbol) -> Expression:
        if symbol.kind is not Kind.INPUT:
            return super().terminal(symbol)
        index, label = self.model.sources[self.vocabulary.symbols.index(symbol)]
        column = self.model.columns[index]
        if label is not None:
            return self.operation("float", self.is_label(index, label))
        if not column.time:
            return _cell(index), ATOM
        # A sheet counts dates and durations in days.
        day, (unit, origin) = timedelta(1), column.time
        start = datetime.fromisoformat(origin).replace(tzinfo=None) if origin else _DAY_ZERO
        days = f"({_cell(index)}-{(start - _DAY_ZERO) / day!r})"
        return f"{days}*{day // timedelta(**{unit: 1})}", PRODUCT

    def literal(self, value: float) -> Expression:
        return self.number(
            repr(value).removesuffix(".0").upper() if math.isfinite(value) else "NA()"
        )

    def operation(self, name: str, *operands: Expression) -> Expression:
        if name == "float_power" and re.fullmatch(r"-?(0\.)?0*[1-9][\d.]*", operands[1][0]):
            return template("POWER({},{})")(*operands)
        return super().operation(name, *operands)

    def reused(self, expression: Expression) -> Expression:
        """A formula has no temporaries, so it repeats itself."""
        return expression

    def shortened(
        self, expression: Expression, lines: list[str], new_name: Callable[[str], str]
    ) -> Expression:
        _require_at_most(_LONGEST_FORMULA, len(expression[0]), "characters")
        return expression


def _cell(index: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(index + 1)}2"


def _value(label: Any) -> str:
    """A tab or a line break would end a pasted cell, and so is written as its code."""
    if isinstance(label, int | float):
        return repr(label).upper()
    pieces = re.findall(rf"[\0-\x1f]|[^\0-\x1f]{{1,{_LONGEST_STRING // 2}}}", str(label)) or [""]
    return "&".join(
        f"CHAR({ord(each)})" if "" < each < " " else each.replace('"', '""').join('""')
        for each in pieces
    )


def _formula(text: str) -> str:
    """What to type in a cell, if Excel would take it."""
    signs = re.sub('"[^"]*"', "", text)
    depth = max(accumulate((each == "(") - (each == ")") for each in signs), default=0)
    _require_at_most(_LONGEST_FORMULA, len(text) + 1, "characters")
    _require_at_most(_DEEPEST, depth, "levels of brackets")
    return f"={text}"


def _require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"Excel allows a formula {limit:,} {what}; select a shorter one")
