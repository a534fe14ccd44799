"""Learning each affix from the unit vectors of stems (n, d) and of their derivatives (n, d)."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from modeling.composition.examples import unit_rows, word_vectors
from modeling.composition.regression import Linear, ridge
from modeling.measures import TINY, cosine
from modeling.morphology.pairs import Pair, in_lexicon, observed
from modeling.spaces.store import VectorSpace, dense

FEWEST_PAIRS = 5
MOST_WORDS = 100_000  # Of a space, wherever all of its words would be read.
Method = Callable[[str, np.ndarray], np.ndarray]


def learnable(pairs: Sequence[Pair]) -> list[Pair]:
    sizes = Counter(pair.affix for pair in pairs)
    return [pair for pair in pairs if sizes[pair.affix] >= FEWEST_PAIRS]


class Affixes:
    """Each affix of `pairs` has at least two. Its own vector is the mean of its derivatives.

    Typicality needs no derivative's vector, so it can draw on more pairs: those that are `attested`.
    """

    def __init__(self, space: VectorSpace, pairs: Sequence[Pair], attested: Sequence[Pair] = ()) -> None:
        self.space = space
        self.x = word_vectors(space, [pair.stem for pair in pairs])
        self.y = word_vectors(space, [pair.derivative for pair in pairs])
        self.rows: dict[str, list[int]] = {}
        for row, pair in enumerate(pairs):
            self.rows.setdefault(pair.affix, []).append(row)
        self.means = {affix: self.y[rows].mean(axis=0) for affix, rows in self.rows.items()}
        self._own: dict[str, Linear] = {}
        self._stems = {a: [pair.stem for pair in attested or pairs if pair.affix == a] for a in self.rows}
        self._stem_vectors: dict[str, np.ndarray] = {}

    def _each(self, method: Method) -> np.ndarray:
        found = np.empty_like(self.y)
        for affix, rows in self.rows.items():
            found[rows] = method(affix, self.x[rows])
        return found

    def bare_stem(self, affix: str, stems: np.ndarray) -> np.ndarray:
        return stems

    def addition(self, affix: str, stems: np.ndarray) -> np.ndarray:
        return stems + unit_rows(self.means[affix][None])

    @cached_property
    def _weights(self) -> np.ndarray:
        """A derivative is left out of its affix's mean here, as a new one will be."""

        def others(affix: str, stems: np.ndarray) -> np.ndarray:
            return (len(stems) * self.means[affix] - self.y[self.rows[affix]]) / (len(stems) - 1)

        terms = np.stack([self.x.ravel(), self._each(others).ravel()])
        return np.linalg.lstsq(terms @ terms.T, terms @ self.y.ravel())[0]

    def weighted_addition(self, affix: str, stems: np.ndarray) -> np.ndarray:
        return self._weights[0] * stems + self._weights[1] * self.means[affix]

    def separate_function(self, affix: str, stems: np.ndarray) -> np.ndarray:
        """The lexical function of Lazaridou et al. (2013): one ridge regression, shrunk towards zero."""
        return ridge(self.x[self.rows[affix]], self.y[self.rows[affix]])(stems)

    @cached_property
    def _shared(self) -> Linear:
        return ridge(self.x, self.y - self._each(self.weighted_addition))

    def function(self, affix: str, stems: np.ndarray) -> np.ndarray:
        """Weighted addition, corrected by a matrix that all affixes share and then by the affix's own."""

        def common(rows: np.ndarray) -> np.ndarray:
            return self.weighted_addition(affix, rows) + self._shared(rows)

        if affix not in self._own:
            x, y = self.x[self.rows[affix]], self.y[self.rows[affix]]
            self._own[affix] = ridge(x, y - common(x))
        return common(stems) + self._own[affix](stems)

    @cached_property
    def _centre(self) -> np.ndarray:
        """The mean stem; where one affix has most of the stems, the mean word."""
        stems = [stem for each in self._stems.values() for stem in each]
        if 2 * max(map(len, self._stems.values())) <= len(stems):
            return word_vectors(self.space, stems).mean(axis=0)
        return unit_rows(dense(self.space.vectors[:MOST_WORDS])).mean(axis=0)

    def typicality(self, affix: str, stem: np.ndarray) -> float:
        """The cosine between a stem and the mean of the affix's other stems, both seen from the centre."""
        if affix not in self._stem_vectors:
            self._stem_vectors[affix] = word_vectors(self.space, self._stems[affix])
        stems = self._stem_vectors[affix]
        others = (stems @ stem < 1 - TINY).astype(np.float64)
        return cosine(stem - self._centre, others @ stems - others.sum() * self._centre)


@lru_cache(maxsize=1)
def own_affixes(space: VectorSpace) -> Affixes:
    attested = in_lexicon(space)
    return Affixes(space, learnable(observed(space, attested)), attested)
