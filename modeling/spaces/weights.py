"""From counts to weights."""

import numpy as np
from scipy import sparse


def row_totals(counts: sparse.csr_array) -> np.ndarray:
    totals = np.zeros(counts.shape[0])
    filled = np.flatnonzero(np.diff(counts.indptr))
    totals[filled] = np.add.reduceat(counts.data, counts.indptr[filled], dtype=np.float64)
    return totals


def shares(totals: np.ndarray, smoothing: float = 1.0) -> np.ndarray:
    """n_c^a / sum n^a (Levy, Goldberg and Dagan 2015). With a = 1 it is each context's probability."""
    powers = np.where(totals > 0, totals.astype(np.float64) ** smoothing, 0)
    return powers / powers.sum()


def pmi(counts: sparse.csr_array, masses: np.ndarray, column_shares: np.ndarray) -> np.ndarray:
    """ln(observed / expected) for each stored cell, where expected = masses[row] * column_shares[column]."""
    ratios = np.repeat(masses.astype(np.float32), np.diff(counts.indptr))
    ratios *= column_shares.astype(np.float32)[counts.indices]
    np.divide(counts.data, ratios, out=ratios, casting="same_kind")
    return np.log(ratios, out=ratios)


def weigh(
    counts: sparse.csr_array, scheme: str, masses: np.ndarray, column_shares: np.ndarray
) -> sparse.csr_array:
    """ppmi: max(0, PMI). lmi: n * PPMI. log: max(0, ln n). tfidf: n * ln(columns / the row's columns).

    A phrase is weighted with its own mass but the words' `column_shares`, which puts it in their space.
    """
    if scheme in ("ppmi", "lmi"):
        values = pmi(counts, masses, column_shares)
        np.maximum(values, 0, out=values)
    elif scheme == "log":
        values = np.maximum(np.log(counts.data, dtype=np.float32), 0)
    elif scheme == "tfidf":
        spread = np.diff(counts.indptr)
        values = np.repeat(np.log(counts.shape[1] / spread.clip(min=1)).astype(np.float32), spread)
    else:
        values = counts.data.astype(np.float32)
    if scheme in ("lmi", "tfidf"):
        np.multiply(values, counts.data, out=values, casting="same_kind")
    weighted = sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    weighted.eliminate_zeros()
    return weighted
