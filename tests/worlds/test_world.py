import contextlib
import copy
import math
import pickle
import random
from collections import Counter

import numpy as np
import pytest

import gp
from primitives.compiler.cache_keys import fingerprint

WEIGHTS = (3, 5, 7)


def push(state):
    state[0] += 1
    state[1] = (state[1] * 31 + WEIGHTS[int(state[0]) % 3]) % 1009


def odd(state):
    return state[0] % 2 == 1


def note(state, first: int, second: bool):
    state[1] = (state[1] * 7 + first + second) % 1009
    return first if second else None


def never(state):
    return False


def count(state):
    return state[0]


def trace(state):
    return state[1]


def many(state):
    return state[0] > 40


def turn(state):
    state[0] = (state[0] + 1) % 7


def peek(state, place: int):
    return state[place]


FUNCTIONS = {
    "push": push,
    "odd": odd,
    "note": note,
    "never": never,
    "if": gp.if_then_else(),
    "if_odd": gp.if_then_else(odd),
    "do": gp.sequence(2),
    "few": gp.do_until(turns=5, total=12),
    "loop": gp.do_until(),
    "-": "-",
    "<": "<",
}


def make(**options):
    return gp.World([[0, 0], [1, 5], [8, 2]], FUNCTIONS, terminals=[2], **options)


def walked(program, start, max_steps, until=None):
    """The state that a program leaves, by a plain walk of its tree."""
    state, steps, taken = [int(each) for each in start], iter(range(max_steps)), Counter()
    names = [program.world.pset.labels.get(node.name) for node in program]
    spans = program.row["span"].tolist()
    functions = FUNCTIONS | {
        "-": lambda _, a, b: a - b,
        "<": lambda _, a, b: a < b,
        "note": lambda _, a, b: note(state, int(a), bool(b)),
    }

    def call(function, *values):
        next(steps)
        return function(state, *values) or 0

    def value(at):
        name, parts = names[at], [at + 1]
        while parts[-1] < at + spans[at]:
            parts.append(parts[-1] + spans[parts[-1]])
        parts.pop()
        if name in ("if", "if_odd"):
            test = value(parts[0]) if name == "if" else call(odd)
            return value(parts[-2] if test else parts[-1])
        if name in ("few", "loop"):
            turns = 0
            while not value(parts[1]):
                if name == "few" and (turns == 5 or taken[name] == 12):
                    return 0
                next(steps)
                turns, taken[name] = turns + 1, taken[name] + 1
                value(parts[0])
            return 1
        values = [value(part) for part in parts]
        if name in ("do", "2"):
            return values[-1] if values else 2
        return call(functions[name], *values)

    with contextlib.suppress(StopIteration):
        while not (until and call(until)):
            value(0)
            if not until:
                break
    return state


@pytest.mark.parametrize(
    ("text", "pushes"),
    [
        ("(if never push (do push push))", 2),
        ("(if 2 push (do push push))", 1),
        ("(if_odd push (do push (do push push)))", 3),
        ("(loop push odd)", 1),
        ("(loop push 2)", 0),
        ("(few push never)", 5),
        ("(few (few push never) never)", 10),  # two of the twelve turns are the outer loop's
        ("(if (few never never) push (do push push))", 2),
        ("(do (few never never) (do (few never never) (few push never)))", 2),
    ],
)
def test_control_forms_run_only_what_they_should(text, pushes):
    world = make()
    assert world.parse(text)()[0] == world.play(text)[-1, 0] == pushes


@pytest.mark.parametrize("options", [{"max_steps": 60}, {"max_steps": 250, "until": many}])
def test_runs_agree_with_a_plain_walk_on_random_programs_and_their_mutants(options):
    world = make(**options, max_size=25)
    parents = world.random(100, seed=1)
    mutate = gp.point_mutation()  # many mutants differ only where nothing runs
    programs = parents + [mutate(parents[i % 100], genome=world, seed=i) for i in range(300)]
    finals = np.array([[walked(each, at, **options) for at in world.starts] for each in programs])
    expected = finals.sum(axis=1)
    assert [world.play(each, 1)[-1].tolist() for each in parents] == finals[:100, 1].tolist()
    problem = gp.Problem(world, world.total(count, trace), ("max", "max"))
    assert len(np.unique(expected, axis=0)) > 50
    np.testing.assert_array_equal(problem.evaluate(programs, n_jobs=2), expected)


