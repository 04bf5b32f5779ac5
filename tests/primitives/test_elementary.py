"""The compiled elementary functions against NumPy and mpmath."""

import os
import platform
import re
import subprocess
import sys
from functools import cache

import mpmath
import numba
import numpy as np
import pytest

from primitives.compiler import elementary

NAMES = ["exp", "log", "sin", "cos", "tanh", "power"]
every_function = pytest.mark.parametrize("name", NAMES)
every_precision = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@pytest.fixture(autouse=True)
def quiet_floating_point():
    with np.errstate(all="ignore"):
        yield


@cache
def compiled_loop(name, dtype):
    """A loop over an inlined primitive that calls the function, with no Numba runtime."""
    function = getattr(elementary, name)
    scalar = (lambda x, y: function(x, y)) if name == "power" else (lambda x, y: function(x))
    primitive = numba.njit(scalar, forceinline=True, _nrt=False)
    array = numba.from_dtype(dtype)[::1]

    @numba.njit((array, array, array), _nrt=False)
    def loop(x, y, out):
        for i in range(len(out)):
            out[i] = primitive(x[i], y[i])

    return loop


def run(name, x, y):
    out = np.empty_like(x)
    compiled_loop(name, x.dtype.type)(x, y, out)
    return out


def assert_like_numpy(name, x, y):
    """NumPy's own error is in the allowance, and is largest in float32: so ask it in float64."""
    arguments = [x, y] if name == "power" else [x]
    expected = getattr(np, name)(*(a.astype(np.float64) for a in arguments)).astype(x.dtype)
    found = run(name, x, y)
    finite, number = np.isfinite(expected), ~np.isnan(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    np.testing.assert_array_equal(np.signbit(found[number]), np.signbit(expected[number]))
    np.testing.assert_array_max_ulp(found[finite], expected[finite], 4 if name == "tanh" else 2)


def sample(dtype, size):
    """Arguments of every magnitude, and exponents that take them over the range of results."""
    rng = np.random.default_rng(0)
    reach = 1.2 * float(np.log(np.finfo(dtype).max))
    x = np.concatenate(
        [
            rng.uniform(-3, 3, size),
            rng.uniform(-reach, reach, size),
            np.exp(rng.uniform(-reach, reach, size)) * rng.choice([-1, 1], size),
            np.exp(rng.uniform(0, 40, size)),
        ]
    ).astype(dtype)
    y = rng.uniform(-reach, reach, len(x)) / np.log(np.abs(x))
    y[::2] = y[::2].round()
    return rng.permutation(np.array([x, y], dtype), axis=1).copy()


@every_function
@every_precision
def test_within_a_few_ulps_of_numpy(name, dtype):
    assert_like_numpy(name, *sample(dtype, 50_000))


@every_function
@every_precision
def test_special_values_are_numpys(name, dtype):
    info = np.finfo(dtype)
    sizes = [0, 0.5, 1, 1 - info.epsneg, 1 + info.eps, 2, 2.5, 3, 1e22, np.inf, np.nan]
    sizes += [info.smallest_subnormal, info.tiny / 3, info.tiny, info.max, 2 / info.eps - 1]
    values = np.array([sign * size for size in sizes for sign in (1, -1)], dtype)
    assert_like_numpy(name, np.repeat(values, len(values)), np.tile(values, len(values)))


@every_precision
def test_exp_overflows_and_underflows_where_numpy_does(dtype):
    info = np.finfo(dtype)
    edges = np.log([info.max, info.tiny, info.smallest_subnormal])
    x = np.concatenate([edge + np.spacing(edge) * np.arange(-50, 50) for edge in edges])
    assert_like_numpy("exp", x.astype(dtype), x.astype(dtype))


@pytest.mark.parametrize("name", ["sin", "cos"])
@every_precision
def test_angles_beside_a_zero_keep_their_relative_accuracy(name, dtype):
    with mpmath.workprec(200):
        x = np.array([float(int(1.02**k) * mpmath.pi / 2) for k in range(2500)], dtype)
        expected = np.array([float(getattr(mpmath, name)(float(angle))) for angle in x], dtype)
    np.testing.assert_array_max_ulp(run(name, x, x), expected, 2)


@every_precision
def test_whole_powers_are_exact(dtype):
    limit = 2 ** np.finfo(dtype).nmant
    cases = [(x, y, x**y) for x in range(-300, 300) for y in range(30) if abs(x**y) < limit]
    x, y, expected = np.array(cases, dtype).T.copy()
    np.testing.assert_array_equal(run("power", x, y), expected)


@every_function
@every_precision
def test_a_value_does_not_depend_on_its_place_in_the_loop(name, dtype):
    x, y = sample(dtype, 250)
    alone = [run(name, x[i : i + 1], y[i : i + 1])[0] for i in range(len(x))]
    np.testing.assert_array_equal(run(name, x, y), alone)


@pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64", "arm64", "aarch64")
    or bool(numba.config.BOUNDSCHECK),
    reason="needs vector instructions, and a loop with no bounds checks",
)
@every_function
@every_precision
def test_the_loop_is_vectorised(name, dtype):
    (code,) = compiled_loop(name, dtype).inspect_llvm().values()
    element = "float" if dtype is np.float32 else "double"
    callee = f"elementary_{name}" if name in ("sin", "cos") else "llvm.fma"
    assert re.search(rf"call <\d+ x {element}> @{callee}", code)


@pytest.mark.parametrize(
    ("x", "y", "result"),
    [
        (np.float32(2), np.float32(-1), numba.float32),
        (np.float32(2), -1.0, numba.float64),
        (np.float32(2), -1, numba.float64),
        (2, -1, numba.float64),
    ],
)
def test_the_result_is_float32_only_if_every_argument_is(x, y, result):
    compiled = numba.njit(lambda x, y: elementary.power(x, y))
    assert compiled(x, y) == elementary.power(x, y) == 0.5
    assert compiled.nopython_signatures[0].return_type == result


def test_a_complex_argument_is_refused():
    with pytest.raises(numba.TypingError):
        numba.njit(lambda x: elementary.exp(x))(1j)


@every_function
def test_python_and_compiled_calls_agree(name):
    x, y = np.array([1.5]), np.array([2.5])
    arguments = (1.5, 2.5) if name == "power" else (1.5,)
    assert getattr(elementary, name)(*arguments) == pytest.approx(run(name, x, y)[0], rel=1e-15)


CACHED_CALLER = """
import numba, numpy as np
from primitives.compiler.elementary import exp, sin

@numba.njit(cache=True)
def loop(x, out):
    for i in range(len(out)):
        out[i] = sin(exp(x[i])) + sin(x[i] * 1e22)

x, out = np.linspace(0, 1, 100), np.empty(100)
loop(x, out)
np.testing.assert_allclose(out, np.sin(np.exp(x)) + np.sin(x * 1e22), atol=1e-14)
print(sum(loop.stats.cache_hits.values()))
"""


def test_a_caller_is_cached_on_disk(tmp_path):
    script = tmp_path / "caller.py"
    script.write_text(CACHED_CALLER)
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, script]
    hits = [int(subprocess.check_output(command, env=environment)) for _ in range(2)]
    assert hits == [0, 1]
