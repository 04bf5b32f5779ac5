"""`SymbolicODE` on trajectories that SciPy made."""

import json
import math
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.integrate import solve_ivp
from scipy.optimize import curve_fit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import gp
from gp.cli import main
from gp.dynamics.description_length import Prices
from gp.dynamics.trajectories import Trajectories, Trajectory
from gp.formulas.expression.genome import Formulas
from gp.storage.files import checksum

TIMES = np.linspace(0, 10, 80)


def solved(rates, start, times=TIMES, noise=0.0, **options):
    span = times[0], times[-1]
    path = solve_ivp(rates, span, start, t_eval=times, rtol=1e-11, atol=1e-12, **options).y.T
    return path + noise * path.std(axis=0) * np.random.default_rng(0).normal(size=path.shape)


def fitted(X, t=TIMES, u=None, **arguments):
    return gp.SymbolicODE(**{"generations": 2, "random_state": 0, "n_jobs": 1} | arguments).fit(
        X, t, u
    )


def assert_finds(ode, *equations, tolerance=1e-5):
    for found, text in zip(ode.sympy().values(), equations, strict=True):
        wanted = sympy.sympify(text, {each.name: each for each in found.free_symbols})
        terms = [dict(sympy.expand(each).as_coefficients_dict()) for each in (found, wanted)]
        assert terms[0] == pytest.approx(terms[1], rel=tolerance)


def predation(_, x):
    return [1.1 * x[0] - 0.4 * x[0] * x[1], 0.2 * x[0] * x[1] - 0.7 * x[1]]


PREDATION = "1.1*prey - 0.4*prey*fox", "0.2*prey*fox - 0.7*fox"


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(solved(predation, [2, 1], noise=0.01), columns=["prey", "fox"]).assign(
        t=TIMES
    )


@pytest.fixture(scope="module")
def ode(table):
    return fitted(table, "t")


def test_it_finds_a_noisy_system_with_honest_errors(ode):
    assert_finds(ode, *PREDATION, tolerance=0.02)
    constants = ode.constants_
    nearest = np.abs(constants["value"].abs().to_numpy()[:, None] - [1.1, 0.4, 0.2, 0.7]).min(
        axis=1
    )
    assert (nearest < 4 * constants["error"]).all()
    assert (constants["error"] < 0.01).all()
    assert ode.dynamics_.remarks == []


def test_one_seed_gives_one_result_on_any_cores(ode, table):
    assert clone(ode).set_params(n_jobs=2).fit(table, "t").text(None) == ode.text(None)


def test_it_finds_lorenzs_system_in_a_long_noisy_series():
    def lorenz(_, x):
        return [10 * (x[1] - x[0]), x[0] * (28 - x[2]) - x[1], x[0] * x[1] - 8 / 3 * x[2]]

    X = solved(lorenz, [-8, 8, 27], np.arange(4000) * 0.025, noise=0.01, method="DOP853")
    with warnings.catch_warnings(action="error"):
        ode = fitted(X, 0.025, generations=0)
    assert "chaotic" in ode.dynamics_.remarks[0]
    assert_finds(ode, "10*x1 - 10*x0", "28*x0 - x1 - x0*x2", "x0*x1 - 8*x2/3", tolerance=0.01)
    assert not ode.dynamics_.has_process_noise
    assert ode.score(X, 0.025, horizon=0.2) > 0.99


def test_a_solvers_own_error_earns_no_terms():
    X = solve_ivp(predation, (0, 10), [2, 1], t_eval=TIMES, rtol=1e-5).y.T
    assert_finds(fitted(pd.DataFrame(X, columns=["prey", "fox"])), *PREDATION, tolerance=1e-3)


def test_a_small_term_that_is_real_stays():
    assert_finds(fitted(solved(lambda _, x: 1e-4 - x, [1.0])), "1e-4 - x0", tolerance=1e-3)


