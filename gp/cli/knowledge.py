"""The options with which `fit` is told what is known, as the regressor's arguments."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from gp.cli.selection import Selection
from gp.formulas.column_units import unit_in
from gp.tables.names import without_unit
from gp.tables.table import Table
from gp.trees.text.tokens import NAME, NUMBER, QUOTED, WORD, quoted, unquoted

_FLAGS = {
    "fixed": ("vary", False),
    "per_group": ("per_group", True),
    "shared": ("per_group", False),
}


@dataclass(frozen=True)
class Knowledge:
    template: str | None = None
    parameters: Sequence[str] = ()
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    least: float | None = None
    most: float | None = None
    units: Sequence[str] = ()
    """Of inputs and targets alike."""
    header_units: bool = False
    dimensionless_constants: bool = False

    def with_full_names(self, formula: str, table: Table) -> str:
        """With `h (m)` for h, unless h is a parameter, a function or another column."""
        names = [each.name for each in table.columns]
        taken = {*names, *dict(pairs("--parameter", self.parameters)), "pi"}

        def in_full(word: re.Match[str]) -> str:
            is_free = word[1] and not word[2] and unquoted(word[1]) not in taken
            found = [e for e in names if is_free and without_unit(e) == unquoted(word[1])]
            return quoted(found[0]) if len(found) == 1 else word[0]

        return WORD.sub(in_full, formula)

    def columns(self, table: Table) -> list[str]:
        """Those that the template names. A gap in any other must not cost a row."""
        words = re.findall(rf"{NUMBER}|({QUOTED}|{NAME})", self.template or "")
        named = {part for word in map(unquoted, words) for part in (word, word.partition("=")[0])}
        return [each.name for each in table.columns if each.name in named - {""}]

    def arguments(self, table: Table) -> dict[str, Any]:
        """Only those that were asked for."""
        rising, falling = (table.pick(each) for each in (self.increasing, self.decreasing))
        for column in set(rising) & set(falling):
            raise ValueError(f"--increasing and --decreasing both name {column.name!r}")
        given = {
            "template": self.template,
            "parameters": {
                n: _parameter(n, text) for n, text in pairs("--parameter", self.parameters)
            },
            "monotonic": {e.name: 1 for e in rising} | {e.name: -1 for e in falling},
            "output_range": (self.least, self.most) * ((self.least, self.most) != (None, None)),
        }
        return {name: value for name, value in given.items() if value}

    def unit_arguments(self, table: Table, rows: Selection) -> dict[str, Any]:
        units = {e.name: e.unit or unit_in(e.name) for e in table.columns if self.header_units}
        units |= {table[name].name: unit for name, unit in pairs("--unit", self.units)}
        measured = [
            *zip((e.name for e in rows.targets), rows.sigma, strict=False),
            *rows.sigma_x.items(),
        ]
        for name, bars in measured:
            pair = [units.get(str(e)) or table[str(e)].unit for e in (name, bars.name)]
            if all(pair) and pair[0] != pair[1]:
                raise ValueError(
                    f"the error bars {bars.name!r} are in {pair[1]}, but {name!r} is in {pair[0]}; "
                    "convert them"
                )
        if not (self.units or self.header_units or self.dimensionless_constants):
            return {}
        for name in (each.name for each in rows.targets if not units.get(str(each.name))):
            raise ValueError(
                f"the target needs a unit: add --unit {f'{name}=UNIT'!r}, with 1 for none"
            )
        numbers, targets = rows.inputs.select_dtypes("number"), [str(e.name) for e in rows.targets]
        return {
            "units": {name: units[name] for name in numbers if name in units},
            "target_unit": {e: units[e] for e in targets} if targets[1:] else units[targets[0]],
            "dimensionless_constants": self.dimensionless_constants,
        }


def pairs(option: str, texts: Iterable[str]) -> list[tuple[str, str]]:
    """From each NAME=VALUE."""
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = (each.strip() for each in text.partition("="))
        if not (name and value) or name in found:
            raise ValueError(f"{option} takes NAME=VALUE, once for each name, not {text!r}")
        found[name] = value
    return list(found.items())


def _parameter(name: str, text: str) -> Any:
    from gp.formulas.fitting.parameters import Parameter

    start, *words = (each.strip() for each in text.split(","))
    try:
        settings: dict[str, Any] = {"value": float(start)}
        for word in words:
            key, _, value = (each.strip() for each in word.partition("="))
            settings.update([(key, float(value)) if key in ("low", "high") else _FLAGS[word]])
    except (KeyError, ValueError):
        raise ValueError(
            f"--parameter {name} takes a start and then any of low=, high=, {', '.join(_FLAGS)}, "
            f"as in {name}=0.5,low=0, not {text!r}"
        ) from None
    try:
        return Parameter(**settings)
    except ValueError as error:
        raise ValueError(f"--parameter {name}: {error}") from None
