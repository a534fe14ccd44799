"""Choosing items from a product of lists, without listing the product."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import product


def _deck(size: int, rng: random.Random) -> Iterator[int]:
    while True:
        yield from rng.sample(range(size), size)


def choose(sizes: Sequence[int], count: int, seed: int) -> Iterator[tuple[int, ...]]:
    """`count` different points of the product; all of it, in order, if it is no larger.

    Each axis is dealt like a shuffled deck, so its values come about equally often. A point that
    repeats an earlier one is replaced by a uniform draw.
    """
    if math.prod(sizes) <= count:
        yield from product(*map(range, sizes))
        return
    rng, seen = random.Random(seed), set[tuple[int, ...]]()
    decks = [_deck(size, rng) for size in sizes]
    while len(seen) < count:
        point = tuple(map(next, decks))
        while point in seen:
            point = tuple(map(rng.randrange, sizes))
        seen.add(point)
        yield point


def distinct(digits: Sequence[int]) -> list[int]:
    """Different rows from digits below n, n - 1, ...: each digit counts the rows that are still free."""
    rows: list[int] = []
    for row in digits:
        for taken in sorted(rows):
            row += row >= taken
        rows.append(row)
    return rows
