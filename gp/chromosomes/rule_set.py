"""If-then rules, as a fitness and a user see them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from gp.chromosomes.rules import Rules


@dataclass(frozen=True)
class Interval:
    """An attribute's value that stands for all numbers above `low` and up to `high`."""

    low: float
    high: float

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, Real) and self.low < float(value) <= self.high

    def __str__(self) -> str:
        if self.low == -math.inf:
            return f"at most {self.high!r}"
        return f"over {self.low!r}" + (f" up to {self.high!r}" if self.high < math.inf else "")


class Rule(NamedTuple):
    conditions: dict[str, list[Any]]
    """The values allowed, for each attribute that the rule does not leave free."""
    outcome: Any

    def matches(self, row: Mapping[str, Any]) -> bool:
        return all(
            any(is_value(row[name], value) for value in allowed)
            for name, allowed in self.conditions.items()
        )

    def tests(self) -> list[str]:
        return [
            f"{name} is {' or '.join(map(str, _joined(allowed))) or 'nothing'}"
            for name, allowed in self.conditions.items()
        ]


@dataclass(frozen=True, repr=False, init=False)
class RuleSet:
    """Rules of which the first that matches decides. Call it on a row; print it to read it."""

    genome: "Rules"
    bits: str
    """GABIL's bit string, such as "10 01 1  11 10 0"."""
    may_add: bool
    may_drop: bool

    def __init__(
        self, genome: "Rules", bits: str, may_add: bool = True, may_drop: bool = True
    ) -> None:
        # One is made for each call of a fitness, and a frozen dataclass's own way is slow.
        own = self.__dict__
        own["genome"], own["bits"] = genome, bits
        own["may_add"], own["may_drop"] = may_add, may_drop

    @cached_property
    def rules(self) -> list[Rule]:
        """Each rule's conditions and outcome, in order."""
        rules = []
        for rule in self.bits.split("  "):
            *fields, outcome = rule.split()
            conditions = {
                name: [value for value, bit in zip(values, field, strict=True) if bit == "1"]
                for (name, values), field in zip(
                    self.genome.attributes.items(), fields, strict=True
                )
                if "0" in field
            }
            classes = self.genome.classes
            rules.append(Rule(conditions, classes[int(outcome, 2) % len(classes)]))
        return rules

    def __call__(self, row: Mapping[str, Any] | Sequence[Any]) -> Any:
        """The class of a row: a dict, or a value for each attribute in order."""
        if not hasattr(row, "keys"):
            if len(row) != len(self.genome.attributes):
                raise ValueError(f"a row needs values for {list(self.genome.attributes)}: {row!r}")
            row = dict(zip(self.genome.attributes, row, strict=True))
        named: Any = row
        outcomes = (rule.outcome for rule in self.rules if rule.matches(named))
        return next(outcomes, self.genome.otherwise)

    def predict(self, X: Any) -> list[Any]:
        """The class of each row of a table. A data frame's columns are found by name."""
        if hasattr(X, "columns"):
            return [self(row) for row in X.rename(columns=str).to_dict("records")]
        return [self(row) for row in X]

    def __len__(self) -> int:
        return self.bits.count("  ") + 1

    def __str__(self) -> str:
        lines = [
            f"if {' and '.join(rule.tests()) or 'anything'} then {rule.outcome}"
            for rule in self.rules
        ]
        return "\n".join([*lines, f"otherwise {self.genome.otherwise}"])

    def __repr__(self) -> str:
        return f"RuleSet({self.bits!r})"


def is_missing(cell: Any) -> bool:
    """None, NaN and pandas' NA are all the one value None."""
    return cell is None or str(cell != cell) != "False"


def is_value(cell: Any, value: Any) -> bool:
    if is_missing(cell):
        return value is None
    return cell in value if isinstance(value, Interval) else bool(cell == value)


def _joined(values: list[Any]) -> list[Any]:
    """Intervals that touch read better as one."""
    joined: list[Any] = []
    for value in values:
        last = joined[-1] if joined else None
        if isinstance(value, Interval) and isinstance(last, Interval) and last.high == value.low:
            joined[-1] = Interval(last.low, value.high)
        else:
            joined.append("missing" if value is None else value)
    return joined