def test_a_monomials_price_grows_with_its_degree():
    space = Formulas(gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "*", "square"], constants=(0, 1))))
    part = Trajectory(TIMES, np.ones((80, 2)), np.ones((80, 0)))
    prices, terms = Prices([space], Trajectories([part], ())), ["2*x", "2*x*y", "2*x*y**2"]
    nats = [prices.of_term(0, row[: row[0]["span"]]) for row in space.pack(terms)]
    assert nats[0] < nats[1] < nats[2]


def test_it_finds_a_term_that_no_library_has():
    X = solved(lambda _, x: 2 * np.exp(-x * x), [-1.2])
    ode = fitted(X, generations=60)
    assert ode.predict([[-2.0], [3.0]]).ravel() == pytest.approx(2 * np.exp([-4, -9]), rel=1e-3)


def test_several_trajectories_with_uneven_times_and_gaps():
    rng = np.random.default_rng(2)
    times = [np.sort(rng.uniform(0, 10, count)) for count in (50, 35)]
    paths = [solved(predation, start, t) for start, t in zip(([2, 1], [6, 3]), times, strict=True)]
    tables = [pd.DataFrame(each, columns=["prey", "fox"]) for each in paths]
    tables = [each.mask(rng.random(each.shape) < 0.25) for each in tables]
    tables[1].loc[:10, "fox"] = np.nan
    ode = fitted([tables[0], tables[1][["fox", "prey"]]], times)
    assert_finds(ode, *PREDATION)
    assert ode.starts_ == pytest.approx(np.array([[2, 1], [6, 3]]), rel=1e-5)
    assert ode.score(tables, times) > 1 - 1e-8


def test_inputs_and_time_drive_a_system():
    def rates(t, x):
        return 1.5 * np.sin(t) - 0.6 * x + 0.2 * t

    ode = fitted(solved(rates, [1.0]), u=np.sin(TIMES), time_input=True)
    assert_finds(fitted(solved(lambda t, x: t - x, [1.0]), time_input=True), "t - x0")
    expected = solved(rates, [-2.0], TIMES[::20])
    assert ode.simulate([-2], TIMES[::20], math.sin) == pytest.approx(expected, abs=1e-4)
    assert ode.predict([[1.0]], u=[math.sin(2)], t=[2.0]) == pytest.approx(rates(2, 1), abs=1e-4)
    exec(ode.python(), module := {})
    assert solved(module["rates"], [-2.0], TIMES[::20], args=(math.sin,)) == pytest.approx(
        expected, abs=1e-4
    )


def test_a_switched_input_is_held_between_its_times():
    valve, levels = np.repeat([0.0, 2, 1, 3], 10), [1.0]
    for each in valve[:-1]:
        levels.append(4 * each + (levels[-1] - 4 * each) * math.exp(-0.25))
    ode = fitted(pd.DataFrame({"level": levels, "valve": valve}), 1.0, "valve")
    assert_finds(ode, "valve - 0.25*level")


def test_a_templates_errors_are_those_of_the_solution_fitted_by_scipy():
    times = np.linspace(0, 10, 500)
    x = 3 * np.exp(-0.4 * times) + np.random.default_rng(3).normal(0, 0.05, 500)
    ode = fitted(x, times, template="-k*x0", parameters={"k": 300.0})
    (_, k), covariance = curve_fit(lambda t, a, k: a * np.exp(-k * t), times, x)
    error = covariance[1, 1] ** 0.5
    assert ode.parameters_.loc["k", "value"] == pytest.approx(k, abs=0.3 * error)
    assert ode.parameters_.loc["k", "error"] == pytest.approx(error, rel=0.1)
    bounded = fitted(x, times, template="-k*x0", parameters={"k": gp.Parameter(0.1, high=0.39)})
    assert bounded.parameters_["value"].tolist() == [0.39]


DOSED = np.array([0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 24])
UPTAKE = {"x0": "-a*x0", "x1": "a*x0/V - e*x1"}


