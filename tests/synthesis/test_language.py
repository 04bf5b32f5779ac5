"""Generic sets: Python itself is the oracle for compiled code, through the exported source."""

import math
import pickle
import random
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import TypeVar

import numpy as np
import pandas as pd
import pytest

import gp
from primitives.generic.lowering import lower
from primitives.generic.types import TYPES, Body

INPUTS = {
    "b": bool,
    "n": int,
    "x": float,
    "s": str,
    "ns": list[int],
    "xs": list[float],
    "ss": list[str],
}
T = TypeVar("T")


def drawn(code, rng):
    if code >= 4:
        return [drawn(code - 3, rng) for _ in range(rng.randrange(5))]
    letters = rng.choice(["ab", "aB ", "-019", "a \n\tÉé²ǅ"])
    text = "".join(rng.choices(letters, k=rng.randrange(6)))
    return [
        rng.random() < 0.5,
        rng.randint(-5, 5),
        rng.randint(-9, 9) / 2 + rng.choice([0, 0.1]),
        text,
    ][code]


ROWS = [[drawn(code, rng) for code in range(7)] for rng in [random.Random(0)] for _ in range(25)]


@cache
def trees_giving(output):
    return gp.Trees(gp.GenericSet(INPUTS, constants=[1, -2, 0.5, "a", " "], output=output), 12)


def in_python(function, row):
    try:
        return function(*row)
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return math.nan


def exported(program):
    scope = {}
    exec(program.python(), scope)
    return scope["program"]


def assert_same(found, wanted, context):
    assert found == wanted or (found != found and wanted != wanted), context


def test_each_built_in_compiles_to_what_its_python_function_gives():
    pset, rng = trees_giving(int).pset, random.Random(1)
    assert all(lower(pset.context[name], each) for name, each in pset.signatures.items())
    for name, (*takes, gives) in pset.signatures.items():
        if any(isinstance(each, Body) for each in takes):
            continue
        inputs = {f"v{at}": TYPES[code] for at, code in enumerate(takes)}
        trees = gp.Trees(gp.GenericSet(inputs, [pset.labels[name]], output=TYPES[gives]))
        rows = [[drawn(code, rng) for code in takes] for _ in range(60)]
        results = trees.compiled_on(rows)(f"({pset.labels[name]} {' '.join(inputs)})")
        assert results.count(math.inf) < 30
        for row, found in zip(rows, results, strict=True):
            if found != math.inf:
                assert_same(found, in_python(pset.context[name], row), (name, row))


@pytest.mark.parametrize("output", [*TYPES, (str, int)], ids=str)
def test_random_programs_agree_with_their_export_and_parse_back(output):
    trees, known = trees_giving(output), 0
    run = trees.compiled_on(ROWS)
    for program in trees.random(80, seed=1):
        assert trees.parse(str(program)) == program
        function = exported(program)
        for row, found in zip(ROWS, run(program), strict=True):
            if found != math.inf:
                known += 1
                assert_same(found, in_python(function, row), (program, row))
                assert_same(found, in_python(program, row), (program, row))
    assert known > 0.95 * 80 * len(ROWS)


def collatz_end(n):
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
    return n


