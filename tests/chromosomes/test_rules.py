import itertools

import numpy as np
import pytest
from deap import tools

import gp
from gp.chromosomes.rules.attributes import Interval
from gp.chromosomes.rules.genome import by_rule
from gp.engine.context import Context

ATTRIBUTES = {"a1": [True, False], "a2": [True, False]}
GENOME = gp.Rules(ATTRIBUTES)
FIRST, SECOND = "10 01 1  11 10 0", "01 11 0  10 01 0"


def rules(bits):
    return GENOME.unpack(GENOME.pack([bits]))[0]


def mutants(operator, bits, genome=GENOME):
    return {operator(bits, genome=genome, seed=seed).bits for seed in range(60)}


def test_rules_read_and_classify():
    assert str(rules(FIRST)).splitlines() == [
        "if a1 is True and a2 is False then True",
        "if a2 is True then False",
        "otherwise False",
    ]
    assert rules(FIRST).predict([(True, False), (True, True), (False, False)]) == [
        True,
        False,
        False,
    ]
    assert rules(FIRST)({"a2": False, "a1": True}) is True


def test_the_textbook_crossover():
    children = gp.rule_crossover(((1, 8), (1, 3)))(FIRST, SECOND, genome=GENOME)
    assert [child.bits for child in children] == ["11 10 0", "00 01 1  11 11 0  10 01 0"]
    with pytest.raises(ValueError, match="same offsets"):
        gp.rule_crossover(((1, 8), (2, 3)))(FIRST, SECOND, genome=GENOME)


def test_crossover_keeps_every_bit_at_its_offset():
    context = Context(GENOME, seed=1)
    genes = GENOME.create(2000, context)
    before = genes.copy()
    gp.rule_crossover().cross(genes, np.arange(2000).reshape(-1, 2), context)
    old, new = (by_rule(GENOME, each).reshape(1000, -1, 5).sum(axis=1) for each in (before, genes))
    assert (old == new).all()
    assert {len(each) for each in GENOME.unpack(genes)} >= set(range(1, 7))


def test_generalising_operators():
    genome = gp.Rules({"a": "xyz", "b": "pq"})
    assert mutants(gp.add_alternative(), "100 01 0", genome) == {"110 01 0", "101 01 0", "100 11 0"}
    assert mutants(gp.drop_condition(), "100 01 0", genome) == {"111 01 0", "100 11 0"}
    assert mutants(gp.drop_condition(), "111 11 0", genome) == {"111 11 0"}
    assert mutants(gp.rule_mutation(1, add=0, drop=0), "100 01 0", genome) == {"011 10 1"}


def test_add_rule_keeps_the_others_in_order():
    for bits in mutants(gp.add_rule(), FIRST):
        parts = bits.split("  ")
        assert any("  ".join(parts[:new] + parts[new + 1 :]) == FIRST for new in range(3))


def test_adaptive_bits_switch_the_operators_off():
    genome = gp.Rules(ATTRIBUTES, adaptive=True)
    individual = gp.RuleSet(genome, FIRST, may_add=True, may_drop=False)
    assert mutants(gp.drop_condition(), individual, genome) == {FIRST}
    assert FIRST not in mutants(gp.add_alternative(), individual, genome)


def test_a_plain_fitness_and_deap_crossover():
    rows = [(a, b) for a in (True, False) for b in (True, False)]
    problem = gp.Problem(
        GENOME, lambda h: sum(h(row) == (row[0] != row[1]) for row in rows), "max", 4
    )
    result = gp.evolve(problem, crossover=tools.cxOnePoint, population=20, seed=1)
    assert result.best.predict(rows) == [False, True, True, False]


@pytest.mark.parametrize("bits", ["", "10 01", "10 01 2", "10011" * 13])
def test_malformed_rules_are_refused(bits):
    with pytest.raises(ValueError, match="1 to 12 rules of 5 bits"):
        rules(bits)


def test_a_table_in_any_form_is_classified_as_the_rules_read():
    bands = [Interval(-np.inf, 0.0), Interval(0.0, 1.0), Interval(2.0, np.inf), None]
    attributes = {"size": bands, "sky": ["sun", "rain"], "tags": [[1], [2]]}
    sizes = [-1.0, 0.0, 0.5, 1, 1.5, 2.0, np.inf, np.nan, None]
    rows = list(itertools.product(sizes, ["sun", "rain", "fog", None], [[1], [2], 3]))

    def has(cell, value):
        if isinstance(value, Interval):
            return isinstance(cell, float | int) and value.low < cell <= value.high
        return value is None if cell != cell else cell == value

    def expected(rules, row):
        for conditions, outcome in rules.rules:
            if all(any(has(row[name], v) for v in conditions[name]) for name in conditions):
                return outcome
        return "b"

    named = [dict(zip(attributes, row, strict=True)) for row in rows]
    for rules in gp.Rules(attributes, "abc", otherwise="b").random(20, seed=1):
        classes = [expected(rules, row) for row in named]
        assert rules.predict(rows) == rules.predict(named) == list(map(rules, rows)) == classes
