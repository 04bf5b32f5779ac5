"""A decision list: the individual of `Rules`, which classifies rows and prints as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import and_, itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp.chromosomes.rules.attributes import Attribute, Interval, default_names
from gp.engine.utils.frames import frame_columns

if TYPE_CHECKING:
    from gp.chromosomes.rules.genome import Rules


class Rule(NamedTuple):
    conditions: dict[str, list[Any]]
    """The values allowed, for each attribute that the rule does not leave free."""
    outcome: Any

    def tests(self) -> list[str]:
        return [
            f"{name} is {' or '.join(map(str, _merged(allowed))) or 'nothing'}"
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
        # One is made for each call of a fitness, and a frozen dataclass's __init__ is slow.
        fields = self.__dict__
        fields["genome"], fields["bits"] = genome, bits
        fields["may_add"], fields["may_drop"] = may_add, may_drop

    @cached_property
    def rules(self) -> list[Rule]:
        """Each rule's conditions and outcome, in order."""
        rules = []
        for rule, outcome in zip(self.bits.split("  "), self._outcomes[1:], strict=False):
            fields = zip(self.genome.attributes.items(), rule.split()[:-1], strict=True)
            conditions = {
                name: [value for value, bit in zip(values, field, strict=True) if bit == "1"]
                for (name, values), field in fields
                if "0" in field
            }
            rules.append(Rule(conditions, outcome))
        return rules

    @cached_property
    def _masks(self) -> list[tuple[int, Attribute, list[int]]]:
        """For each tested attribute: its column, itself, and a mask for each of its values.

        Bit `i` of a mask is set if rule `i` allows the value, and the top bit is for `otherwise`.
        The last mask is for unknown values.
        """
        backwards = [rule.split() for rule in reversed(self.bits.split("  "))]
        tested = []
        for column, attribute in enumerate(self.genome.encoders):
            fields = [rule[column] for rule in backwards]
            if "0" in "".join(fields):
                unknown = ["0" if "0" in field else "1" for field in fields]
                columns = [*zip(*fields, strict=True), unknown]
                tested.append((column, attribute, [int("1" + "".join(c), 2) for c in columns]))
        return tested

    @cached_property
    def _outcomes(self) -> list[Any]:
        """Each rule's class, by its number from 1, and then `otherwise`."""
        classes = self.genome.classes
        numbers = [int(rule.rpartition(" ")[2], 2) for rule in self.bits.split("  ")]
        return [None, *(classes[each % len(classes)] for each in numbers), self.genome.otherwise]

    def __call__(self, row: Mapping[str, Any] | Sequence[Any]) -> Any:
        """The class of a row: a dict, or a value for each attribute in order."""
        cells: Any = row
        named, matching = hasattr(row, "keys"), -1
        if isinstance(row, str):  # its letters would pass for values
            raise TypeError(f"a row must be a list or a dict of values, not the text {row!r}")
        if not named:
            self._check_width(len(row))
        for column, attribute, masks in self._masks:
            matching &= masks[attribute.position(cells[attribute.name if named else column])]
        return self._outcomes[(matching & -matching).bit_length()]

    def predict(self, X: Any) -> list[Any]:
        """The class of each row of a table. A data frame's columns are found by name."""
        if (frame := frame_columns(X)) is not None:
            columns, count = self._tested_columns(frame), len(X)
        else:
            rows = X.tolist() if isinstance(X, np.ndarray) else list(X)
            if not {list, tuple}.issuperset(map(type, rows)):
                return list(map(self, rows))
            for width in set(map(len, rows)):
                self._check_width(width)
            count = len(rows)
            columns = [list(map(itemgetter(column), rows)) for column, _, _ in self._masks]
        matching, outcomes = [-1] * count, self._outcomes
        for (_, attribute, masks), cells in zip(self._masks, columns, strict=True):
            allowed = map(masks.__getitem__, attribute.positions(cells))
            matching = list(map(and_, matching, allowed))
        return [outcomes[(rules & -rules).bit_length()] for rules in matching]

    def _tested_columns(self, frame: dict[str, Any]) -> list[list[Any]]:
        names = list(map(str, self.genome.attributes))
        if names == default_names(len(names)) and frame.keys().isdisjoint(names):
            self._check_width(len(frame))  # learned from an array, so they go by position
            frame = dict(zip(names, frame.values(), strict=True))
        tested = [names[column] for column, _, _ in self._masks]
        if missing := [name for name in tested if name not in frame]:
            raise ValueError(f"X lacks the columns {missing}: it has {list(frame)}")
        return [frame[name].to_list() for name in tested]

    def _check_width(self, width: int) -> None:
        if width != len(self.genome.attributes):
            raise ValueError(
                f"a row needs values for {list(self.genome.attributes)}, but has {width}"
            )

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


def _merged(values: list[Any]) -> list[Any]:
    """The values for printing, with adjacent intervals merged."""
    merged: list[Any] = []
    for value in values:
        last = merged[-1] if merged else None
        if isinstance(value, Interval) and isinstance(last, Interval) and last.high == value.low:
            merged[-1] = Interval(last.low, value.high)
        else:
            merged.append("missing" if value is None else value)
    return merged
