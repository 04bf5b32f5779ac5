"""Boolean programs on 64 cases a word, against one case at a time."""

import itertools
import operator

import numpy as np
import pytest
from deap import gp as deap_gp

import gp
from gp.problems import multiplexer, parity, truth_table
from gp.trees.structure import Structure
from gp.trees.vocabulary import Vocabulary


def vote(a: bool, b: bool, c: bool, d: bool, e: bool) -> bool:
    return 2 * a + b + c - d + 3 * e > 3


def implies(a: bool, b: bool) -> bool:
    return b or not a


def yes() -> bool:
    return True


INPUTS = dict.fromkeys("abcd", bool)
GATES = ["and", "or", "xor", "not", "nand", "nor", "if", vote, implies]
PSET = gp.PrimitiveSet(INPUTS, GATES, [False, True, yes], output=bool)
CASES = list(itertools.product((False, True), repeat=4))


@pytest.mark.parametrize("rows", [5, 64, 4200])
@pytest.mark.parametrize(
    "kind", [gp.Trees, lambda pset: gp.Subroutines(pset, (1, 6, 3), max_size=12)]
)
def test_hits_are_those_of_one_case_at_a_time(kind, rows):
    rng = np.random.default_rng(rows)
    drawn, outputs = rng.integers(16, size=rows), rng.random(rows) < 0.5
    problem = truth_table(PSET, np.array(CASES)[drawn], outputs, genome=kind)
    programs = problem.genome.random(40, seed=rows)
    results = np.array([[program(*case) for case in CASES] for program in programs])
    assert (
        problem.evaluate(programs).tolist() == (results[:, drawn] == outputs).sum(axis=1).tolist()
    )


def test_a_half_adder_with_a_shared_result():
    graphs = gp.Trees(Vocabulary(PSET, Structure(outputs=2, shared=True)))
    problem = truth_table(PSET, CASES, [(a ^ b, a & b) for a, b, _, _ in CASES], genome=graphs)
    assert problem.evaluate(["c2 = (and a b); (nor c2 (nor a b)); c2", "a; b"]).tolist() == [32, 20]


def test_a_plain_deap_set_with_0_and_1():
    pset = deap_gp.PrimitiveSet("main", 4)
    for function, arity in [(operator.and_, 2), (operator.not_, 1), (operator.or_, 2)]:
        pset.addPrimitive(function, arity)
    pset.addTerminal(1)
    problem = truth_table(pset, CASES, [case[0] for case in CASES])
    assert problem.fitness.thread_safe
    assert problem.evaluate(["(and_ ARG0 1)", "(and_ ARG0 2)", "(not_ ARG0)"]).tolist() == [
        16,
        8,
        0,
    ]


def test_a_function_with_state_is_not_frozen():
    flipped = [False]

    def wire(a: bool) -> bool:
        return a != flipped[0]

    with pytest.warns(gp.SlowPrimitiveWarning, match="wire"):
        problem = truth_table(gp.PrimitiveSet({"a": bool}, [wire], output=bool), [0, 1], [0, 1])
    assert problem.evaluate(["(wire a)"]) == 2
    flipped[0] = True
    assert problem.evaluate(["(wire a)"]) == 0


def test_known_answers():
    answer = "(if a1 (if a0 d3 d2) (if a0 d1 d0))"
    assert multiplexer(2).evaluate([answer, "d0"]).tolist() == [64, 40]
    assert parity(2).evaluate(["(or (and d0 d1) (nor d0 d1))"]) == parity(2).target == 4
    with pytest.raises(ValueError, match="address_bits"):
        multiplexer(5)


def test_defaults_solve_kozas_benchmarks_and_pruning_keeps_them_solved():
    for problem in (multiplexer(3), parity(6, genome=gp.Subroutines)):
        result = gp.evolve(problem, seed=1)
        assert result.stopped_by == "target"
        pruned = gp.prune(result.best, problem)
        assert len(pruned) < len(result.best)
        assert problem.evaluate([pruned]) == problem.target
    assert str(gp.prune(parity(2).genome.parse("(or d1 (and d1 (nor d0 d0)))"))) == "d1"