def uptake(_, x):
    return [-x[0], x[0] / 0.03 - 0.15 * x[1]]


@pytest.mark.parametrize(
    ("rates", "first", "template", "starts", "values"),
    [
        (uptake, [0.5, 0], UPTAKE, {"a": 0.3, "V": 0.1, "e": 0.3}, [1, 0.03, 0.15]),
        (lambda _, x: -x / 2, [5], "-x0/tau", {"tau": 20}, [2]),
        (lambda _, x: -x / 2, [5], "-x0*tau**-1", {"tau": 20}, [2]),
        (lambda _, x: -x / (1.5 + x), [8], "-V*x0/(K + x0)", {"V": 5, "K": 10}, [1, 1.5]),
    ],
)
def test_a_divisor_does_not_cross_its_pole(rates, first, template, starts, values):
    ode = fitted(solved(rates, first, DOSED), DOSED, template=template, parameters=starts)
    assert ode.parameters_["value"][list(starts)].tolist() == pytest.approx(values, rel=1e-5)
    assert ode.dynamics_.remarks == []


def test_a_template_that_strays_starts_again():
    times = np.arange(31.0)
    N = 2e5 / (1 + 39 * np.exp(-0.3 * times)) + np.random.default_rng(0).normal(0, 3e3, 31)
    ode = fitted(N, times, template="r*x0*(1 - x0/K)", parameters={"r": 1, "K": 1e5})
    assert ode.parameters_["value"].tolist() == pytest.approx([0.3, 2e5], rel=0.05)


def test_a_template_says_when_its_parameters_cannot_be_trusted():
    x = solved(lambda _, x: -0.3 * x, [1.0], noise=0.01)
    with pytest.warns(ConvergenceWarning, match="does not determine k, m"):
        fitted(x, template="-k*m*x0", parameters={"k": 1, "m": 1})
    with pytest.warns(ConvergenceWarning, match="did not converge.*Bounds"):
        ode = fitted(x, template="-0.33*x0 - x0/(k*k)", parameters={"k": 1})
    assert ode.dynamics_.stopped_by == "unconverged"


def test_errors_cover_the_truth_in_a_short_series():
    X, truth = solved(uptake, [0.5, 0], DOSED), {"a": 1, "V": 0.03, "e": 0.15}
    samples = X * np.random.default_rng(0).normal(1, 0.05, (30, *X.shape))
    fits = [fitted(each, DOSED, template=UPTAKE, parameters=truth).parameters_ for each in samples]
    misses = np.abs([(each["value"] - pd.Series(truth)) / each["error"] for each in fits])
    assert (misses < 2).mean() > 0.9 and (misses < 1).mean() < 0.8


def test_the_first_rows_weight_in_a_search_does_not_shrink_the_errors():
    x = np.exp(-0.137 * DOSED) * np.random.default_rng(0).normal(1, 0.05, 12)
    even = fitted(x, DOSED, template="k*x0", parameters={"k": -1}).constants_
    found = fitted(x, DOSED, generations=20).constants_
    expected = np.hypot(even["error"], found["value"] - even["value"])
    assert found["error"].tolist() == pytest.approx(expected.tolist(), rel=0.03)


def test_it_finds_a_forcing_over_many_cycles_in_unix_seconds():
    times = np.linspace(0, 30, 241)
    X = solved(lambda t, x: 3 * np.sin(6 * t) - x / 2, [2.0], times, noise=0.02)
    ode = fitted(X, times + 1.7e9, time_input=True, generations=0)
    assert ode.text(10) == "dx0/dt = 3*sin(6*(t - 1700000000)) - 0.5*x0"
    assert ode.dynamics_.r_squared > 0.99


@pytest.mark.parametrize("rows", [3, 4])
def test_a_few_exact_rows_are_enough(rows):
    assert_finds(fitted(10 * np.exp(-0.5 * np.arange(rows)), 1.0), "-0.5*x0")


