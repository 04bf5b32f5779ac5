"""GABIL's chromosome: a variable number of rules, concatenated as one bit string."""

import reprlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from gp.chromosomes.alleles import Alleles
from gp.chromosomes.base import default_settings, diversity
from gp.chromosomes.rules.attributes import Attribute
from gp.chromosomes.rules.rule_set import RuleSet
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, LimitError, StaticLimitError
from gp.engine.settings import Settings

# A packed individual is these three bytes, then a byte for each bit, then zeros.
COUNT, MAY_ADD, MAY_DROP, HEADER = range(4)

_STARTING_RULES = 4
_STARTING_CONDITIONS = 2


class Rules(Genome):
    """Individuals are `RuleSet`s. One may also be given as GABIL's bits: "10 01 1  11 10 0".

    A rule has a bit for each value of each attribute, set if it allows that value, and then the
    number of its class in binary.

    Args:
        attributes: Each attribute's name and its values.
        classes: What a rule can conclude.
        otherwise: The class of a row that no rule matches; by default the first.
        max_rules: The most rules in an individual.
        adaptive: Each individual has two more bits, which evolve and say whether
            `add_alternative` and `drop_condition` may act on it.
    """

    def __init__(
        self,
        attributes: Mapping[str, Sequence[Any]],
        classes: Sequence[Any] = (False, True),
        *,
        otherwise: Any = None,
        max_rules: int = 12,
        adaptive: bool = False,
    ) -> None:
        if not isinstance(attributes, Mapping) or not attributes:
            raise TypeError(
                f"attributes must be a dict such as {{'sky': ['sun', 'rain']}}, not {attributes!r}"
            )
        self.attributes = {
            name: Alleles(f"the attribute {name!r}", values).values
            for name, values in attributes.items()
        }
        self.encoders = [Attribute(*each) for each in self.attributes.items()]
        self.classes = Alleles("classes", classes).values
        self.otherwise = self.classes[0] if otherwise is None else otherwise
        if self.otherwise not in self.classes:
            raise ValueError(f"otherwise must be one of {self.classes}, not {otherwise!r}")
        self.max_rules = checks.whole_number("max_rules", max_rules, 1, 255)
        self.adaptive = checks.truth("adaptive", adaptive)
        self.sizes = np.array([len(values) for values in self.attributes.values()])
        self.edges = np.append(0, np.cumsum(self.sizes))
        """Where each attribute's bits start in a rule, and then where the class's do."""
        self.rule_bits = int(self.edges[-1]) + max(1, (len(self.classes) - 1).bit_length())

    def __repr__(self) -> str:
        return (
            f"Rules({self.attributes}, {self.classes}, otherwise={self.otherwise!r}, "
            f"max_rules={self.max_rules}, adaptive={self.adaptive})"
        )

    def defaults(self) -> Settings:
        return default_settings(self)

    def has_same_encoding(self, other: Genome) -> bool:
        """Whether the same bits are the same rules in both."""
        return other is self or (
            isinstance(other, Rules)
            and list(other.attributes.items()) == list(self.attributes.items())
            and (other.classes, other.otherwise) == (self.classes, self.otherwise)
        )

    def create(self, count: int, context: Context) -> Genes:
        rng, genes = context.rng, self._empty(count)
        most = min(_STARTING_RULES, self.max_rules)
        genes[:, COUNT] = rng.integers(1, most, count, endpoint=True)
        genes[:, MAY_ADD:HEADER] = rng.integers(2, size=(count, 2)) if self.adaptive else 1
        used = np.arange(self.max_rules) < genes[:, COUNT, None]
        by_rule(self, genes)[used] = random_rules(self, int(used.sum()), context)
        return genes

    def pack(self, individuals: Sequence[Any]) -> Genes:
        genes = self._empty(len(individuals))
        for row, individual in zip(genes, individuals, strict=True):
            rules = individual if isinstance(individual, RuleSet) else RuleSet(self, individual)
            if not self.has_same_encoding(rules.genome):
                raise ValueError(f"{rules!r} holds rules of {rules.genome!r}, not of {self!r}")
            given = rules.bits.replace(" ", "") if isinstance(rules.bits, str) else rules.bits
            bits = [{"0": 0, "1": 1}.get(bit, bit) for bit in given]
            count, remainder = divmod(len(bits), self.rule_bits)
            if remainder or not 1 <= count <= self.max_rules or not set(bits) <= {0, 1}:
                error = LimitError if remainder or not set(bits) <= {0, 1} else StaticLimitError
                raise error(
                    f"an individual must be 1 to {self.max_rules} rules of {self.rule_bits} bits, "
                    f"not {reprlib.repr(rules.bits)}"
                )
            row[: HEADER + len(bits)] = [count, rules.may_add, rules.may_drop, *bits]
        return genes

    def unpack(self, genes: Genes) -> list[Any]:
        fields = list(pairwise([*self.edges.tolist(), self.rule_bits]))
        layout = [index for start, stop in fields for index in (*range(start, stop), -1)] + [-1]
        letters = by_rule(self, genes)[:, :, layout] + np.uint8(ord("0"))
        letters[:, :, np.array(layout) < 0] = ord(" ")
        text, width = letters.tobytes().decode(), len(layout)
        starts = range(0, len(text), self.max_rules * width)
        return [
            RuleSet(self, text[start : start + count * width - 2], add == 1, drop == 1)
            for start, (count, add, drop) in zip(starts, genes[:, :HEADER].tolist(), strict=True)
        ]

    def to_deap(self, genes: Genes) -> list[Any]:
        return [row[HEADER : HEADER + row[COUNT] * self.rule_bits] for row in genes.tolist()]

    def statistics(self, genes: Genes) -> dict[str, float]:
        size = float(genes[:, COUNT].mean())
        return {"size": size, "diversity": diversity(genes, self._distance)}

    def _distance(self, first: Genes, second: Genes) -> float:
        compared = int(np.maximum(first[:, COUNT], second[:, COUNT]).sum()) * self.rule_bits
        return int(np.count_nonzero(first[:, HEADER:] != second[:, HEADER:])) / compared

    def _empty(self, count: int) -> Genes:
        return np.zeros((count, HEADER + self.max_rules * self.rule_bits), np.uint8)


def by_rule(genome: Rules, genes: Genes) -> Genes:
    """A view with an axis each for individuals, rules and bits."""
    return genes[:, HEADER:].reshape(len(genes), genome.max_rules, genome.rule_bits)


def random_rules(genome: Rules, count: int, context: Context) -> Genes:
    """Rules of a few conditions. Uniformly random bits would match almost no row."""
    rng, shape = context.rng, (count, len(genome.sizes))
    rules = rng.integers(2, size=(count, genome.rule_bits), dtype=np.uint8)
    unconditioned = rng.random(shape) >= min(0.5, _STARTING_CONDITIONS / len(genome.sizes))
    single_valued = rng.random(shape) < 0.5
    values = rules[:, : genome.edges[-1]]
    values &= ~single_valued.repeat(genome.sizes, axis=1)
    values |= unconditioned.repeat(genome.sizes, axis=1)
    always_allowed = genome.edges[:-1] + (rng.random(shape) * genome.sizes).astype(np.int64)
    np.put_along_axis(values, always_allowed, 1, axis=1)
    return rules
