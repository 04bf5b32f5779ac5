import operator
import pkgutil

import numpy as np
import pytest

from benchmarks import ablation
from benchmarks.law_sets import LONG_LAWS, published_laws


def test_every_long_law_is_finite_over_its_ranges():
    for name, law in published_laws(LONG_LAWS).items():
        X, _ = law.rows(50, np.random.default_rng(0))
        assert np.array_equal(X, law.draw(1000, np.random.default_rng(0))[:50]), name


@pytest.mark.parametrize("idea", list(ablation.IDEAS)[1:])
def test_leaving_an_idea_out_changes_the_search_and_is_undone(idea, monkeypatch):
    def state(*_):
        return [pkgutil.resolve_name(f"gp.formulas.{name}") for name in ablation.IDEAS[idea]]

    monkeypatch.setattr(ablation, "measure", state)
    before, during = state(), ablation.measure_without(idea)
    assert all(map(operator.is_not, before, during))
    assert all(map(operator.is_, before, state()))
