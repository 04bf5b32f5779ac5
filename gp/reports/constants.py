"""Constants with their standard errors, the same on a page and in the command's output."""

import math

from gp.formulas.result import Constant, Formula
from gp.reports.formatting import number
from gp.trees.text.latex import measured


def with_error(value: float, error: float, unit: str = "") -> str:
    """Such as "6.8 ± 0.8" or "(6.8 ± 0.8) mg": the value has the digits that its error leaves."""
    value, error = float(value), math.inf if math.isnan(error) else float(error)
    text = measured(value, error) if error else number(value, 8)
    return f"{text} {unit}" if unit else text[1:-1] if text.endswith(")") else text


def constant_text(constant: Constant) -> str:
    text = with_error(constant.value, constant.error, constant.unit)
    return text + " (snapped)" * constant.snapped


def unnamed_constants(formula: Formula) -> list[Constant]:
    """Those that are no template's parameter, which may stand several times and with a minus."""
    named = {(abs(each.value), each.error) for each in formula.parameters}
    return [each for each in formula.constants if (abs(each.value), each.error) not in named]
