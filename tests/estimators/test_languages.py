"""Each export is run, by a C compiler, a spreadsheet engine, JAX or PyTorch, beside `predict`."""

import ctypes
import importlib.util
import math
import multiprocessing
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from itertools import count, product

import numpy as np
import pandas as pd
import pytest

import gp
from gp.estimators import exports
from gp.estimators.inputs import Column
from gp.trees.text.traced_source import Model
from primitives import arithmetic
from primitives.tracing import UFUNCS

LANGUAGES = ["c", "excel", "jax", "torch"]
NAMES = ["int", "lambda", "NAN", "M_PI", "*/ ??/", 'pipe 3"\\', "µ", "X", "a\nb", "1", "pow", "A2"]
NAMES += ["constants", "torch", "out", "part0", "{x}", "流量"]
_libraries = count()


@pytest.fixture(scope="module")
def in_library():
    """Evaluates an expression after the source. JAX's threads must stay out of tests that fork."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:

        def call(library, source, expression, X):
            if not importlib.util.find_spec(library):
                pytest.skip(f"needs {library}")
            code = f"exec({source!r}, globals()) or ({expression}).tolist()"
            return np.array(pool.submit(eval, code, {"X": np.array(X, float)}).result())

        yield call


def in_c(source, rows, folder, name, width):
    if not (compiler := shutil.which("cc")):
        pytest.skip("needs a C compiler")
    path = folder / f"{next(_libraries)}.so"
    flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-shared", "-fPIC"]
    subprocess.run(
        [compiler, *flags, "-xc", "-", "-o", path, "-lm"], input=source.encode(), check=True
    )
    function, out = getattr(ctypes.CDLL(path), name), (ctypes.c_double * width)()
    function.restype = ctypes.c_double
    if name == "predict" and width == 1:
        return [function(*map(ctypes.c_double, row)) for row in rows]
    return [[function(*map(ctypes.c_double, row), out), *out][1:] for row in rows]


def in_excel(source, rows):
    """Each row's cells, with NaN for an error."""
    sheet, results = pytest.importorskip("ironcalc").create("sheet", "en", "UTC"), []
    formulas = dict(enumerate(source.split("\t"), 1))
    for column, formula in formulas.items():
        sheet.set_user_input(0, 3, column, formula)
    for row in rows:
        for column, value in enumerate(row, 1):
            write = (
                sheet.update_cell_with_text if type(value) is str else sheet.update_cell_with_number
            )
            write(0, 2, column, value)
        sheet.evaluate()
        values = [sheet.get_cell_value(0, 3, column) for column in formulas]
        assert not {"#ERROR!", "#NAME?", "#VALUE!"} & set(values)
        results.append([math.nan if str(each).startswith("#") else each for each in values])
    return results


@pytest.fixture
def run(language, tmp_path, in_library):
    def call(source, rows, name="predict", width=1):
        if language == "c":
            return np.array(in_c(source, rows, tmp_path, name, width))
        if language == "excel":
            results = np.array(in_excel(source, rows))
            return results[:, 0] if name == "predict" and width == 1 else results
        function = f"jax.jit({name})" if language == "jax" else name
        return in_library(language, source, f"{function}(X)", rows)

    return call


def check(programs, rows, language, run):
    """Returns how many results are finite, in the export and in Python."""
    model = Model(programs, [Column("x"), Column("y")], [(0, None), (1, None)], is_transform=True)
    found = run(exports._WRITERS[language](model).source(), rows, "transform", len(programs))
    with np.errstate(all="ignore"):
        wanted = np.array([[program(*row) for row in rows] for program in programs])
    for program, results, own in zip(programs, found.T, wanted, strict=True):
        # A spreadsheet has no infinity or NaN to go on with.
        given = ~np.isnan(results) if language == "excel" else slice(None)
        np.testing.assert_allclose(results[given], own[given], 1e-9, 1e-300, err_msg=str(program))
    return np.isfinite(found).sum(), np.isfinite(wanted).sum()


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_built_in_has_its_answers(language, run):
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], [*arithmetic.FUNCTIONS, "<", ">", "if_then_else"]))
    texts = [
        f"({name} {'x y'[: 2 * function.__code__.co_argcount - 1]})"
        for name, function in arithmetic.FUNCTIONS.items()
    ]
    texts += [
        "if_then_else(x < y, x, 2)",
        "-x**2 - -y",
        "(-x)**3",
        "1/(2/(y + 1)) - (x - (y - 1e-7))",
    ]
    texts += ["x**-2.0", "expm1(x - y)", "log1p(x - y)", "protected_div(x - y, x + y)"]
    values = [0.0, 1e-9, -0.4, 2.0, -3.0] + [math.inf, math.nan] * (language != "excel")
    given, finite = check(
        list(map(trees.parse, texts)), list(product(values, repeat=2)), language, run
    )
    assert given == finite


