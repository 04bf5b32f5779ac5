"""What is read from CPython's bytecode, which changes with each version. Nothing is compiled."""

import dis
import math
import operator
import textwrap
from types import FunctionType, SimpleNamespace

import numpy as np
import pytest

from primitives.compiler.bytecode import always_returns_none, was_raised_explicitly
from primitives.compiler.cache_keys import fingerprint
from primitives.compiler.escape_analysis import is_only_indexed
from primitives.compiler.opcodes import SAFE_OPCODES
from primitives.compiler.purity import analyse
from primitives.compiler.rebinding import rebind
from primitives.ieee import is_undefined

HELPERS = """
def first(row, other=0): return row[0]
def second(other, row=None): return row[1]
def total(row): return row.sum()
"""


def define(body):
    """A function that has no source file, as at a prompt."""
    scope = {"math": math, "np": np, "K": 2, "PARTS": [slice(2)], "box": SimpleNamespace()}
    exec(f"{HELPERS}\ndef f(a, b):\n{textwrap.indent(body, ' ')}", scope)
    return scope["f"]


@pytest.mark.parametrize(
    "body",
    [
        "return -a + +b * ~1 - (not a) ** K // 3 % math.pi",
        "return 0 < a < b or (a and b is None) or a in (1, 2) or b not in {a, 1}",
        "c, d = b, a\nc, *e = [c, d, *(1, 2)]\ndel d\nreturn e[0:1][0] + (*e,)[::2][0]",
        "while a < b:\n a += 1\n if a > 9: break\nelse:\n pass\nreturn a",
        "for i in range(3):\n if i: continue\n b = max(b, i)\nreturn b if a is not None else 0",
        "return max(a * i for i in range(3)) + min([b * i for i in range(3) if i])",
        "def g(c, d=1.0):\n return c * a + d\nreturn g(b, d=2.0) + g(*(a, b))",
        "assert a > 0, f'{a!r} {b:.2f}'\nif b: raise ValueError(f'{b}')\nreturn {1: a, 2: b}[1]",
        "try:\n return a / b\nexcept ZeroDivisionError:\n return 1.0",
    ],
)
def test_ordinary_arithmetic_is_pure(body):
    assert analyse(define(body)).obstacle is None


@pytest.mark.parametrize(
    "body",
    [
        "global K\nK = a",
        "global K\ndel K",
        "a.x = b",
        "del a.x",
        "del a[b]",
        "import os",
        "class C: pass",
        "with a: pass",
        "yield from a",
        "async def g():\n await a",
        "match a:\n case float(): pass",
        "try: pass\nexcept* ZeroDivisionError: pass",
        "def g():\n global K\n K = 1",
        "return np.random.rand()",
    ],
)
def test_code_with_effects_is_not_pure(body):
    assert analyse(define(body)).obstacle


def test_every_opcode_that_is_not_listed_is_refused():
    code, checked = define("return lambda: a + K.x").__code__, 0
    for name, number in dis.opmap.items():
        is_in_source_code = number < 256 and not name.startswith(("INSTRUMENTED", "ENTER_EXEC"))
        if is_in_source_code and name not in SAFE_OPCODES:
            raw = bytes([number, 0, *[dis.opmap["CACHE"], 0] * 12, dis.opmap["RETURN_VALUE"], 0])
            alone = code.replace(co_code=raw, co_names=("K",), co_consts=(None,))
            assert analyse(FunctionType(alone, {})).obstacle, name
            checked += 1
    assert checked > 30


FLAGS = {
    "has_loops": "while a: a = b",
    "tests_identity": "return a is b",
    "has_powers": "return a**b",
    "catches": "try: a / b\nexcept ZeroDivisionError: pass",
    "raises": "assert a",
    "stores": "a[0] = b",
}


@pytest.mark.parametrize("flag", FLAGS)
def test_each_construct_sets_its_own_flag(flag):
    analysis = analyse(define(FLAGS[flag]))
    assert [each for each in FLAGS if getattr(analysis, each)] == [flag]


