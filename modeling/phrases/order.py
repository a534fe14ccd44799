"""Adjective order from recursive composition (Vecchi, Zamparelli and Baroni 2013).

A stack is (outer adjective, inner adjective, noun), and means OUTER(INNER(noun)).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from composes_web.errors import UserError
from modeling.composition.examples import unit_rows, word_vectors
from modeling.composition.mixtures import dots
from modeling.composition.uses import uses_of
from modeling.phrases.composing import Composing, Words
from modeling.spaces.phrases import STACK
from modeling.spaces.store import VectorSpace
from modeling.trained import trained

PARTS = ("outer adjective", "inner adjective", "noun", "outer adjective + noun", "inner adjective + noun")
FEWEST_USES, FEWEST_STACKS, MOST_STACKS = 3, 10, 10_000


class TooFewStacksError(UserError):
    pass


class Attested(NamedTuple):
    """Stacks in the order that the corpus prefers. A flexible one occurs in the other order too."""

    stacks: list[Words]
    flexible: np.ndarray


def swapped(stack: Words) -> Words:
    return stack[1], stack[0], stack[2]


def attested(space: VectorSpace) -> Attested:
    rows, counts = uses_of(space).phrases(STACK)
    seen = {tuple(space.words[row] for row in stack): n for stack, n in zip(rows.T, counts, strict=True)}
    totals = {
        stack: count + other
        for stack, count in seen.items()
        if (count, stack) > (other := seen.get(swapped(stack), 0), swapped(stack))
        and count + other >= FEWEST_USES
    }
    stacks = sorted(totals, key=lambda stack: (-totals[stack], stack))[:MOST_STACKS]
    flexible = np.array([swapped(stack) in seen for stack in stacks], bool)
    if (rigid := np.count_nonzero(~flexible)) < FEWEST_STACKS:
        raise TooFewStacksError(
            f"Adjective order is learned from at least {FEWEST_STACKS} phrases like “big red car”, each seen "
            f"{FEWEST_USES} times in one order. This space has {rigid}: build one from more text."
        )
    return Attested(stacks, flexible)


def cosines(composing: Composing, stacks: Sequence[Words]) -> np.ndarray:
    """Each stack's cosine to its PARTS, as given and swapped: shape (2, stacks, parts)."""
    outer, inner, nouns = zip(*stacks, *map(swapped, stacks), strict=True)
    inside = unit_rows(composing.modify(inner, nouns))
    whole = unit_rows(composing.modify(outer, nouns, right=inside))
    words = (word_vectors(composing.space, each) for each in (outer, inner, nouns))
    parts = [*words, np.roll(inside, len(stacks), axis=0), inside]
    return np.hstack([dots(whole, part) for part in parts]).reshape(2, len(stacks), -1)


def attested_cosines(composing: Composing) -> np.ndarray:
    def measure() -> dict[str, np.ndarray]:
        return {"cosines": cosines(composing, attested(composing.space).stacks)}

    return trained(composing.cache, {"adjective-order": composing.composition}, measure)["cosines"]


def fit(features: np.ndarray) -> np.ndarray:
    """Weights w, from stacks in their right order: w.(given - swapped) is the log odds that given is right.

    Each example is shown in both orders and there is no intercept, so swapping a stack negates its odds.
    """
    gaps = features[0] - features[1]
    scale = np.sqrt((gaps**2).mean(axis=0)).clip(min=1e-9)
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    return model.fit(np.vstack([gaps, -gaps]) / scale, np.repeat([1, 0], len(gaps))).coef_[0] / scale


def log_odds(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (features[0] - features[1]) @ weights


def learned_weights(composing: Composing) -> np.ndarray:
    return fit(attested_cosines(composing)[:, ~attested(composing.space).flexible])