@pytest.mark.parametrize("language", LANGUAGES)
def test_random_programs_have_their_answers(language, run):
    functions = ["+", "-", "*", "/", "neg", "square", "sqrt", "min", "max", "step", "<", "if"]
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions, constants=(-2, 2)), max_size=15)
    rows = list(product([0.0, 0.3, -1.7, 2.0], repeat=2))
    given, finite = check(trees.random(40, seed=0), rows, language, run)
    assert given > 0.9 * finite > 300


@pytest.mark.parametrize("language", LANGUAGES)
def test_users_functions_are_written_out(language, run):
    lacking = {"isnan", "isinf", "isfinite", "rint"} if language == "excel" else set()
    functions = {
        f"f_{name}": eval(f"lambda a, b: 1.0 * np.{name}({'a, b'[: 3 * ufunc.nin - 2]})")
        for name, ufunc in UFUNCS.items()
        if name not in lacking
    }
    functions["clamp"] = lambda a, b: max(-1.0, min(a, b)) + math.erf(a) * math.erfc(b)
    functions["window"] = lambda a, b: np.where(a, 1 / 3, 2) * ((a > 0) & (b <= 1)) + (a < b) / 2
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions))
    programs = [trees.parse(f"{name}(x, y)") for name in functions]
    rows = list(product([0.0, -0.4, 2.5, -3.0], [0.0, 0.7, -2.0]))
    given, finite = check(programs, rows, language, run)
    assert given >= finite - len(rows)


def branch(x):
    return x if x > 0 else 0.1 * x


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_function_with_a_branch_is_refused_by_name(language):
    X = np.linspace(-1, 1, 20)[:, None]
    model = gp.SymbolicRegressor(["*", branch], initial="branch(x0)", generations=0).fit(X, X[:, 0])
    with pytest.raises(ValueError, match=r"'branch' cannot be exported to .*np\.where"):
        model.export(language)
    with pytest.raises(ValueError, match=r"language .*'fortran'"):
        model.export("fortran")


def test_what_excel_would_not_take_is_refused():
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["sin", "log1p"]))
    for name, depth, limit in [("sin", 65, "64 levels"), ("log1p", 30, "8,192 characters")]:
        program = trees.parse(f"{name}(" * depth + "x" + ")" * depth)
        with pytest.raises(ValueError, match=limit):
            exports._WRITERS["excel"](Model([program], [Column("x")], [(0, None)])).source()


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_name_will_do(language, run):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, len(NAMES))), columns=NAMES)
    text = " + ".join(f"{place + 2}*`{name}`**2" for place, name in enumerate(NAMES))
    y = X**2 @ np.arange(2, len(NAMES) + 2)
    model = gp.SymbolicRegressor(initial=text, generations=0).fit(X, y)
    np.testing.assert_allclose(run(model.export(language), X.to_numpy().tolist()), y)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("classes", [2, 3])
