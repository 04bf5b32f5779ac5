"""`problems.synthesis`: reading examples, grading programs, and the search."""

import html
import math
import random
from functools import cache

import numpy as np
import pandas as pd
import pytest

import gp
from gp.problems import synthesis

rng = random.Random(0)
LISTS = [[rng.randint(-30, 30) for _ in range(rng.randrange(9))] for _ in range(300)]
TEXTS = ["".join(rng.choices("abc  ", k=rng.randrange(12))) for _ in range(300)]
TASKS = {
    "sum of odd squares": (LISTS, lambda xs: sum(x * x for x in xs if x % 2)),
    "two outputs": (TEXTS, lambda s: (f"<{s[::-1]}>", len(s.split()))),
}


def examples_of(name, count=80):
    inputs, function = TASKS[name]
    return [((each,), function(each)) for each in inputs[:count]]


@cache
def solved(name):
    return gp.evolve(synthesis(examples_of(name)), max_evaluations=300_000, seed=1)


@pytest.mark.parametrize("name", TASKS)
def test_the_answer_is_small_and_right_on_unseen_inputs(name):
    result, scope = solved(name), {}
    exec(result.best.python(), scope)
    assert result.stopped_by == "target"
    assert len(result.best) < 16
    for inputs, output in examples_of(name, 300):
        assert result.best(*inputs) == scope["program"](*inputs) == output


def test_a_result_is_saved_and_reported_with_its_source(tmp_path):
    result = solved("two outputs")
    gp.save(result, tmp_path / "run.json")
    loaded = gp.load(tmp_path / "run.json")
    assert loaded.best.python() == result.best.python()
    assert loaded.best("a b") == ("<b a>", 2)
    gp.report(loaded, tmp_path / "run.html")
    page, distinct = (tmp_path / "run.html").read_text(), len(set(TEXTS[:80]))
    assert "def program(text: str) -&gt; tuple[str, int]" in page
    assert f"right on {distinct} of {distinct} examples" in page
    assert "<>" not in page


def count(n: int) -> int:
    return n % 10


@pytest.mark.parametrize(
    ("output", "text"),
    [
        (3, "(% n 10)"),
        (("a", 0.5), "(outputs (if (!= n 2) `', \"'` (str n)) (/ n (min (range n))))"),
        (True, "(!= (// n 2) (% (count n) 3))"),
    ],
)
def test_a_checkpoint_is_reported_with_its_tree_and_source(output, text, tmp_path):
    trees = synthesis([((13,), output)], [', "'], functions=[count], exclude=["count"]).genome
    program, path = trees.parse(text), tmp_path / "run.ckpt"
    problem = gp.Problem(trees, lambda each: float(each != program), "min")
    gp.evolve(problem, population=4, initial=[program], generations=0, seed=1, checkpoint=path)
    gp.report(path, tmp_path / "run.html")
    page = html.unescape((tmp_path / "run.html").read_text("utf-8"))
    assert "The tree" in page
    assert "def program" not in page if "count" in text else program.python() in page


@pytest.mark.parametrize(
    ("function", "texts"),
    [(str.upper, ["Straße", "ab", "x1", "ﬁn"]), (int, [" 12", "+3", "1_000", "-7\n"])],
)
def test_text_is_converted_as_python_does(function, texts):
    best = gp.evolve(synthesis([((s,), function(s)) for s in texts]), seed=1).best
    assert str(best) == f"({function.__name__} text)"


def test_one_seed_gives_one_result_across_cores_and_a_checkpoint(tmp_path):
    problem = synthesis(examples := [((n,), n**5 % 97) for n in range(50)])
    settings = {"population": 40, "seed": 3}
    whole = gp.evolve(problem, generations=205, n_jobs=1, **settings)
    settings |= {"checkpoint": tmp_path / "run.ckpt", "n_jobs": 2}
    gp.evolve(problem, generations=150, **settings)
    resumed = gp.evolve(synthesis(examples), generations=205, resume=True, **settings)
    assert resumed.history == whole.history
    assert list(map(str, resumed.population)) == list(map(str, whole.population))


def test_memos_of_earlier_programs_change_no_score(monkeypatch):
    examples, histories = [((xs,), len(str(xs))) for xs in LISTS[:70]], []
    for kept in (0, 5000, 2**20):
        monkeypatch.setattr("gp.trees.generic.cases._KEPT_CELLS", kept)
        result = gp.evolve(gp.problems.synthesis(examples), generations=25, seed=1, n_jobs=1)
        histories.append(result.history)
    assert histories[0] == histories[1] == histories[2]