@pytest.mark.parametrize("body", ["a[0] = b", "if a: return\nb += 1", "return None", "pass"])
def test_a_missing_return_is_seen(body):
    assert always_returns_none(define(body))


@pytest.mark.parametrize("body", ["return 0", "if a: return b", "return a or None", "return False"])
def test_a_return_on_any_path_is_seen(body):
    assert not always_returns_none(define(body))


@pytest.mark.parametrize(
    ("body", "explicit"),
    [("raise ValueError", True), ("assert a", True), ("b / a", False), ("first(a)", False)],
)
def test_a_raise_statement_is_told_from_an_operators_error(body, explicit):
    with pytest.raises((ValueError, AssertionError, ZeroDivisionError, TypeError)) as raised:
        define(body)(0, 1)
    assert was_raised_explicitly(raised.value) == explicit


@pytest.mark.parametrize(
    "call",
    [
        *[(math.sqrt, -1), (math.log, 0), (math.log1p, -2), (math.asin, 2), (math.acosh, 0)],
        *[(math.atanh, 2), (math.sin, math.inf), (math.gamma, 0), (math.floor, math.nan)],
        *[(math.pow, -1, 0.5), (math.exp, 1e9), (operator.lt, 1j, 0)],
    ],
)
def test_the_domain_errors_of_math_are_known_by_their_messages(call):
    with pytest.raises((ValueError, OverflowError, TypeError)) as raised:
        call[0](*call[1:])
    assert is_undefined(raised.value)


def test_a_rebound_copy_uses_the_substitute_at_any_depth_and_the_original_does_not():
    original = define("return math.sin(a) + max([np.sin(c) for c in (b,)])")
    copy = rebind(original, lambda f: f if f is max else math.cos)
    assert (original(0, 0), copy(0, 0)) == (0, 2)


def test_a_fingerprint_is_not_changed_by_running_the_code():
    function, other = define("return a + b * K"), define("return a + b / K")
    before = fingerprint(function)
    for _ in range(100):  # after which CPython has specialised its instructions
        function(1, 2)
    assert before == fingerprint(function) != fingerprint(other)


@pytest.mark.parametrize(
    "body",
    [
        "return a[0] + a[b] + a[K * b + 1] + a[a[-1]]",
        "a[0], a[b] = a[b], box.x",
        "a[b] += 1 if box.x else 2",
        "c = b; return a[c]",
        "return a[0 if b else 1]",
        "return a[b or K]",
        "return a[len(a) - 1] + first(a) + second(b, a) + first(a, other=b)",
        "return first(a, 0 if b else 1)",
        "return sum(a[i] for i in range(2)) + max([first(a) for i in b])",
    ],
)
def test_an_argument_that_is_only_indexed_does_not_escape(body):
    assert is_only_indexed(define(body))


@pytest.mark.parametrize(
    "body",
    [
        *["return a", "c = a", "a = b; return a[0]", "c = b; return a", "box.x = a", "b[0] = a"],
        *["return a.sum()", "return a.x[0]", "return (a + 1)[0]", "return b[a]", "return a, b"],
        *["return a < b < 1", "return (a or b)[0]", "for c in a: pass", "del a[0]"],
        *["return a[:2]", "return a[b:]", "return a[::b]", "a[:2] += 1", "return a[PARTS[0]]"],
        *["return a[box.x]", "return a[0 if b else box.x]", "return a[slice(2)]"],
        *["return a[:, None]", "return a[b[:2]]", "class C: x = a"],
        *["return total(a)", "return np.sum(a)", "return b(a)", "return first(*a)"],
        *["return first(b)(a)", "c = (b if b else first)(a); return c + c + c + c"],
        *["return second(first, b(a))", "return second(row=a, other=b) + f(a, b)"],
        *[
            "return ~(a[0] > 0)",
            "return lambda: a",
            "return [c for c in a]",
            "return sum(c for c in a)",
        ],
    ],
)
def test_any_other_use_is_an_escape(body):
    assert not is_only_indexed(define(body))
