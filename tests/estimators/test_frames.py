"""Arrays, the frames of pandas, polars and Arrow, and columns of time."""

import datetime
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gp

RNG = np.random.default_rng(2)
X = pd.DataFrame({"a": RNG.uniform(1, 3, 40), "b": RNG.uniform(5, 9, 40)})
X["kind"] = RNG.choice(["oak", "ash"], 40)
Y = (3 * X.a - X.b + 4 * (X.kind == "oak")).to_numpy()
NUMBERS = X[["a", "b"]].to_numpy()


def arrow_labels(frame):
    table = pa.table(frame)
    return table.set_column(
        table.column_names.index("kind"), "kind", table["kind"].dictionary_encode()
    )


FRAMES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "polars with categories": lambda frame: pl.from_pandas(frame).cast({"kind": pl.Categorical}),
    "arrow": pa.table,
    "arrow with a dictionary": arrow_labels,
    "a record batch": pa.RecordBatch.from_pandas,
    "pandas on arrow": lambda frame: arrow_labels(frame).to_pandas(types_mapper=pd.ArrowDtype),
}


def fitted(table, y, **extra):
    return gp.SymbolicRegressor(generations=8, random_state=0).fit(table, y, **extra)


def exported(model, table):
    exec(model.python(), namespace := {})
    return namespace["predict"](table)


@pytest.mark.parametrize("made", FRAMES.values(), ids=FRAMES)
def test_every_kind_of_frame_gives_one_model_and_is_read_by_name(made):
    model = fitted(made(X), Y)
    assert model.front_.equals(fitted(X, Y).front_)
    assert model.feature_names_in_.tolist() == ["a", "b", "kind"]
    shuffled = X.assign(extra=1.0)[["kind", "extra", "b", "a"]]
    for other in FRAMES.values():
        np.testing.assert_allclose(model.predict(other(shuffled)), Y)
    np.testing.assert_allclose(exported(model, made(shuffled)), Y)
    with pytest.raises(ValueError, match="missing:\n- b"):
        model.predict(made(X.drop(columns="b")))
    with pytest.raises(ValueError, match="'a' has NaN in row 3"):
        fitted(made(X.assign(a=X.a.mask(X.index == 3))), Y)


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="lazy LazyFrame"):
        fitted(pl.from_pandas(X).lazy(), Y)


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("labels", [[1, 0], ["x1", "x0"]])
def test_a_model_of_an_array_reads_a_frame_by_position(labels):
    y = NUMBERS @ [3, -1]
    model, frame = fitted(NUMBERS, y), pd.DataFrame(NUMBERS, columns=labels)
    np.testing.assert_allclose(model.predict(frame), y)
    with pytest.raises(ValueError, match="3 features"):
        model.predict(pd.concat([frame, frame.iloc[:, 0].rename(labels[0] * 2)], axis=1))


def test_a_model_of_a_frame_with_numbered_columns_follows_their_labels(tmp_path):
    frame, y = pd.DataFrame(NUMBERS), NUMBERS @ [3, -1]
    gp.save(fitted(frame, y), tmp_path / "model.json")
    model = gp.load(tmp_path / "model.json")
    for table in (frame[[1, 0]], NUMBERS):
        np.testing.assert_allclose([model.predict(table), exported(model, table)], [y, y])


@pytest.mark.parametrize("name", ["X", "y", "sigma", "sample_weight"])
def test_a_masked_value_is_refused(name):
    given = {"X": NUMBERS, "y": Y} | ({} if name in "Xy" else {name: np.ones(40)})
    given[name] = np.ma.array(given[name], mask=False)
    gp.SymbolicRegressor(generations=1).fit(**given)
    given[name][7] = np.ma.masked
    with pytest.raises(ValueError, match=f"{name} has a masked value in row 7"):
        gp.SymbolicRegressor(generations=1).fit(**given)


@pytest.mark.parametrize(
    "made",
    [
        lambda cells: cells[:, None],
        lambda cells: -cells[:, None],
        lambda cells: cells.astype(np.uint64)[:, None] * np.uint64(8),
        lambda cells: pd.DataFrame({"n": cells, "a": X.a}),
        lambda cells: pd.DataFrame({"n": cells}, dtype="Int64"),
        lambda cells: pd.DataFrame({"n": cells}, dtype=object),
    ],
)
def test_whole_numbers_that_floats_would_blur_are_refused(made):
    steps = np.arange(40)
    with pytest.raises(ValueError, match="subtract an origin"):
        fitted(made(2**60 + steps), steps)
    spread = made(2**60 + steps * 2**52)
    assert fitted(spread, steps).score(spread, steps) > 0.999


def test_a_target_that_floats_would_lose_is_refused():
    with pytest.raises(ValueError, match=r"y has whole numbers.*subtract an origin"):
        fitted(NUMBERS, 2**60 + np.arange(40))
    with pytest.raises(ValueError, match="rescale y"):
        fitted(NUMBERS, 1e-155 * Y)
    np.testing.assert_allclose(fitted(X, 1e-139 * Y).predict(X), 1e-139 * Y)


DAYS = pd.Series(pd.date_range("2024-03-20", periods=40))
TIMES = {
    "days since 2024-03-20": DAYS,
    "days since 1500-01-01": [datetime.date(1500, 1, 1) + datetime.timedelta(n) for n in range(40)],
    "hours since 2024-03-20 07:00:00": pd.date_range("2024-03-20 07:00", periods=40, freq="h"),
    "days since 2024-03-20 00:00:00+00:00": DAYS.dt.tz_localize("UTC").dt.tz_convert("Europe/Oslo"),
    "seconds": pd.to_timedelta(np.arange(40), "s").as_unit("s"),
}


@pytest.mark.parametrize("scale", TIMES)
def test_time_is_an_input_whose_unit_and_origin_the_model_keeps(scale, tmp_path):
    frame, y = pd.DataFrame({"t": TIMES[scale]}), 5 + 2.0 * np.arange(40)
    gp.save(fitted(frame, y), tmp_path / "model.json")
    model, later = gp.load(tmp_path / "model.json"), frame[30:].reset_index(drop=True)
    assert (model.time_scales_, str(model.program_)) == ({"t": scale}, "2*t + 5")
    on_arrow = pa.table(later).to_pandas(types_mapper=pd.ArrowDtype)
    for table in (later, pa.table(later), pl.from_arrow(pa.table(later)), on_arrow):
        np.testing.assert_allclose(model.predict(table), y[30:])
    np.testing.assert_allclose(exported(model, later), y[30:])
    for predict in (model.predict, partial(exported, model)):
        with pytest.raises(ValueError, match="column 't' must hold d"):
            predict(pd.DataFrame({"t": [1.0]}))
    with pytest.raises(ValueError, match="column 't' has NaN in row 1"):
        model.predict(pd.DataFrame({"t": [frame.t[0], None]}))
    gp.report(model, page := tmp_path / "page.html")
    assert f"counts {scale}." in page.read_text("utf-8")


def test_durations_count_the_same_in_any_resolution():
    waits = pd.DataFrame({"wait": TIMES["seconds"]})
    model = fitted(waits, 2.0 * np.arange(40))
    assert model.predict(waits[10:11].astype("timedelta64[ns]")) == pytest.approx([20])


def test_dates_with_and_without_a_time_zone_are_not_mixed():
    model = fitted(DAYS.to_frame("t"), np.arange(40.0))
    with pytest.raises(ValueError, match="without a time zone"):
        model.predict(DAYS.dt.tz_localize("UTC").to_frame("t"))
