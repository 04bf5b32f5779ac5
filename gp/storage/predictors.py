"""As much of a saved model as predicting takes. It opens without importing scikit-learn."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.files import FilePath
from gp.formulas.times import TimeScale
from gp.storage.files import opened
from gp.storage.values import checked
from gp.trees import Program


class Predictor(NamedTuple):
    labels: Mapping[str, tuple[str, ...]]
    """Of each column; none for a column of numbers."""
    sources: list[tuple[str, int | None]]
    """For each input of the formulas, its column and, for an indicator, its label's place."""
    formulas: list[Program]
    """One, or one for each of three or more classes."""
    classes: NDArray[Any]
    """Empty for a regression."""
    base_rates: list[float]
    times: Mapping[str, TimeScale]
    """Of each column of dates or durations."""
    units: Mapping[str, str]
    """Of each column; empty if its table stated none."""


def load_predictor(path: FilePath) -> Predictor:
    with opened(path) as (kind, content):
        if kind in ("regressor", "classifier"):
            return _predictor(content)
    raise ValueError(f"{os.fspath(path)} holds nothing that predicts; save a model with fit --save")


def columns_in(
    content: Mapping[str, Any],
) -> list[tuple[str, tuple[str, ...], TimeScale | None, str]]:
    """Each column's name, labels, time scale and unit."""
    return [
        (
            checked(each["name"], str),
            tuple(checked(label, str) for label in each["labels"]),
            each["time"] and TimeScale.read(**each["time"]),
            checked(each["unit"], str),
        )
        for each in content["columns"]
    ]


def _predictor(content: Mapping[str, Any]) -> Predictor:
    columns = columns_in(content)
    labels = {name: labels for name, labels, *_ in columns}
    times = {name: time for name, _, time, _ in columns if time}
    units = {name: unit for name, *_, unit in columns}
    sources = [(name, place) for name in labels for place in range(len(labels[name])) or [None]]
    formulas = [
        checked(search["front"][row]["formula"], Program)
        for search, row in zip(content["searches"], content["selected"], strict=True)
    ]
    classes, rates = checked(content["classes"], np.ndarray), [*map(float, content["base_rates"])]
    searches = len(classes) if len(classes) > 2 else 1
    if (len(formulas), len(rates)) != (searches, searches * bool(len(classes))) or {
        len(each.vocabulary.inputs) for each in formulas
    } != {len(sources)}:
        raise ValueError("its columns or classes do not go with its formulas")
    return Predictor(labels, sources, formulas, classes, rates, times, units)