def test_a_poor_fit_warns_and_names_the_state():
    X = solved(lambda _, x: [x[1], -3 * x[0], -x[2], 0], [1, 0, 1, 2])
    with pytest.warns(gp.PoorFitWarning, match="data of x0, x1\\."):
        fitted(X, template={"x0": "-x0", "x1": "-x1", "x2": "-x2", "x3": "0"})


def test_a_dict_or_an_index_of_dates_will_do():
    x, known = np.exp(-0.1 * TIMES), {"template": "-k*x", "parameters": {"k": 1}}
    assert_finds(fitted({"x": x, "t": TIMES}, "t", **known), "-0.1*x")
    assert_finds(fitted([{"x": x}, {"x": 2 * x}], **known), "-0.1*x")
    dated = pd.DataFrame({"x": x}, pd.Timestamp("2020") + pd.to_timedelta(TIMES, "D"))
    assert_finds(ode := fitted(dated, None, **known), "-0.1*x")
    assert ode.score(dated) == pytest.approx(1)


def test_states_that_are_measured_in_turn_can_be_scored(ode, table):
    apart = table.assign(prey=table["prey"][::2], fox=table["fox"][1::2])
    assert 0.99 < ode.score(apart, "t") < 1
    with pytest.raises(ValueError, match="every state is measured"):
        ode.score(table.assign(prey=table["prey"][:9], fox=table["fox"][9:]), "t")


def test_equations_share_a_parameter_and_search_for_the_rest():
    X = solved(lambda _, x: [-0.8 * x[0], 0.8 * x[0] - 0.3 * x[1] ** 2], [3, 0.1])
    template = {"x0": "-k*x0", "x1": "k*x0 - f(x1)"}
    ode = fitted(X, template=template, parameters={"k": 1.0}, generations=30)
    assert_finds(ode, "-0.8*x0", "0.8*x0 - 0.3*x1**2")
    assert ode.parameters_.index.tolist() == ["k"]


def test_units_rule_out_terms_and_label_constants():
    X = pd.DataFrame(solved(lambda _, x: [x[1], -3 * x[0]], [1, 0]), columns=["x", "v"])
    units = {"units": {"x": "m", "v": "m/s"}, "time_unit": "s"}
    assert fitted(X, **units).constants_["unit"].tolist() == ["1/s**2"]
    with pytest.warns(gp.PoorFitWarning):
        strict = fitted(X, **units, dimensionless_constants=True)
    assert strict.programs_["v"](2.0, 1.0) / strict.programs_["v"](1.0, 1.0) == pytest.approx(0.5)


def test_a_function_of_ones_own_is_found_and_handed_back(tmp_path):
    def switch(x):
        return x**4 / (1 + x**4)

    ode = fitted(solved(lambda _, x: 2 * switch(x) - 0.5 * x, [0.8]), functions=["+", "*", switch])
    assert ode.predict([[9.0]])[0] == pytest.approx(2 * switch(9) - 4.5)
    gp.save(ode, tmp_path / "ode.json")
    with pytest.raises(ValueError, match="your own function 'switch'"):
        gp.load(tmp_path / "ode.json")
    loaded = gp.load(tmp_path / "ode.json", [switch])
    assert (loaded.simulate([2], TIMES) == ode.simulate([2], TIMES)).all()


def test_dates_count_in_days():
    dates = pd.date_range("2020-03-01", periods=30, freq="2D")
    ode = fitted(np.exp(0.2 * np.arange(30)), dates)
    assert_finds(ode, "0.1*x0")
    assert ode.simulate([1], dates[[0, 5]])[1] == pytest.approx([math.e])


def test_an_explosion_ends_in_nan_with_a_warning():
    ode = fitted(1 / (11 - TIMES), template="x0*x0")
    with pytest.warns(RuntimeWarning, match="after t = 0.9"):
        path = ode.simulate([1], [0, 0.9, 1.1, 2])
    assert path.ravel() == pytest.approx([1, 10, math.nan, math.nan], nan_ok=True)


