import pytest

from gp.engine.parallel.threads import Pacer, run_slices


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 1000])
def test_every_item_is_done_once_and_in_order(count, threads):
    items = list(range(count))
    rounds = Pacer().rounds(items.__getitem__, count, threads)
    assert [item for outcomes in rounds for part in outcomes for item in part] == items


def test_an_exception_in_any_slice_surfaces():
    with pytest.raises(ZeroDivisionError):
        run_slices(lambda part: 1 / (part.start - 5), [slice(i, i + 1) for i in range(8)], 2)
