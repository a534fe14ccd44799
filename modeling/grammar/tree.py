"""A derivation as a plain binary tree."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Node:
    """A word, or two `children` joined by a `construction`, with its type in the categorial grammar.

    `functor` is the child that acts on the other, and `head` the one that the phrase is about: in
    "red car" they are 0 and 1. A construction that a corpus can show has that kind of phrase's name.
    """

    category: str
    word: str = ""
    children: tuple["Node", ...] = ()
    construction: str = ""
    functor: int = 0
    head: int = 0

    def leaves(self) -> Iterator["Node"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    @property
    def head_leaf(self) -> "Node":
        return self.children[self.head].head_leaf if self.children else self

    @property
    def text(self) -> str:
        return " ".join(leaf.word for leaf in self.leaves())

    def __str__(self) -> str:
        return f"({self.children[0]} {self.children[1]})" if self.children else self.word
