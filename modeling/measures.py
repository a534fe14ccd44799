"""From vectors to a number. Each measure returns NaN where it is undefined."""

import math

import numpy as np

TINY = 1e-9


def cosine(u: np.ndarray, v: np.ndarray) -> float:
    """u.v / (|u| |v|)."""
    u, v = np.asarray(u, np.float64), np.asarray(v, np.float64)
    lengths = math.sqrt(u @ u), math.sqrt(v @ v)
    return float(u @ v) / math.prod(lengths) if min(lengths) > TINY else math.nan


def coherence(terms: np.ndarray) -> float:
    """The length of the sum of `terms` (words, dims), freed of the number of words.

    (|sum t|^2 - sum |t|^2) / ((sum |t|)^2 - sum |t|^2), which is the mean cosine between the terms,
    each pair weighted by the product of its lengths. For two unit vectors it ranks phrases exactly as
    the length measure of Vecchi, Baroni and Zamparelli (2011) does.
    """
    squares = np.einsum("ij,ij->i", terms, terms)
    total = terms.sum(axis=0)
    most = np.sqrt(squares).sum() ** 2 - squares.sum()
    return float((total @ total - squares.sum()) / most) if most > TINY else math.nan


def inclusion(part: np.ndarray, whole: np.ndarray) -> float:
    """The share of `part` that `whole` contains: sum min(part, whole) / sum part (ClarkeDE; Clarke 2009).

    The positive and the negative side of a dimension count as two features, so signed vectors work too.
    """
    shared = np.minimum(np.abs(part), np.abs(whole))[part * whole > 0].sum()
    mass = np.abs(part).sum()
    return float(shared / mass) if mass > TINY else math.nan


def alignment(part: np.ndarray, whole: np.ndarray) -> float:
    """The mean, over the rows of `part`, of the best cosine with a row of `whole` (Zhang et al. 2020)."""
    a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (part, whole))
    return float((a @ b.T).max(axis=1).mean())
