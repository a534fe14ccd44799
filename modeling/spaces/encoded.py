"""The default space: an encoder's vector for each word on its own."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from modeling.encoder import Encoder, load_encoder
from modeling.files import Progress, quiet
from modeling.spaces.store import VectorSpace, write_space


def encode_vocabulary(folder: Path, encoder: Encoder, progress: Progress = quiet) -> VectorSpace:
    words = encoder.vocabulary()
    vectors = encoder.encode(words, lambda share, _: progress(share, "Making the default space"))
    return write_space(folder, words=words, vectors=vectors, facts={"encoder": encoder.name})


class EncodedSpace(VectorSpace):
    """Words beyond the stored vocabulary are encoded when first asked for, and kept in `cache`.

    They never join the stored rows, so no neighbour or score depends on what was asked before.
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        super().__init__(folder)
        self.cache = cache
        self._extra: dict[str, np.ndarray] = {}

    def resolve(self, words: Iterable[str]) -> dict[str, str]:
        labels = {word: word if word in self.index else word.lower() for word in words}
        if missing := sorted(set(labels.values()) - self.index.keys() - self._extra.keys()):
            self._extra.update(self._fetch(missing))
        return {word: label for word, label in labels.items() if label in self.index or label in self._extra}

    def unit(self, label: str) -> np.ndarray:
        if label in self.index:
            return super().unit(label)
        vector = self._extra[label].astype(np.float64)
        return vector / np.linalg.norm(vector)

    def _fetch(self, words: list[str]) -> dict[str, np.ndarray]:
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.cache, timeout=30)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (word TEXT PRIMARY KEY, vector BLOB NOT NULL)")

            def stored() -> dict[str, np.ndarray]:
                query = "SELECT vector FROM vectors WHERE word = ?"
                return {w: np.frombuffer(row[0], "<f4") for w in words for row in db.execute(query, [w])}

            if new := sorted(set(words) - stored().keys()):
                encoder = load_encoder(self.manifest["encoder"])
                new = [word for word in new if not encoder.obstacle(word)]
                blobs = [vector.astype("<f4").tobytes() for vector in encoder.encode(new)]
                with db:
                    db.executemany(
                        "INSERT OR IGNORE INTO vectors VALUES (?, ?)", zip(new, blobs, strict=True)
                    )
            return stored()
