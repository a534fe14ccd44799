"""Numbers as people write them: 4.5, 4,5, 1,234.5, 1 234,5, −3, 1e-3."""

import math
import re
import unicodedata
from collections.abc import Collection

_MISSING = frozenset({"", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "undefined"})
_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d+)?"),
}


def is_missing(cell: str) -> bool:
    """Whether a cell in a column of numbers says that it has none."""
    return cell.lower() in _MISSING


def parse_number(cell: str, point: str = ".") -> float | None:
    """The finite number in a cell whose decimal mark is `point`, or None."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if point == "." and _PLAIN.fullmatch(cell):
        pass
    elif _GROUPED[point].fullmatch(cell):
        cell = re.sub(rf"[^\d+\-{point}]", "", cell).replace(",", ".")
    elif point == "," and "." not in cell and _PLAIN.fullmatch(cell.replace(",", ".")):
        cell = cell.replace(",", ".")
    else:
        return None
    number = float(cell)
    return number if math.isfinite(number) else None


def is_number(cell: str) -> bool:
    return parse_number(cell) is not None or parse_number(cell, ",") is not None


def parse_numbers(cells: Collection[str], separator: str) -> tuple[dict[str, float | None], str | None]:
    """Read the distinct cells of one column. Also returns a cell that could be read in two ways, if any.

    `1,234` is settled by the column's other cells: `4,5` shows a decimal comma and `4.5` a decimal point.
    """
    numbers = {cell: parse_number(cell) for cell in cells}
    if separator != ";" and not any("," in cell for cell in cells):
        return numbers, None
    others = {cell: parse_number(cell, ",") for cell in cells}
    point = any(numbers[cell] is not None and others[cell] is None for cell in cells)
    comma = any(others[cell] is not None and numbers[cell] is None for cell in cells)
    either = {cell: others[cell] if numbers[cell] is None else numbers[cell] for cell in cells}
    if point != comma:
        return (numbers if point else others), None
    return either, next((cell for cell in cells if others[cell] not in (None, either[cell])), None)
