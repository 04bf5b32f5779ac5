import numpy as np
import pytest

import gp


def test_the_bound_is_the_textbook_formula():
    start = ["1100", "1010", "0001", "1111"]
    problem = gp.Problem(gp.Bits(4), sum, "max", defaults={"initial": start})
    log = gp.track_schema(problem, "1*1*", population=4, crossover_rate=0.6, per_gene=0.1, seed=1)
    assert log[0]["count"] == 2
    assert log[1]["bound"] == pytest.approx(2 * (3 / 2.25) * (1 - 0.6 * 2 / 3) * 0.9**2)


def test_counts_keep_above_the_bound_on_average():
    problem = gp.Problem(gp.Bits(70), sum, "max")
    logs = [gp.track_schema(problem, "*" * 62 + "1*1" + "*" * 5, seed=seed) for seed in range(20)]
    counts, bounds = np.mean([log.select("count", "bound") for log in logs], axis=0)[:, 1:]
    assert bounds.sum() < counts.sum() < 1.1 * bounds.sum()


@pytest.mark.parametrize("schema", ["1*", "1*x", 101])
def test_a_bad_schema_is_refused(schema):
    with pytest.raises(ValueError, match="3 of 0, 1 and"):
        gp.track_schema(gp.problems.onemax(3), schema)