def test_each_estimator_reads_labels_and_dates(language, run, classes):
    rng, kinds = np.random.default_rng(0), ["A", "a", 'say "b"\t']
    X = pd.DataFrame({"t": rng.uniform(1, 2, 60), "grade": pd.Categorical([1, 2, 5] * 20)})
    X["kind"] = rng.choice(kinds, 60)
    X["day"] = pd.Timestamp("2024-02-28 06:00") + pd.to_timedelta(np.arange(60) // 2, "h")
    y = X.t + (X.grade == 2) - (X.kind == "a") + np.arange(60) / 50 + rng.normal(0, 0.3, 60)
    labels = pd.qcut(y, classes, labels=list("pqr")[:classes])
    options = {"initial": "2*log(t) + 3*`grade=2` - 2*`kind=a` + 0.1*day + 1", "generations": 0}
    fresh = X[::7].assign(t=lambda table: table.t * np.where(table.index == 7, -1, 1))
    hours = fresh.index // 2
    if language == "excel":
        coded = fresh.assign(day=45350.25 + hours / 24)
    else:
        coded = fresh.assign(day=hours, kind=fresh.kind.map(kinds.index))
    rows = coded.astype(object).to_numpy().tolist()
    rows.append([1.5, 3, *rows[0][2:]])  # a new label

    for model in (
        gp.SymbolicRegressor(**options),
        gp.SymbolicRegressor(initial="1", generations=0),
    ):
        found = run(model.fit(X, y).export(language), rows)
        np.testing.assert_allclose(found, [*model.predict(fresh), math.nan])

    model = gp.SymbolicTransformer(**options).fit(X, y)
    found = run(model.export(language), rows, "transform", len(model.programs_))
    np.testing.assert_allclose(found[:-1], model.transform(fresh), atol=1e-9)

    model = gp.SymbolicClassifier(**options).fit(X, labels)
    source, wanted = model.export(language), model.predict(fresh).tolist()
    if language == "excel":
        assert run(source, rows).tolist() == [wanted[0], "nan", *wanted[2:], "nan"]
    else:
        np.testing.assert_array_equal(run(source, rows), [*map("pqr".index, wanted), math.nan])
        found = run(source, rows, "predict_proba", classes)
        np.testing.assert_allclose(found, [*model.predict_proba(fresh), [math.nan] * classes])


@pytest.mark.parametrize("language", ["jax", "torch"])
def test_constants_have_their_gradients(language, in_library):
    X = np.array([[-1.0, 0.0], [0.5, 2.0], [2.0, 1.0], [-0.3, 4.0], [1.2, 0.5]])
    (x, z), law = X.T, "1.5*pow(x0, 3) + protected_div(exp(0.7*x0), x1)"
    trees = gp.Trees(gp.PrimitiveSet(["x0", "x1"], ["+", "*", "pow", "exp", "protected_div"]))
    model = Model([trees.parse(law)], [Column("x0"), Column("x1")], [(0, None), (1, None)])
    source = exports._WRITERS[language](model).source()
    assert in_library(language, source, "constants", X).tolist() == [1.5, 3, 0.7]
    gradient = {
        "jax": "jax.jit(jax.grad(lambda c: predict(X, c).sum()))(constants)",
        "torch": "torch.autograd.grad((m := Model())(X).sum(), list(m.parameters()))[0]",
    }
    wanted = [(x**3).sum(), 0, (x * np.exp(0.7 * x))[1:] @ (1 / z[1:])]
    np.testing.assert_allclose(in_library(language, source, gradient[language], X), wanted)
    with pytest.raises(ValueError, match=r"shape \(rows, 2\), not \(5, 1\)"):
        in_library(language, source, "predict(X)", X[:, :1])


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_target_looks_up_its_own_constants_by_group(language, run):
    trees = gp.Trees(gp.PrimitiveSet(["x", "k"], ["+", "*"]))
    columns = [Column("site", tuple(map(str, range(10, 40)))), Column("x")]
    slopes, programs = np.arange(30) / 7 - 1, [trees.parse("k*x + k"), trees.parse("k*k")]
    by_group = [{1: slopes.tolist()}, {1: (slopes + 5).tolist()}]
    model = Model(programs, columns, [(1, None), (0, None)], True, by_group=by_group)
    source = exports._WRITERS[language](model).source()
    found = run(source, [[10, 2.0], [39, 3.0], [40, 1.0]], "transform", 2)
    wanted = [[-3, 16], [4 * slopes[-1], (slopes[-1] + 5) ** 2], [math.nan] * 2]
    np.testing.assert_allclose(found, wanted)


@pytest.mark.parametrize("language", LANGUAGES)
def test_groups_and_several_targets(language, run):
    X = pd.DataFrame({"site": [12, 3, 7] * 8, "x": np.linspace(1, 2, 24)})
    Y = pd.DataFrame({"p": X.site * X.x + 1, "q": X.x / X.site - 2})
    parameters = {"k": gp.Parameter(1, per_group=True), "b": 0}
    model = gp.SymbolicRegressor(template="k*x + b", parameters=parameters, groups="site")
    source, rows = model.fit(X, Y).export(language), X.to_numpy().tolist()
    np.testing.assert_allclose(run(source, rows, "predict", 2), Y, atol=1e-7)
    exec(model.python(), scope := {})
    np.testing.assert_allclose(scope["predict"](X), Y, atol=1e-7)
    assert "{q} &= " in model.latex() and "Target & " in model.latex_table()
