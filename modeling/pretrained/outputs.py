"""A slow model's outputs, kept by input so that no text goes through it twice."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np

from modeling.files import Progress

T = TypeVar("T", str, tuple[str, str])
Batches = Iterable[tuple[list[int], np.ndarray]]


def remembered(
    inputs: Sequence[T], compute: Callable[[list[T]], Batches], file: Path | None, progress: Progress
) -> np.ndarray:
    """A float32 row for each input. `compute` yields indices into its argument, with their rows.

    Each batch is kept as it comes, so a stopped job resumes. Only hashes of the texts are stored.
    """
    keys = {each: hashlib.sha256(json.dumps(each).encode()).digest() for each in inputs}
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file or ":memory:", timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, row BLOB NOT NULL)")
        query = "SELECT row FROM outputs WHERE key = ?"
        rows = {each: row for each, key in keys.items() for (row,) in db.execute(query, [key])}
        new = [each for each in keys if each not in rows]
        for batch, found in compute(new) if new else ():
            fresh = {new[i]: row.astype("<f4").tobytes() for i, row in zip(batch, found, strict=True)}
            with db:
                values = [(keys[each], row) for each, row in fresh.items()]
                db.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", values)
            rows |= fresh
            progress(len(rows) / len(keys), f"Reading {len(keys):,} texts")
    return np.array([np.frombuffer(rows[each], "<f4") for each in inputs], dtype=np.float32)
