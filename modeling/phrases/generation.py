"""Decomposition: from one vector to the words of a phrase (Dinu and Baroni 2014)."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from composes_web.errors import UserError
from modeling.composition.examples import Observed, unit_rows, word_vectors
from modeling.composition.regression import Linear, ridge
from modeling.phrases.candidates import Candidates, Found
from modeling.phrases.composing import ATTRIBUTIVE, Words
from modeling.spaces.phrases import LINKED

MARKED = "preposition-noun"
WITH_NOUNS = (ATTRIBUTIVE, "determiner-noun", "determiner-plural")
FEWEST_PHRASES, MOST_PHRASES = 10, 50_000


@dataclass(frozen=True)
class Split:
    """[u; v] = D p, by ridge regression on unit rows."""

    linear: Linear

    @classmethod
    def fit(cls, wholes: np.ndarray, u: np.ndarray, v: np.ndarray) -> "Split":
        return cls(ridge(unit_rows(wholes), np.hstack([u, v])))

    def __call__(self, wholes: np.ndarray) -> list[np.ndarray]:
        return np.hsplit(self.linear(unit_rows(wholes)), 2)


def slot(phrases: Sequence[Words], place: int) -> list[str]:
    """Each phrase's word in one place, and none for a phrase that is missing."""
    return [phrase[place] if phrase else "" for phrase in phrases]


class Generator:
    """Learns from a space's observed phrases, less the rows that are `held_out`."""

    def __init__(self, source: Observed, held_out: Collection[int] = ()) -> None:
        self.source, self.space, self.held_out = source, source.space, frozenset(held_out)

    def _phrases(self, *kinds: str) -> list[Words]:
        return [self.source.phrases[row] for kind in kinds for row in self.source.rows.get(kind, ())]

    def _training(self, kind: str) -> list[int]:
        rows = self.source.rows.get(kind, [])
        if len(rows) < FEWEST_PHRASES:
            raise UserError(
                f"Decomposition is learned from at least {FEWEST_PHRASES} {kind} phrases, and this space has "
                f"{len(rows)}. Build one from more text, or with a lower minimum phrase count."
            )
        return [row for row in rows if row not in self.held_out][:MOST_PHRASES]

    @cached_property
    def adjectives(self) -> Candidates:
        return Candidates(self.space, slot(self._phrases(ATTRIBUTIVE), 0))

    @cached_property
    def nouns(self) -> Candidates:
        linked = self._phrases(LINKED)
        return Candidates(self.space, slot(self._phrases(*WITH_NOUNS), 1) + slot(linked, 0) + slot(linked, 2))

    @cached_property
    def prepositions(self) -> Candidates:
        return Candidates(self.space, slot(self._phrases(LINKED), 1))

    @cached_property
    def usual_preposition(self) -> str:
        return Counter(self.source.phrases[row][1] for row in self._training(LINKED)).most_common(1)[0][0]

    def _of_pairs(self, kind: str) -> Split:
        examples = self.source.at(self._training(kind))
        return Split.fit(examples.observed, examples.u, examples.v)

    def _of_linked(self) -> Split:
        """Into the head noun and the observed vector of its prepositional phrase."""
        marked = {self.source.phrases[row]: row for row in self.source.rows[MARKED]}
        linked = self.source.at([r for r in self._training(LINKED) if self.source.phrases[r][1:] in marked])
        modifiers = self.source.at([marked[phrase[1:]] for phrase in linked.phrases])
        return Split.fit(linked.observed, linked.u, modifiers.observed)

    def decompose(self, kind: str, wholes: np.ndarray) -> list[np.ndarray]:
        """A vector for each word of an adjective-noun or a noun-preposition-noun phrase."""
        if kind == ATTRIBUTIVE:
            return self._of_pairs(kind)(wholes)
        heads, modifiers = self._of_linked()(wholes)
        return [heads, *self._of_pairs(MARKED)(modifiers)]

    def undecomposed(self, kind: str, heads: np.ndarray, modifiers: np.ndarray) -> list[np.ndarray]:
        """The baseline: words are sought near the given vectors, and the preposition is the commonest."""
        if kind == ATTRIBUTIVE:
            return [modifiers, heads]
        return [heads, word_vectors(self.space, [self.usual_preposition] * len(heads)), modifiers]

    def words(
        self, parts: list[np.ndarray], skip: Sequence[Collection[str]] = (), wanted: Sequence[Words] = ()
    ) -> list[Found]:
        """The nearest word of the right class to each part. No phrase repeats a word."""
        classes = [self.nouns, self.prepositions] if len(parts) > 2 else [self.adjectives]
        taken = [set(words) for words in skip or [()] * len(parts[0])]
        found = []
        for place, (candidates, vectors) in enumerate(zip([*classes, self.nouns], parts, strict=True)):
            found.append(candidates.search(vectors, taken, slot(wanted, place)))
            taken = [words | {word} for words, word in zip(taken, found[-1].words, strict=True)]
        return found