def test_the_exports_are_what_runs(ode, table):
    exec(ode.python(), module := {})
    assert ode.simulate({"fox": 2, "prey": 5}, TIMES) == pytest.approx(
        solved(module["rates"], [5, 2]), rel=1e-7
    )
    rates = sympy.lambdify(["prey", "fox"], [sympy.sympify(str(e)) for e in ode.sympy().values()])
    assert ode.predict(table) == pytest.approx(np.transpose(rates(table["prey"], table["fox"])))
    assert ode.latex(errors=True).count(r"\pm") == 4
    assert r"\frac{d\,\text{prey}}{d\,t} &= " in ode.latex()
    assert pickle.loads(pickle.dumps(ode)).text() == ode.text()


def test_a_saved_model_is_whole_and_a_damaged_one_is_refused(ode, tmp_path):
    gp.save(ode, path := tmp_path / "ode.json")
    loaded = gp.load(path)
    assert loaded.get_params() == ode.get_params()
    assert loaded.constants_.equals(ode.constants_)
    assert (loaded.simulate([1, 1], TIMES) == ode.simulate([1, 1], TIMES)).all()
    document = json.loads(path.read_text())
    document["content"]["formulas"] *= 2
    document["checksum"] = checksum({key: document[key] for key in ("kind", "content", "sets")})
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged: `variables`"):
        gp.load(path)


def test_the_figures_show_the_data_and_the_simulation(ode, table):
    figures = gp.figures(ode)
    assert list(figures) == ["path of prey", "path of fox", "phase portrait of prey and fox"]
    dots, line = figures["path of fox"].axes[0].lines
    assert (dots.get_ydata() == table["fox"]).all()
    assert line.get_ydata() == pytest.approx(ode.simulate(ode.starts_[0], line.get_xdata())[:, 1])


def test_the_command_fits_reports_predicts_and_exports(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runs = [
        pd.DataFrame({"run": f"r{a}", "h": TIMES, "<b>": a * np.exp(-TIMES / 2)}) for a in (1, 3)
    ]
    pd.concat(runs).to_csv("runs.csv", index=False)
    fit = "fit runs.csv --dynamics h --generations 2 --jobs 1"
    assert main(f"{fit} --groups run --json --save m.json --report r.html".split()) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["equations"], len(facts["starts"])) == ({"<b>": "-0.5*`<b>`"}, 2)
    page = Path("r.html").read_text("utf-8")
    assert "<h1>Differential equations from " in page
    assert "<mi>&lt;b&gt;</mi>" in page and "<b>" not in page.partition("<script>")[0]
    assert "<mi>&lt;b&gt;</mi>" in gp.load("m.json")._repr_html_()
    for line, status, text in [
        ("predict m.json runs.csv", 0, "rate of <b>\n-0.5\n"),
        ("export m.json --to python", 0, "def rates(t, x):"),
        ("export m.json --to c", 2, "--to python or latex"),
        (fit, 2, "row 82, column 'h': the time runs backwards from 10.0 to 0.0"),
        (f"{fit} --held-out 0", 2, "--held-out does not go with --dynamics"),
        ("fit runs.csv --target h --time-input", 2, "--time-input needs --dynamics"),
    ]:
        assert main(line.split()) == status
        assert text in "".join(capsys.readouterr())


