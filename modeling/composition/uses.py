"""Which nouns a corpus has in each word's slots, however rarely."""

from functools import cache, lru_cache

import numpy as np
from scipy import sparse

from composes_web.errors import UserError
from modeling.composition.examples import PLACES
from modeling.spaces.phrases import KINDS, NAMES, TRIPLE
from modeling.spaces.store import VectorSpace
from modeling.spaces.tally import largest


class Uses:
    """Words are the space's row numbers."""

    def __init__(self, space: VectorSpace) -> None:
        if not space.has("uses"):
            raise UserError(
                "This model counts a corpus's phrases. Build a space from a corpus, with phrases."
            )
        self.space = space
        self._of_kind, self.nouns = cache(self._tabulate), cache(self._count_nouns)

    def _tabulate(self, kind: str) -> sparse.csr_array:
        """Functors by arguments. A triple's argument is subject * words + object."""
        stored, base, row = self.space.part("uses"), len(self.space.words), NAMES.index(kind)
        cells = slice(*stored.indptr[row : row + 2])
        digits = np.array([stored.indices[cells] // base**place % base for place in range(KINDS[kind][0])])
        known = (self.space.norms[digits] > 0).all(axis=0)
        functor, *arguments = digits[:, known][list(PLACES.get(kind, (0, 1)))]
        shape = (base,) * len(arguments)
        places = (functor, np.ravel_multi_index(arguments, shape))
        return sparse.csr_array((stored.data[cells][known].astype(float), places), (base, base ** len(shape)))

    def _count_nouns(self, kind: str) -> np.ndarray:
        """How often each noun fills this kind of slot, for any word."""
        return self._of_kind(kind).sum(axis=0)

    def fillers(self, kind: str, functor: str) -> tuple[np.ndarray, np.ndarray]:
        """The arguments that the word is seen with, and how often."""
        table, row = self._of_kind(kind), self.space.index.get(functor)
        cells = slice(0) if row is None else slice(*table.indptr[row : row + 2])
        return table.indices[cells], table.data[cells]

    def typical(self, kind: str, functor: str, most: int) -> np.ndarray:
        """The fillers with the highest positive LMI, best first."""
        nouns, counts = self.fillers(kind, functor)
        totals = self.nouns(kind)
        return nouns[largest(counts * np.log(counts * totals.sum() / (counts.sum() * totals[nouns])), most)]

    def commonest(self, slots: tuple[str, ...], verb: str, most: int) -> tuple[list[np.ndarray], np.ndarray]:
        """The nouns of each slot in the verb's commonest uses with all of `slots`, and those uses' counts."""
        found, counts = self.fillers(TRIPLE if len(slots) > 1 else slots[0], verb)
        best = largest(counts, most)
        return list(np.unravel_index(found[best], (len(self.space.words),) * len(slots))), counts[best]


@lru_cache(maxsize=1)
def uses_of(space: VectorSpace) -> Uses:
    return Uses(space)
