"""From a 10-million-cell .sm file to 300 dimensions: `composes space build` against pandas and PROPACK.

python benchmarks/spaces/from_counts.py
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import svds

CELLS = 10_000_000
ROUNDS = 2


def baseline(path, out, precision):
    """The same recipe as the default build: PPMI with smoothing 0.75, and U times the root of S."""
    cells = pd.read_csv(path, sep="\t", names=["row", "column", "n"], quoting=csv.QUOTE_NONE, na_filter=False)
    (rows, words), (columns, _) = pd.factorize(cells["row"]), pd.factorize(cells["column"])
    n = cells["n"].to_numpy(float)
    shares = np.bincount(columns, n) ** 0.75
    pmi = np.log(n / np.bincount(rows, n)[rows] / (shares / shares.sum())[columns])
    matrix = sparse.csr_array((pmi[pmi > 0], (rows[pmi > 0], columns[pmi > 0])), dtype=precision)
    u, s, _ = svds(matrix, 300, solver="propack", random_state=0)
    np.savez(out, words=np.array(words, str), vectors=u * np.sqrt(s))


def write_counts(path):
    """Real counts: the commonest words of three of the corpus's files, until there are enough cells."""
    from harness import CORPUS

    from modeling.corpora.corpus import annotate_corpus
    from modeling.spaces.build import build_space
    from modeling.spaces.exporting import write_vectors
    from modeling.spaces.recipe import Recipe
    from modeling.spaces.store import write_space

    folder, recipe = Path(path).parent, Recipe(weight="none", reduction="none", phrases=False)
    raw = build_space(
        annotate_corpus(folder / "corpus", CORPUS[:3]), recipe, work=folder / "work", target=folder / "raw"
    )
    rows = np.searchsorted(raw.vectors.indptr, CELLS)
    parts = {"columns": raw.part("columns")}
    cut = write_space(folder / "cut", words=raw.words[:rows], vectors=raw.vectors[:rows], parts=parts)
    for labels in write_vectors(cut, Path(path))[1:]:
        labels.unlink()
    print(f"{cut.vectors.nnz:,} cells in {cut.vectors.shape}", flush=True)


def main():
    from harness import COMPOSES, measure, new_home, only_space, word_scores

    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.executable, __file__, "write", path := Path(scratch, "counts.sm"))
        costs = {}
        for number in range(ROUNDS):
            home = new_home(Path(scratch, f"home-{number}"))
            cost, space = measure(*COMPOSES, "space", "build", "counts", path), only_space(home)
            results = {"composes": (cost, space.words, space.vectors)}
            for precision in ("float64", "float32"):
                cost = measure(sys.executable, __file__, "baseline", path, f"{scratch}/out.npz", precision)
                results[f"PROPACK {precision}"] = cost, *np.load(f"{scratch}/out.npz").values()
            for name, (cost, words, vectors) in results.items():
                costs.setdefault(name, []).append(cost.wall)
                print(f"{name:17}{cost}  {word_scores(words, vectors)}", flush=True)
    for name in list(costs)[1:]:
        print(f"{min(costs[name]) / min(costs['composes']):.2f} times as fast as {name}")


if __name__ == "__main__":
    {"baseline": baseline, "write": write_counts}[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] else main()
