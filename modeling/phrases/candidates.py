"""The words that may fill a slot, searched by cosine."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from modeling.composition.examples import unit_rows, word_vectors
from modeling.spaces.store import VectorSpace

BLOCK = 500


class Found(NamedTuple):
    """For each vector: the nearest word and its cosine, and the wanted word's rank (NaN without one)."""

    words: list[str]
    cosines: np.ndarray
    ranks: np.ndarray


class Candidates:
    def __init__(self, space: VectorSpace, words: Iterable[str]) -> None:
        self.space, self.words = space, sorted(set(words))
        self.index = {word: place for place, word in enumerate(self.words)}
        self.vectors = word_vectors(space, self.words).astype(np.float32)

    def __len__(self) -> int:
        return len(self.words)

    def search(
        self, vectors: np.ndarray, skip: Sequence[Collection[str]] = (), wanted: Sequence[str] = ()
    ) -> Found:
        """`skip` has the words that each vector may not get. A `wanted` word need not be a candidate."""
        found = Found([], np.empty(len(vectors)), np.full(len(vectors), np.nan))
        queries = unit_rows(vectors).astype(np.float32)
        for start in range(0, len(queries), BLOCK):
            for at, cosines in enumerate(queries[start : start + BLOCK] @ self.vectors.T, start):
                if skip:
                    cosines[[self.index[word] for word in skip[at] if word in self.index]] = -np.inf
                found.words.append(self.words[best := cosines.argmax()])
                found.cosines[at] = cosines[best]
                if wanted and (word := wanted[at]):
                    if word in self.index:
                        cosines[self.index[word]] = -np.inf
                    own = word_vectors(self.space, [word])[0] @ queries[at]
                    found.ranks[at] = 1 + np.count_nonzero(cosines >= own)
        return found
