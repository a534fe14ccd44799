from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    """Like `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch
