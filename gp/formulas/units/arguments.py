"""The estimators' `units`, `target_unit` and `dimensionless_constants`."""

from collections.abc import Mapping, Sequence
from typing import Any

from gp.engine import checks
from gp.formulas.column_units import unit_in
from gp.formulas.units.constraint import Units
from gp.formulas.units.parsing import parse_unit

HEADER = "header"


def unit_constraints(
    units: Any,
    target_unit: Any,
    dimensionless_constants: Any,
    names: Sequence[str],
    stated: Mapping[str, str] | None = None,
    target_name: str = "",
) -> list[Units]:
    """One, or none if no unit is given. An input that has none is a pure number.

    With `units="header"`, an input's unit is the one `stated` for it, or else the one that ends its
    name. So is the target's, unless `target_unit` gives it.
    """
    is_strict = checks.truth("dimensionless_constants", dimensionless_constants)
    if units is None and target_unit is None:
        if is_strict:
            raise ValueError("dimensionless_constants=True needs units and target_unit")
        return []
    label = "units[{!r}]"
    if isinstance(units, str) and units == HEADER:
        label, found = "the unit of {!r}", {name: unit_in(name) for name in [*names, target_name]}
        found |= stated or {}
        target_unit = (found[target_name] or None) if target_unit is None else target_unit
        units = {name: found[name] for name in names}
        if not any(units.values()):
            raise ValueError(f"units={HEADER!r} needs a column with a name such as 'speed (m/s)'")
    if not isinstance(units, Mapping):
        example = f"{{{names[0]!r}: 'm/s'}}"
        raise TypeError(f"units must be a dict such as {example}, or {HEADER!r}, not {units!r}")
    for name in units:
        if name not in names:
            hint = checks.suggestion(str(name), names)
            raise ValueError(f"units names {name!r}, which is not an input. {hint}")
    if target_unit is None:
        raise ValueError("units needs target_unit, such as 'm/s', or '' for a pure number")
    texts = {label.format(name): units.get(name, "") for name in names} | {
        "target_unit": target_unit
    }
    parsed = {argument: parse_unit(text, argument) for argument, text in texts.items()}
    for argument, unit in parsed.items():
        if is_strict and unit.has_offset:
            raise ValueError(
                f"dimensionless_constants=True needs units that start from 0, such as K, but "
                f"{argument} is {texts[argument]!r}; convert the column"
            )
    *inputs, target = parsed.values()
    return [Units(tuple(inputs), target, is_strict)]
