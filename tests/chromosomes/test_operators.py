import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
from deap import tools
from scipy.stats import chi2_contingency, ks_2samp

import gp
from gp.engine.context import Context
from gp.engine.operators import Crossover

TRIALS = 3000


def our_children(operator, genome, parents, **context):
    """The first child of each of many trials."""
    genes, context = genome.pack(parents * TRIALS), Context(genome, seed=1, **context)
    if isinstance(operator, Crossover):
        operator.cross(genes, np.arange(len(genes)).reshape(TRIALS, -1), context)
    else:
        operator.mutate(genes, np.arange(TRIALS), context)
    return genome.unpack(genes[:: len(parents)])


def deap_children(operator, parents):
    random.seed(1)
    return [operator(*map(list, parents))[0] for _ in range(TRIALS)]


BITS, DIGITS = [[0] * 5, [1] * 5], [[0, 1, 2, 3], [4, 5, 6, 7]]


@pytest.mark.parametrize(
    ("ours", "theirs", "genome", "parents"),
    [
        *[
            (ours, theirs, genome, parents)
            for genome, parents in [(gp.Bits(5), BITS), (gp.Integers(4, 0, 7), DIGITS)]
            for ours, theirs in [
                (gp.one_point(), tools.cxOnePoint),
                (gp.two_point(), tools.cxTwoPoint),
                (gp.uniform_crossover(), partial(tools.cxUniform, indpb=0.5)),
                (gp.uniform_crossover(0.3), partial(tools.cxUniform, indpb=0.3)),
            ]
        ],
        (gp.bit_flip(), partial(tools.mutFlipBit, indpb=0.2), gp.Bits(5), BITS[:1]),
        (gp.bit_flip(0.7), partial(tools.mutFlipBit, indpb=0.7), gp.Bits(5), BITS[1:]),
        (
            gp.uniform_reset(0.4),
            partial(tools.mutUniformInt, low=-1, up=1, indpb=0.4),
            gp.Integers(3, -1, 1),
            [[0, 1, -1]],
        ),
    ],
)
def test_discrete_operators_against_deap(ours, theirs, genome, parents):
    first = Counter(map(tuple, our_children(ours, genome, parents)))
    second = Counter(map(tuple, deap_children(theirs, parents)))
    table = [[counts[child] for child in first | second] for counts in (first, second)]
    assert chi2_contingency(table).pvalue > 0.001


@pytest.mark.parametrize(
    ("ours", "theirs", "bound", "parents"),
    [
        (gp.blend(0.5), partial(tools.cxBlend, alpha=0.5), 99, [[1.0], [3.0]]),
        (
            gp.simulated_binary(2),
            partial(tools.cxSimulatedBinaryBounded, eta=2, low=-99, up=99),
            99,
            [[1.0], [3.0]],
        ),
        (gp.gaussian(2, 0.5), partial(tools.mutGaussian, mu=0, sigma=2, indpb=0.5), 99, [[1.0]]),
        (gp.gaussian(), partial(tools.mutGaussian, mu=0, sigma=19.8, indpb=1), 99, [[1.0]]),
        (
            gp.polynomial(2),
            partial(tools.mutPolynomialBounded, eta=2, low=-2, up=2, indpb=1),
            2,
            [[1.0]],
        ),
    ],
)
def test_real_operators_against_deap(ours, theirs, bound, parents):
    first = np.ravel(our_children(ours, gp.Reals(1, -bound, bound), parents))
    assert ks_2samp(first, np.ravel(deap_children(theirs, parents))).pvalue > 0.001