LOOPS = {
    "(map (count_if (< int1 int2) ns) ns)": lambda ns, **_: [sum(b < a for b in ns) for a in ns],
    "(zip (- int2 int1) ns (reverse ns))": lambda ns, **_: list(map(int.__sub__, ns, ns[::-1])),
    "(enumerate (* int1 (len str1)) ss)": lambda ss, **_: [i * len(s) for i, s in enumerate(ss)],
    "(enumerate_filter (< int1 int2) ns)": lambda ns, **_: [n for i, n in enumerate(ns) if n < i],
    "(fold (append ints1 (+ int1 (sum ints1))) no_ints (take ns 2))": lambda ns, **_: [
        sum(ns[: i + 1]) for i in range(len(ns[:2]))
    ],
    "(map (fold (* int2 int3) 1 ns) ns)": lambda ns, **_: [n ** len(ns) for n in ns],
    "(map (while (< 1 int1) (if (== (% int1 2) 0) (// int1 2) (+ (* 3 int1) 1)) int1) ns)": (
        lambda ns, **_: list(map(collatz_end, ns))
    ),
    "(append no_ints (while b (+ int1 1) n))": lambda b, n, **_: [n + 1000 * b],
    "(sorted_by (abs int1) ns)": lambda ns, **_: sorted(ns, key=abs),
    "(map (if (== int1 0) 7 (// n int1)) ns)": lambda n, ns, **_: [n // d if d else 7 for d in ns],
    "(if (== ns no_ints) ns (fold ints1 (append ns (first ns)) s))": lambda ns, **_: ns + ns[:1],
    "(append ns int1)": lambda ns, **_: [*ns, 0],
}


@pytest.mark.parametrize("text", LOOPS)
def test_loops_bind_their_variables(text):
    trees = trees_giving(list[int])
    wanted = [LOOPS[text](**dict(zip(INPUTS, row, strict=True))) for row in ROWS]
    assert trees.compiled_on(ROWS)(text) == wanted
    assert [trees.parse(text)(*row) for row in ROWS] == wanted


def test_the_export_reads_like_python():
    trees = gp.Trees(
        gp.GenericSet({"my text": str, "sum": int}, constants=[" ", "'\n"], output=str)
    )
    program = trees.parse(
        "(map_join (upper str1) `' '` (filter (< sum (len str1)) (split `my text`)))"
    )
    assert program.python() == (
        "def program(my_text: str, sum_1: int) -> str:\n"
        "    return ' '.join(word.upper() for word in my_text.split() if sum_1 < len(word))\n"
    )
    assert trees.parse("""(* `"'\\n"` sum)""")("", 2) == "'\n'\n"


@pytest.mark.parametrize(
    "text",
    [
        "(len (range (* 99999 99999)))",
        "(while True (* int1 int1) 2)",
        "(len (fold (+ ints1 ints1) (range 9) (range 99)))",
        "(map_sum (map_sum (* int1 int2) (range 99999)) (range 99999))",
        "(len (upper (chr 9000)))",
    ],
)
def test_compiled_code_stops_at_its_limits_and_never_guesses(text):
    trees = gp.Trees(gp.GenericSet({"s": str}, constants=[True]))
    assert trees.compiled_on([["a"]])(text) == [math.inf]


@pytest.mark.parametrize(
    "text",
    [
        "(len (range (* 99999 99999)))",
        "(while True (* int1 int1) 2)",
        "(len (* s (* 99999 99999)))",
        "(len (fold (+ str1 str1) s (range 99)))",
        "(len (while True (replace str1 `''` str1) s))",
        "(len (while True (join str1 (+ str1 s)) s))",
        "(len (fold (map (upper (join s strs1)) strs1) (split (* (+ s `' '`) 99)) (range 99)))",
        "(fold (while True (+ int1 1) int2) 0 (range 999))",
        "(map_sum (count_if (== str1 s) s) (* s 999))",
    ],
)
def test_a_call_stops_before_it_runs_away(text, monkeypatch):
    monkeypatch.setattr("gp.trees.generic.metering._STEPS", 10_000)
    program = gp.Trees(gp.GenericSet({"s": str}, constants=[True, " "])).parse(text)
    with pytest.raises(OverflowError, match=r"steps for these inputs; .* python\(\)"):
        program("a" * 10)


def test_a_call_goes_past_the_limits_of_compiled_code_and_allows_for_large_inputs():
    trees = gp.Trees(gp.GenericSet({"s": str, "n": int}))
    assert trees.parse("(* n (len (upper s)))")("ß", n=10**30) == 2 * 10**30
    assert trees.parse("(map_sum (len (drop s int1)) (indices s))")("a" * 9000, 0) == 4500 * 9001


@pytest.mark.parametrize(
    ("text", "function", "letters"),
    [
        ("(upper s)", str.upper, "aßŉΐﬃς"),
        ("(lower s)", str.lower, "AΣ İ'\u0301ʰ"),
        ("(lower (upper s))", lambda s: s.upper().lower(), "µßÿ"),
        ("(int s)", int, "10-+_ \x1c\xa0٣²"),
    ],
)
def test_compiled_code_knows_all_of_pythons_rules_for_text(text, function, letters):
    rows = [["".join(each)] for size in range(5) for each in product(letters, repeat=size)]
    trees = gp.Trees(gp.GenericSet({"s": str}, output=int if function is int else str))
    for row, found in zip(rows, trees.compiled_on(rows)(text), strict=True):
        assert_same(found, in_python(function, row), row)


@pytest.mark.parametrize("container", [np.array, pd.Series, tuple, lambda v: [*np.array(v)]])
def test_a_call_converts_its_inputs_to_pythons_types(container):
    trees = gp.Trees(gp.GenericSet({"xs": list[int], "n": int}, output=list[int]))
    program, xs = trees.parse("(* (+ xs xs) n)"), container([1, 2])
    assert program(xs, np.int64(2)) == program(n=2, xs=xs) == [1, 2] * 4
    assert trees.compiled_on([(xs, np.int64(2))])(program) == [[1, 2] * 4]
    assert trees.parse("(append no_ints (* n n))")(xs, np.int64(2**40)) == [2**80]


def test_a_call_gives_the_declared_type_and_refuses_any_other():
    given = [np.True_, np.int8(1), 2, np.str_("a"), (), np.arange(2), np.array(["a"])]
    found = [trees_giving(kind).parse(name)(*given) for name, kind in INPUTS.items()]
    assert repr(found) == "[True, 1, 2.0, 'a', [], [0.0, 1.0], ['a']]"
    program = gp.Trees(gp.GenericSet({"xs": list[int]})).parse("(len xs)")
    for wrong in ("12", 3, [0.5], np.eye(2, dtype=int), pd.Series([1, None])):
        with pytest.raises(TypeError, match=r"xs must be of type list\[int\], not"):
            program(wrong)


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
def test_an_own_function_may_change_the_list_that_it_is_given():
    def largest(xs: list[int]) -> int:
        xs.sort()
        return xs.pop()

    trees, xs = gp.Trees(gp.GenericSet({"xs": list[int]}, ["-", "last", largest])), [9, 5, 2]
    program = trees.parse("(- (largest xs) (last xs))")
    assert [program(xs), exported(program)(xs, largest=largest)] == [7, 7]
    assert trees.compiled_on([[xs]])(program) == [7]
    assert xs == [9, 5, 2]


@pytest.mark.parametrize("name", ["+", "%", "!=", "max"])
def test_the_parser_names_the_function_that_the_set_lacks(name):
    trees = gp.Trees(gp.GenericSet({"s": str}, ["*", "len"]))
    with pytest.raises(ValueError, match=r"is not among the functions. Choose from \*, len") as e:
        trees.parse(f"({name} (len s) 1)")
    assert f"{name!r} is not" in str(e.value)


def test_a_sum_of_floats_rounds_as_this_python_does():
    rng, trees = random.Random(0), gp.Trees(gp.GenericSet({"xs": list[float]}, output=float))
    lists = [[0.1] * 10, [1e16, 1.0, -1e16], [1.0, 1e100, 1.0, -1e100], [-0.0], []]
    lists += [[rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) for _ in range(20)] for _ in range(200)]
    run = trees.compiled_on([[each] for each in lists])
    for text in ("(sum xs)", "(map_sum float1 xs)"):
        assert [each.hex() for each in run(text)] == [float(sum(each)).hex() for each in lists]


