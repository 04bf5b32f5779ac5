import pytest

import gp


def test_a_batch_sees_numbers_as_they_are_and_other_values_as_positions():
    first = gp.batch(lambda table: table[:, 0])
    assert gp.Problem(gp.Choices(1, [50, 7]), first, "min").evaluate([[7]]) == 7
    assert gp.Problem(gp.Choices(1, ["a", "b"]), first, "min").evaluate([["b"]]) == 1


def test_a_value_that_is_no_choice_is_refused():
    with pytest.raises(ValueError, match=r"must be in \[0, 1, 2\], not 3"):
        gp.Choices(2, 3).pack([[0, 3]])


@pytest.mark.parametrize("operator", [gp.swap(), gp.inversion(), gp.insertion()], ids=repr)
@pytest.mark.parametrize(
    ("genome", "genes"),
    [
        (gp.Choices(3, ["x", "y", "z"]), ["x", "y", "z"]),
        (gp.Integers(3, -9, 9), [-4, 0, 7]),
        (gp.Reals(3, -1, 1), [-0.5, 0.25, 1.0]),
    ],
)
def test_genes_with_the_same_bounds_can_change_places(operator, genome, genes):
    moved = operator(genes, genome=genome, seed=1)
    assert moved != genes and sorted(moved) == genes


def test_genes_with_different_bounds_cannot():
    with pytest.raises(ValueError, match="same bounds"):
        gp.evolve(gp.Problem(gp.Integers(2, 0, [1, 9]), sum, "max"), mutate=gp.swap())