def test_runs_on_different_dates_in_the_command_and_its_charts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    seconds, inflow = np.arange(20), np.sin(np.arange(20) / 4)
    level = solved(lambda t, x: np.sin(t / 4) - 0.1 * x, [1.0], seconds).ravel()
    runs = pd.concat(
        pd.DataFrame({"run": run, "h=;": level, "q": inflow}).assign(
            at=pd.Timestamp(day) + pd.to_timedelta(seconds, "s")
        )
        for run, day in (("a", "2024-03-01"), ("b", "2024-03-09"))
    )
    runs.to_csv("runs.csv", index=False)
    runs[::-1].to_csv("back.csv", index=False)
    options = ["--template", "`h=;` = q - k*m*`h=;`", "--parameter=k=1", "--parameter=m=1"]
    options += ["--dynamics=at", "--driven-by=q"]
    for line, status, ending in [
        ("runs.csv --groups run --save m.json", 0, "keep a parameter in its range."),
        ("back.csv --groups run", 2, "; sort the rows by time"),
        ("back.csv", 2, "name the column of trajectories with --groups"),
    ]:
        assert main(["fit", *line.split(), *options]) == status
        assert any(e.endswith(ending) for e in "".join(capsys.readouterr()).splitlines())
    main(["fit", "runs.csv", *options])
    assert "'run': it is no state. If it tells trajectories apart" in capsys.readouterr().out
    ode = gp.load("m.json")
    assert "counts seconds since 2024-03-01." in ode.python()
    [axes] = gp.figures(ode)["input q"].axes
    assert axes.get_xlabel() == "at since each start (seconds)"
    assert axes.lines[1].get_xydata() == pytest.approx(np.column_stack((seconds, inflow)))


X = np.column_stack([np.arange(4.0), np.ones(4)])
T = [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        ((X, [0, 1, 1, 2]), {}, "t must rise, but repeats 1 in row 2"),
        (([X, X], [T, [0, 2, 1, 3]]), {}, "t of trajectory 1 must rise, but runs backwards from 2"),
        ((X, [0, 1, np.nan, 3]), {}, "t has NaN in row 2"),
        ((X, [0, 1]), {}, "a time for each of 4 rows"),
        ((X, -1), {}, "a step above 0, not -1"),
        ((X, "time"), {}, "t names 'time', which is no column"),
        ((X * [1, np.nan], T), {}, "the state 'x1' is never measured"),
        ((X * [1, np.inf], T), {}, "X has inf for 'x1' in row 0"),
        (([X, X[:, :1]], T), {}, "X of trajectory 1 must have the columns x0, x1"),
        (([X, X], [T]), {}, "t must be a list of 2"),
        ((X, T, [1, 2]), {}, "u must have a row for each of 4 times"),
        ((X, T, [1, 2, np.nan, 3]), {}, "the input 'u0' has NaN in row 2"),
        ((X, T), {"template": {"x2": "1"}}, "template names 'x2', which is no state"),
        ((X, T), {"template": "x0"}, "template must be a dict"),
        ((X, T), {"template": {"x0": "k*x0"}}, "'x0'.*'k' is neither"),
        ((X, T), {"template": {"x0": "t"}}, "needs time_input=True"),
        ((X, T), {"parameters": {"k": 1}}, "parameters has 'k'"),
        ((X, T), {"units": {"x0": "m"}}, "units needs time_unit"),
        ((X, T), {"units": {"x0": "m"}, "time_unit": "kg"}, "time_unit must be a time"),
        (
            (X, T),
            {"template": {"x1": "x0 + x1"}, "units": {"x0": "m"}, "time_unit": "s"},
            r"rate of 'x1'.*units do not match in 'x0 \+ x1'",
        ),
        ((X - 1, T), {"template": {"x1": "2*log(x0)"}}, r"'x1' has log\(x0\), .* at x0 = -1"),
        ((X, T), {"parameters": {"k": gp.Parameter(1, per_group=True)}}, "share their parameters"),
        ((X, None), {}, "t must give the times"),
        ((X.T, T), {}, "transpose it"),
        (({"x": T, "s": list("aabb")}, T), {}, "X has no numbers in its column 's'"),
        ((X, T), {"interpolation": "hold"}, "interpolation must be"),
        ((X, T), {"max_time": 0}, "max_time must be"),
    ],
)
def test_bad_input_is_refused_by_name(data, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted(*data, **arguments)
