"""Many derivations as one list of steps, each taken once and in batches."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from modeling.composition.examples import word_vectors
from modeling.grammar.categories import EMPTY, SUMMED, UNPARSED
from modeling.grammar.tree import Node
from modeling.spaces.store import VectorSpace

K = TypeVar("K", bound=Hashable)


class Join(NamedTuple):
    """A step. `functor` and `argument` are the labels of the two sides' heads.

    `bare` says that the functor is that one word. `categories` are the children's, left then right.
    """

    construction: str
    functor: str
    argument: str
    bare: bool = True
    functor_first: bool = True
    categories: tuple[str, str] = ("", "")


class Composer(ABC):
    @abstractmethod
    def combine(self, joins: Sequence[Join], u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """A row for each join, from its functor's row in `u` and its argument's in `v`."""

    def run(self, plan: "Plan", space: VectorSpace) -> np.ndarray:
        return plan.run(space, self)

    def rewrite(self, tree: Node, labels: Mapping[str, str]) -> Node:
        return tree

    def backoff(self, join: Join) -> str:
        """What stands in for the model at this step; empty if nothing does."""
        return ""

    def examples(self, join: Join) -> int | None:
        """How many phrases the step's own function was trained on, if the model has one for each word."""
        return None


def added(join: Join) -> str:
    """The back-off for a construction that no corpus phrase teaches. A failed parse is reported apart."""
    return "" if join.construction in (*SUMMED, UNPARSED) else f"{join.construction}: no function, so added"


def grouped(keys: Iterable[K]) -> dict[K, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


class Term(NamedTuple):
    """A word or a step: its row among the plan's vectors, and the rows of every step within it."""

    row: int
    head: str
    depth: int = 0
    steps: tuple[int, ...] = ()


class Plan:
    """`labels` maps words to the space's labels. A word without one is passed over, as is an empty word."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        self.labels = labels
        self.words: dict[str, int] = {}
        self.steps: dict[int, tuple[Join, int, int]] = {}
        self._rows: dict[tuple[Join, int, int], int] = {}
        self._by_depth: dict[int, list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self.words) + len(self.steps)

    def add(self, node: Node) -> Term | None:
        if not node.children:
            label = self.labels.get(node.word)
            return Term(self.words.setdefault(label, len(self)), label) if label else None
        argument = self.add(node.children[1 - node.functor])
        functor = None if node.construction in EMPTY else self.add(node.children[node.functor])
        if functor is None or argument is None:
            return functor or argument
        # A step over both of a verb's arguments has the verb as its word.
        own = self.labels[node.word] if node.word else ""
        categories = (node.children[0].category, node.children[1].category)
        join = Join(
            node.construction,
            own or functor.head,
            argument.head,
            not functor.depth,
            not node.functor,
            categories,
        )
        step, depth = (join, functor.row, argument.row), 1 + max(functor.depth, argument.depth)
        if step not in self._rows:
            self._rows[step] = row = len(self)
            self.steps[row] = step
            self._by_depth[depth].append(row)
        head = own or (functor if node.head == node.functor else argument).head
        return Term(self._rows[step], head, depth, (*functor.steps, *argument.steps, self._rows[step]))

    @property
    def levels(self) -> list[list[int]]:
        """The steps' rows, each after those that it builds on."""
        return [rows for _, rows in sorted(self._by_depth.items())]

    def run(self, space: VectorSpace, composer: Composer) -> np.ndarray:
        """The vector of every word and step."""
        vectors = np.empty((len(self), space.manifest["dims"]))
        vectors[list(self.words.values())] = word_vectors(space, list(self.words))
        for rows in self.levels:
            joins, functors, arguments = zip(*map(self.steps.__getitem__, rows), strict=True)
            vectors[rows] = composer.combine(joins, vectors[list(functors)], vectors[list(arguments)])
        return vectors
