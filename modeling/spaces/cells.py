"""Reading DISSECT's sparse `.sm` files: `row column value` a line."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from composes_web.errors import UserError
from modeling import files, text

BLOCK_LINES = 1_000_000


def read_cells(
    path: Path, listed_rows: Sequence[str] | None, listed_columns: Sequence[str] | None
) -> tuple[list[str], sparse.csr_array, list[str]]:
    """Return the rows' labels, the matrix and the columns' labels. Repeated cells are summed."""
    rows, columns = _Labels(listed_rows), _Labels(listed_columns)
    blocks = [(np.zeros(0, np.float32), np.zeros(0, np.int32), np.zeros(0, np.int32))]
    for cells in _cells(path):
        block = cells["value"].to_numpy(), rows.number(cells["row"]), columns.number(cells["column"])
        kept = (block[1] >= 0) & (block[2] >= 0)
        blocks.append((block[0][kept], block[1][kept], block[2][kept]))
    values, *places = map(np.concatenate, zip(*blocks, strict=True))
    if not np.isfinite(values).all():
        raise _bad_cell(path)
    matrix = sparse.csr_array((values, places), shape=(len(rows.places), len(columns.places)))
    matrix.eliminate_zeros()
    return list(rows.places), matrix, list(columns.places)


def _cells(path: Path) -> Iterator[pd.DataFrame]:
    types = {"row": "category", "column": "category", "value": "float32"}
    with files.reading_text(path) as stream:
        try:
            yield from pd.read_csv(
                stream,
                sep=r"\s+",
                names=list(types),
                usecols=[0, 1, 2],
                dtype=types,
                quoting=csv.QUOTE_NONE,
                na_filter=False,
                chunksize=BLOCK_LINES,
                low_memory=False,
            )
        except UnicodeError:
            raise
        except ValueError as error:
            raise _bad_cell(path) from error


class _Labels:
    """Numbers labels as `listed`, and others -1; or, without a list, in order of first appearance."""

    def __init__(self, listed: Sequence[str] | None) -> None:
        self.fixed = bool(listed)
        self.places = {label: place for place, label in enumerate(listed or [])}

    def number(self, labels: pd.Series) -> np.ndarray:
        codes, names = labels.cat.codes.to_numpy(), list(map(text.normalise, labels.cat.categories.tolist()))
        if not self.fixed:
            for code in pd.unique(codes).tolist():
                self.places.setdefault(names[code], len(self.places))
        return np.array([self.places.get(name, -1) for name in names], np.int32)[codes]


def _bad_cell(path: Path) -> UserError:
    with files.reading_text(path) as stream:
        for number, line in enumerate(files.lines_of(stream, path), 1):
            fields = line.split(maxsplit=3)
            if fields and (len(fields) < 3 or not text.is_number(fields[2])):
                wanted = "a row, a column and a number, separated by spaces or tabs"
                return UserError(
                    f"Line {number} of {path.name} should be {wanted}. It is: {line[:60].strip()!r}"
                )
    return UserError(f"{path.name} holds no cells that can be read.")