def test_a_program_that_is_right_is_pruned():
    problem = synthesis(examples_of("sum of odd squares"))
    total = "(map_sum (* int1 (* int1 (% int1 2))) (sorted numbers))"
    bloated = f"(- (+ (len numbers) {total}) (len numbers))"
    best = gp.evolve(problem, initial=[bloated], generations=0, seed=1).best
    assert len(best) <= 9
    assert problem.evaluate([best, bloated]).tolist() == [0, 0]
    assert len(gp.prune(problem.genome.parse(bloated), problem)) < len(
        problem.genome.parse(bloated)
    )


def levenshtein(first, second):
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (a != b)))
    return row[-1]


def test_text_is_graded_by_its_edit_distance():
    for given, wanted in zip(TEXTS[:12], TEXTS[12:], strict=False):
        given, wanted = given * 5, wanted * 4
        [error] = synthesis([((given,), wanted)]).fitness("text")
        assert error == pytest.approx(1 - 0.5 / (1 + math.sqrt(levenshtein(given, wanted))))


def test_only_a_program_that_is_right_on_every_example_scores_0():
    for position in (0, 77, 199):
        examples = [((n,), n + (n == position)) for n in range(200)]
        errors = synthesis(examples).evaluate(["n", f"(+ n (int (== n {position})))", "(// n 0)"])
        assert 0.5 < errors[0] < 1
        assert errors[1:].tolist() == [0, 200]
    near = [((1.0,), 1.00005), ((2,), 2)]
    assert synthesis(near).evaluate(["x"]) == 0 < synthesis(near, tolerance=1e-6).evaluate(["x"])


def test_a_long_loop_is_given_more_steps_if_it_is_right_so_far():
    examples = [((n,), sum(range(n))) for n in (*range(10), 5000, 20_000)]
    assert synthesis(examples).evaluate(["(sum (range n))"]) == 0


def test_children_are_well_typed_and_the_library_has_each_behaviour_once():
    problem = solved("sum of odd squares").problem
    trees, (library_trees, _) = problem.genome, problem.fitness.material.library
    evolution = gp.Evolution(problem.replace(target=None), population=300, generations=30, seed=2)
    for generation in evolution:
        last = generation
    for child in last.children:
        assert len(child) <= trees.max_size
        assert trees.vocabulary.to_row(list(child)).tobytes() == child.packed
    small = [str(each) for each in trees.unpack(library_trees[library_trees["span"][:, 0] <= 3])]
    assert "(reverse numbers)" in small
    assert not {"(reverse (reverse numbers))", "(+ int1 0)"} & {*small}
    assert ("(+ int1 1)" in small) + ("(+ 1 int1)" in small) + ("(- int1 -1)" in small) == 1


def test_types_names_and_constants_come_from_the_examples():
    examples = [((np.array([1, 2]), 1), "Hi, x!"), (((), 2.5), "Hi, y!")]
    examples += [((pd.Series([0.5]), 0), "Hi, x!")]
    trees = synthesis(examples, constants=[[3, 4]], exclude=["while"]).genome
    program = trees.parse("(+ `'Hi, '` (+ `'y'` `'!'`))")
    assert program.python().startswith("def program(values: list[float], x: float) -> str:")
    assert "[3, 4]" in repr(trees)
    assert "'while'" not in repr(trees)


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([], {}, "examples is empty"),
        ([((1,), 2), ([1], 2)], {}, r"examples\[1\] must be \(tuple of inputs, output\)"),
        ([((1,), 2), ((1, 2), 2)], {}, r"examples\[1\] has 2 inputs"),
        ([((1,), 2), ((2,), 3), ((1,), 4)], {}, r"examples\[0\] and examples\[2\] contradict"),
        ([((1,), 2), (("a",), 2)], {}, r"examples\[1\] has 'a' as input 0, but examples\[0\]"),
        ([((1,), 2), ((2,), True)], {}, r"examples\[1\] has True as the output"),
        ([(([1, "a"],), 2)], {}, r"examples\[0\] has \[1, 'a'\] as input 0, which is none of"),
        ([((pd.DataFrame([1]),), 2)], {}, "as input 0, which is none of"),
        ([((1,), math.nan)], {}, "must be finite"),
        ([((1,), 2)], {"constants": "ab"}, "constants must be a list"),
        ([((1,), 2)], {"constants": [None]}, "constants must be of the types"),
        ([((1,), 2)], {"tolerance": -1}, "tolerance"),
        ([((1,), 2)], {"names": ["a", "b"]}, "names must be 1 different"),
        ([((1,), 2)], {"exclude": ["sin"]}, "exclude"),
    ],
    ids=range(14),
)
def test_mistakes_are_refused(examples, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        synthesis(examples, **options)
