"""Expected values are the worked examples of Mitchell and Lapata (2010) and of Baroni's and Shan's talks."""

import math

import numpy as np
import pytest
from scipy import stats

from composes_web.stimuli import PlainStimulus, Task
from modeling import measures
from modeling.composition import mixtures
from modeling.composition.examples import unit_rows
from modeling.scorers import additive, multiplicative

MOON, DOG = np.array([10.0, 22, 43, 16, 29, 12]), np.array([0.0, 4, 2, 10, 0, 0])
PRACTICAL, DIFFICULTY = np.array([[0.0, 6, 2, 10, 4]]), np.array([[1.0, 8, 4, 4, 0]])


@pytest.mark.parametrize(
    ("measure", "forward", "reverse"),
    [("weedsprec", 1, 0.6136), ("clarkede", 1, 0.1212), ("invcl", 0.9374, 0), ("balapinc", 0.6370, 0.3538)],
)
def test_dog_entails_moon_as_published(toy, measure, forward, reverse):
    pairs = [PlainStimulus("dog", "moon"), PlainStimulus("moon", "dog")]
    scores = additive.score(pairs, Task.ENTAILMENT, toy(moon=MOON, dog=DOG), measure=measure)

    assert [score.value for score in scores] == pytest.approx([forward, reverse], abs=5e-5)


def test_divergences_and_entropy():
    p, q = np.array([4.0, 2, 1, 1]), np.array([2.0, 1, 1, 4])

    assert (measures.divergence(p, q), measures.divergence(q, p)) == pytest.approx((0.5, 0.625))
    assert measures.entropy(p) == pytest.approx(1.75 * math.log(2))
    dog, moon = DOG / DOG.sum(), MOON / MOON.sum()
    named = measures.OF_NON_NEGATIVE_PAIRS
    assert -named["skew"](MOON, DOG) == pytest.approx(stats.entropy(moon, 0.99 * dog + 0.01 * moon, base=2))
    assert -named["kl"](MOON, DOG) == pytest.approx(stats.entropy(moon, 0.99 * dog + 0.01 / 6, base=2))


def test_slqs_compares_median_entropies():
    assert measures.slqs(DOG, MOON, np.array([9.0, 1, 2, 3, 9, 9])) == pytest.approx(1 - 2 / 6)


def test_density_is_the_mean_of_the_ten_best_cosines():
    rows = unit_rows(np.random.default_rng(0).normal(size=(60, 5)))
    expected = np.sort(rows[:3] @ rows[3:].T)[:, -10:].mean(axis=1)

    assert measures.density(rows[:3], rows[3:].astype(np.float32)) == pytest.approx(expected, abs=1e-6)


def test_mixtures_give_the_published_vectors():
    assert mixtures.dilate(PRACTICAL, DIFFICULTY, 2)[0] == pytest.approx([156, 1824, 816, 1584, 384])
    assert mixtures.convolve(PRACTICAL, DIFFICULTY)[0] == pytest.approx([80, 62, 66, 50, 116])
    assert mixtures.weighted_add(PRACTICAL, DIFFICULTY, 0.4, 0.6)[0] == pytest.approx(
        [0.6, 7.2, 3.2, 6.4, 1.6]
    )


def test_products_match_their_definitions(toy):
    space = toy(practical=PRACTICAL[0], difficulty=DIFFICULTY[0], product=(0, 48, 8, 40, 0))
    [product] = multiplicative.score(
        [PlainStimulus("practical difficulty", "product")], Task.SIMILARITY, space
    )
    pair = PlainStimulus("practical difficulty", "difficulty product")
    outers = np.outer(PRACTICAL, DIFFICULTY).ravel(), np.outer(DIFFICULTY, [0, 48, 8, 40, 0]).ravel()

    assert product.value == pytest.approx(1)
    assert multiplicative.tensor_product([pair], Task.SIMILARITY, space)[0].value == pytest.approx(
        measures.cosine(*outers)
    )


def test_two_negative_values_do_not_multiply_into_a_positive_feature(toy):
    space = toy(black=(-1, 0.0), cat=(-1, 0.1), white=(1, 0.0))
    [score] = multiplicative.score([PlainStimulus("black cat", "white")], Task.SIMILARITY, space)

    assert score.value == 0