@pytest.mark.parametrize("text", ["turn", "(do2 turn turn)", "(do_until turn never)"])
def test_going_round_a_cycle_ends_where_every_step_would_have(text):
    def final(max_steps):
        functions = [turn, never, gp.sequence(2), gp.do_until()]
        return gp.World([[0]], functions, until=never, max_steps=max_steps).parse(text)

    for steps in range(1000, 1042, 5):  # 42 steps are whole cycles of each
        played = final(steps).world.play(text)[-1, 0]
        assert final(steps)()[0] == final(steps + 42 * 10**12)()[0] == played


def test_pruning_keeps_the_fitness():
    world = make()
    problem = gp.Problem(world, world.total(trace), "max")
    assert str(gp.prune(world.parse("(do odd (if 2 push (do push push)))"), problem)) == "push"


def test_a_program_that_never_ends_stops_at_the_step_limit():
    assert make(max_steps=30).parse("(loop push never)")()[0] == 10  # a test, a turn and a push
    assert make(max_steps=30, until=never).parse("push")()[0] == 15
    assert make(max_steps=30, until=never).parse("2")()[0] == 0
    assert make(max_steps=10**15).parse("(do push (loop odd never))")()[0] == 1


def test_play_gives_each_change_and_leaves_the_start_alone():
    world, start = make(), np.array([4, 0])
    assert world.play("(do push (do odd push))", start)[:, 0].tolist() == [4, 5, 6]
    assert world.parse("push")(start)[0] == 5
    assert start.tolist() == [4, 0]


def test_size_is_an_objective_and_starts_are_cases():
    world = make()
    program = world.parse("(do push push)")
    assert world.total(count, size=True)(program) == (15, 3)
    assert world.cases(count)(program) == (2, 3, 10)


@pytest.mark.parametrize(
    ("text", "error"), [("(peek 9)", IndexError), ("(peek 1e300)", ValueError)]
)
def test_a_function_that_raises_shows_the_program_and_the_cause(text, error):
    world = gp.World([[0, 0]], [peek], terminals=[0])
    with pytest.raises(error) as raised:
        gp.Problem(world, world.total(count), "max").evaluate(["(peek 0)", text])
    assert str(world.parse(text)) in raised.value.__notes__[0]


def test_a_start_may_be_longer_or_shorter_and_its_end_is_still_checked():
    program = gp.World([[0, 0]], [push]).parse("push")
    assert program([1, 0, 9]).tolist() == [2, 7, 9]
    with pytest.raises(IndexError):
        program([1])


def test_real_states_give_the_same_nan_and_infinity_both_ways():
    def root(state, value):
        state[0], state[1] = math.sqrt(value), 1 / (value + 1)

    world = gp.World([[0.0, 0.0]], [root], constants=(-1, 1))
    for final in (world.parse("(root -1)")(), world.play("(root -1)")[-1]):
        np.testing.assert_array_equal(final, [np.nan, np.inf])


def gamble(state):
    state[0] += random.choice([3])


def spell(state):
    state[0] += len(f"{state[1]:03d}")