def test_textbook_values():
    assert gp.one_point(cut=2)("010101", "001011") == ("011011", "000101")
    assert gp.two_point((1, 3))([1.5] * 4, [2.5] * 4)[0] == [1.5, 2.5, 2.5, 1.5]
    assert gp.k_point(3, (1, 2, 4))("aaaaa", "bbbbb") == ("abaab", "babba")
    assert gp.three_parent()("abcd", "axcy", "pqrs")[0] == "aqcs"
    assert gp.three_parent()([0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 0, 0])[0] == [0, 1, 0, 1]
    assert gp.invert_bits()([1, 0, 0]) == gp.bit_flip(1)([1, 0, 0]) == [0, 1, 1]
    assert gp.bit_flip(0)([1, 0, 0]) == gp.bit_flip(1e-320)([1, 0, 0]) == [1, 0, 0]
    assert gp.order_crossover((3, 7))([1, 2, 3, 4, 5, 6, 7, 8, 9], [9, 3, 7, 8, 2, 6, 5, 1, 4]) == (
        [3, 8, 2, 4, 5, 6, 7, 1, 9],
        [3, 4, 7, 8, 2, 6, 5, 9, 1],
    )


def test_cuts_across_words_agree_with_slices():
    first, second = np.random.default_rng(1).integers(2, size=(2, 192)).tolist()
    places = [0, 1, 63, 64, 65, 100, 128, 191, 192]
    for start in places:
        assert gp.one_point(start)(first, second)[0] == first[:start] + second[start:]
        for stop in [place for place in places if place >= start]:
            child = first[:start] + second[start:stop] + first[stop:]
            assert gp.two_point((start, stop))(first, second)[0] == child


def test_k_point_makes_k_cuts_anywhere():
    children = np.array(our_children(gp.k_point(5), gp.Bits(70), [[0] * 70, [1] * 70]))
    cuts = np.diff(children) != 0
    assert (cuts.sum(axis=1) == 5).all()
    assert cuts.mean(axis=0) == pytest.approx(5 / 69, abs=0.02)


def test_each_bit_flips_at_its_rate():
    flips = np.array(our_children(gp.bit_flip(0.1), gp.Bits(130), [[0] * 130]))
    assert flips.mean(axis=0) == pytest.approx(0.1, abs=0.025)
    assert flips.sum(axis=1).var() == pytest.approx(130 * 0.1 * 0.9, rel=0.1)


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        (gp.swap(), "bacd cbad dbca acbd adcb abdc"),
        (gp.inversion(), "bacd cbad dcba acbd adcb abdc"),
        (gp.insertion(), "bacd bcad bcda acbd acdb cabd abdc dabc adbc"),
    ],
)
def test_reordering_reaches_exactly_its_neighbours(operator, expected):
    children = our_children(operator, gp.Permutation("abcd"), ["abcd"])
    assert set(map("".join, children)) == set(expected.split())


def test_non_uniform_steps_shrink_to_nothing():
    early, midway, last = (
        np.ravel(our_children(gp.non_uniform(), gp.Reals(1, -1, 1), [[0.0]], progress=progress))
        for progress in (0, 0.5, 1)
    )
    assert abs(early).mean() == pytest.approx(1 / 2, rel=0.1)
    assert abs(midway).mean() == pytest.approx(1 / 33, rel=0.1)
    assert not last.any()


def test_a_small_step_still_moves_a_whole_number():
    children = our_children(gp.gaussian(0.01), gp.Integers(1, 0, 9), [[5]])
    assert set(np.ravel(children)) == {4, 6}


def test_one_of_keeps_to_its_shares():
    mixture = gp.one_of({gp.invert_bits(): 3, gp.bit_flip(0): 1})
    assert np.mean(our_children(mixture, gp.Bits(1), [[0]])) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: gp.bit_flip(2),
        lambda: gp.gaussian(-1),
        lambda: gp.k_point(0),
        lambda: gp.two_point(3),
        lambda: gp.order_crossover((1, 9))([1, 2], [2, 1]),
        lambda: gp.one_point()([0, 1], [0, 1, 1]),
        lambda: gp.gaussian()([0.5]),
        lambda: gp.one_point()([1, 2], [2, 1], genome=gp.Permutation([1, 2])),
    ],
)
def test_misuse_is_refused(attempt):
    with pytest.raises((TypeError, ValueError), match=r"must|takes|needs|works on"):
        attempt()