def double(a: T) -> T:
    return a + a


def vowels(text: str) -> int:
    if not text:
        raise ValueError
    return sum(map(text.count, "aeiou"))


def squares(f: Callable[[int], int], n: int) -> int:
    return sum([f(x) for x in list(range(n * n))])


def is_even(n: int) -> bool:
    return n % 2 == 0


def test_own_functions_are_compiled_if_they_can_be_and_else_called(tmp_path):
    trees = gp.Trees(gp.GenericSet({"s": str}, ["if", squares, is_even, vowels], [3]))
    program = trees.parse("(if (is_even (vowels s)) (squares int1 3) (vowels s))")
    with pytest.warns(gp.SlowPrimitiveWarning, match="^vowels") as caught:
        results = trees.compiled_on([["ea"], ["aaa"], [""]])(program)
    assert len(caught) == 1
    assert results[:2] == [program("ea"), program("aaa")] == [36, 3]
    assert math.isnan(results[2])
    assert exported(program)("ea", vowels=vowels) == 36
    assert pickle.loads(pickle.dumps(program))("ea") == 36

    gp.save(program, path := tmp_path / "program.json")
    assert gp.load(path, [squares, is_even, vowels]).python() == program.python()
    with pytest.raises(ValueError, match="your own function 'vowels'"):
        gp.load(path)("ea")


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
def test_an_own_function_may_be_generic_and_must_keep_its_word():
    def liar(text: str) -> list[int]:
        return text[:9]

    trees = gp.Trees(gp.GenericSet({"s": str}, [double, liar, "len"]))
    assert trees.compiled_on([["abc"]])("(double (len (double s)))") == [12]
    with pytest.raises(TypeError, match=r"liar must give list\[int\], but gave 'abc'"):
        trees.compiled_on([["abc"]])("(len (liar s))")


def test_constants_of_any_type_are_drawn_saved_and_evolved(tmp_path):
    def word() -> str:
        return "".join(random.choices("ab", k=2))

    trees = gp.Trees(gp.GenericSet({"s": str}, ["+"], [word], output=str), max_size=5)
    run = trees.compiled_on([["x"]])
    problem = gp.Problem(trees, lambda program: run(program) != ["abxba"], "min", target=0)
    best = gp.evolve(problem, seed=1).best
    gp.save(best, tmp_path / "best.json")
    assert gp.load(tmp_path / "best.json")("y") == best("y") == "abyba"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gp.GenericSet({"d": dict}), "the input 'd' must be one of"),
        (lambda: gp.GenericSet({"n": int}, ["sin"]), "functions has 'sin'"),
        (lambda: gp.GenericSet({"n": int}, [lambda a: a]), "annotated"),
        (lambda: gp.GenericSet({"n": int}, constants=[2**60]), "constants must be finite"),
        (lambda: gp.Subroutines(gp.GenericSet({"n": int})), "use gp.Trees"),
        (lambda: trees_giving(int).compiled_on([[1] * 7]), r"rows\[0\] must have bool, int"),
        (lambda: trees_giving(str).compiled_on(ROWS)("n"), "the output needs str"),
        (lambda: trees_giving(int).parse("(+ n s)"), r"\+ needs"),
    ],
    ids=range(8),
)
def test_mistakes_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