def overflow(state):
    state[0] += 3 * (int(state[1] + 3) ** 64 // 3**64)


def careful(state):
    try:
        state[0] += 1 / int(state[1])
    except ZeroDivisionError:
        state[0] += 3


@pytest.mark.parametrize("function", [gamble, spell, overflow, careful])
def test_what_cannot_be_compiled_safely_runs_in_python_and_is_named(function):
    world = gp.World([[1, 0]], [function, gp.sequence(2)])
    name = function.__name__
    with pytest.warns(gp.SlowPrimitiveWarning, match=name):
        assert world.total(count)(f"(do2 {name} {name})") == 7


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
def test_a_python_function_gets_every_call_and_its_error_shows_the_program():
    calls = []

    def tick(state):
        calls.append(state)
        if len(calls) > 7:
            raise LookupError("worn out")

    world = gp.World([[0]], [tick, never, gp.do_until(turns=7)])
    problem = gp.Problem(world, world.total(count), "max")
    with pytest.raises(LookupError, match="worn out") as raised:
        problem.evaluate(["(do_until tick never)", "never", "(do_until never tick)", "tick"])
    assert raised.value.__notes__ == ["in the program (do_until never tick), from the start [0]"]
    assert len(calls) == 8


SETTINGS, PARTS = {"ratio": 2}, {"both": slice(2)}


def halve(state):
    state[0] = (state[0] + 1) / SETTINGS["ratio"]


def invert(state, value):
    state[1] = SETTINGS["ratio"] / value > 1e300


def match(state):
    state[1] = np.sum(state[PARTS["both"]] == 7)


def alike(state):
    state[1] = random.choice([np.sum(state[:2] == 7)])


def leak(state):
    alike(state)


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
@pytest.mark.parametrize(
    ("text", "final"),
    [("halve", [4, 7]), ("(invert 0)", [7, 1]), ("match", [7, 2]), ("leak", [7, 2])],
)
def test_a_python_function_has_the_answers_of_an_array(text, final):
    world = gp.World([[7, 7]], [halve, invert, match, leak], terminals=[0])
    assert world.parse(text)().tolist() == world.play(text)[-1].tolist() == final
    problem = gp.Problem(world, world.total(count, trace), ("max", "max"))
    assert problem.evaluate(["0", text, "0"]).tolist() == [[7, 7], final, [7, 7]]


def creep(state):
    state[0] += 0.5


def drift(state):
    state[0] = state.sum() + random.choice([0.5])


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
@pytest.mark.parametrize("function", [creep, halve, drift])
def test_a_fraction_is_not_cut_short_in_a_state_of_whole_numbers(function):
    for _ in range(2):
        with pytest.raises(ValueError, match=r"state\[0\] cannot hold 0\.5.* 0\.0"):
            gp.World([[0]], [function]).parse(function.__name__)()
    assert gp.World([[0.0]], [function]).parse(function.__name__)()[0] == 0.5


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
def test_a_python_outcome_is_asked_every_time_and_must_be_a_number():
    answers = iter([1, 2, "three", "three"])
    world = gp.World([[0, 0]], [push])
    problem = gp.Problem(world, world.total(lambda state: next(answers)), "max")
    assert problem.evaluate(["push", "push"]).tolist() == [1, 2]
    with pytest.raises(TypeError, match="returned 'three'"):
        problem.evaluate(["push"])


def test_code_on_disk_is_known_by_all_that_a_function_reads():
    def reading(value, helper=abs):
        return lambda state: helper(state[0] + value)

    values = [1, 1.0, 2, (1,), (1.0,), np.array([1]), np.array([2]), np.array([[1]])]
    helpers = [math.sin, np.sin, reading(1), reading(2), lambda x, y=1: y, lambda x, y=2: y]
    functions = [*map(reading, values), *(reading(1, each) for each in helpers), count, trace]
    assert len(set(map(fingerprint, functions))) == len(functions)
    assert len({fingerprint(reading(np.array([1]), reading(2))) for _ in range(2)}) == 1


def test_a_change_to_what_a_function_reads_is_seen():
    table = np.array([1])

    def step(state):
        state[0] += table[0]

    world = gp.World([[0]], [step])
    assert world.parse("step")()[0] == 1
    table[0] = 5
    with pytest.warns(gp.SlowPrimitiveWarning, match="table"):
        assert world.parse("step")()[0] == 5


def test_a_run_is_the_same_on_any_number_of_cores_and_survives_copying():
    world = make(max_steps=100)
    problem = gp.Problem(world, world.total(trace), "max")
    one, two = (gp.evolve(problem, generations=4, seed=3, n_jobs=n) for n in (1, 2))
    assert one.history == two.history
    twin, best = pickle.loads(pickle.dumps((problem, one.best)))
    assert twin.evaluate([best])[0] == best.fitness.values[0] == one.fitness
    np.testing.assert_array_equal(copy.deepcopy(best)(1), one.best(1))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: gp.World([1, 2], [push]), ValueError, "starts"),
        (lambda: gp.World([[1], [1, 2]], [push]), ValueError, "starts"),
        (lambda: gp.World([[1]], [push, gp.sequence]), TypeError, "brackets"),
        (lambda: gp.World([[1]], [lambda: 1]), TypeError, "must take the state"),
        (lambda: gp.World([[1]], [push], until=peek), TypeError, "until"),
        (lambda: gp.World([[1]], [push], max_steps=0), ValueError, "max_steps"),
        (lambda: gp.World([[1]], [push, "if"]), ValueError, "if_then_else"),
        (lambda: gp.do_until(turns=0), ValueError, "turns"),
        (lambda: make().play("push", 3), ValueError, "start"),
        (lambda: make().play("push", [0.5, 1]), ValueError, "whole numbers"),
        (lambda: gp.Problem(gp.Bits(2), make().total(count), "max"), TypeError, "genome"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
