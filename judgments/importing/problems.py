"""Saying which rows of a table are at fault."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TypeVar

from composes_web.errors import UserError

MOST_SHOWN = 8

K = TypeVar("K", bound=Hashable)


def first_places(keys: Iterable[K]) -> dict[K, int]:
    """Where each distinct key first stands, in that order."""
    first: dict[K, int] = {}
    for place, key in enumerate(keys):
        first.setdefault(key, place)
    return first


def refuse(problems: list[str]) -> None:
    """Report the first few problems together, so that one round of corrections is mostly enough."""
    if problems:
        left = len(problems) - MOST_SHOWN
        more = [f"And {left:,} more. Nothing was imported."] if left > 0 else []
        raise UserError("\n".join(problems[:MOST_SHOWN] + more))


def refuse_cells(
    cells: Sequence[str], lines: Sequence[int], wrong: Collection[str], problem: Callable[[str], str]
) -> None:
    """Report each of the `wrong` cells at its first row."""
    if wrong:
        first = first_places(cells)
        refuse([f"Row {lines[first[cell]]}: {problem(cell[:60])}" for cell in wrong])


def rows_named(lines: list[int]) -> str:
    lines = list(dict.fromkeys(lines))
    shown = ", ".join(map(str, lines[:5]))
    return f"row {shown}" if len(lines) == 1 else f"rows {shown}{', …' if len(lines) > 5 else ''}"
