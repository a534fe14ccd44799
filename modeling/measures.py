"""From vectors to a number. Each measure returns NaN where it is undefined."""

import math

import numpy as np

TINY = 1e-9
NEIGHBOURS = 10
TOP_FEATURES = 500  # For balAPinc.
TOP_CONTEXTS = 50  # For SLQS.
SMOOTHING = 0.01


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > TINY else math.nan


def cosine(u: np.ndarray, v: np.ndarray) -> float:
    """u.v / (|u| |v|)."""
    u, v = np.asarray(u, np.float64), np.asarray(v, np.float64)
    lengths = math.sqrt(u @ u), math.sqrt(v @ v)
    return float(u @ v) / math.prod(lengths) if min(lengths) > TINY else math.nan


def dot(u: np.ndarray, v: np.ndarray) -> float:
    return float(u @ v)


def euclidean(u: np.ndarray, v: np.ndarray) -> float:
    """1 / (1 + distance), as in DISSECT."""
    return 1 / (1 + float(np.linalg.norm(u - v)))


def coherence(terms: np.ndarray) -> float:
    """The length of the sum of `terms` (words, dims), freed of the number of words.

    (|sum t|^2 - sum |t|^2) / ((sum |t|)^2 - sum |t|^2), which is the mean cosine between the terms,
    each pair weighted by the product of its lengths. For two unit vectors it ranks phrases exactly as
    the length measure of Vecchi, Baroni and Zamparelli (2011) does.
    """
    squares = np.einsum("ij,ij->i", terms, terms)
    total = terms.sum(axis=0)
    return _ratio(total @ total - squares.sum(), np.sqrt(squares).sum() ** 2 - squares.sum())


def density(vectors: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Each unit row's mean cosine to its nearest among the unit rows of `words`, which are float32."""
    found, count = np.empty(len(vectors)), min(NEIGHBOURS, len(words))
    for start in range(0, len(vectors), 500):
        block = vectors[start : start + 500]
        nearest = np.argpartition(block.astype(np.float32) @ words.T, -count)[:, -count:]
        # Again in double precision, so that the figure does not vary with the block.
        found[start : start + 500] = np.einsum("ikd,id->ik", words[nearest], block).mean(axis=1)
    return found


def alignment(part: np.ndarray, whole: np.ndarray) -> float:
    """The mean, over the rows of `part`, of the best cosine with a row of `whole` (Zhang et al. 2020)."""
    a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (part, whole))
    return float((a @ b.T).max(axis=1).mean())


# The rest take non-negative vectors. For entailment, x is the narrower.


def entropy(x: np.ndarray) -> float:
    """-sum q ln q, with q = x / sum x."""
    q = x[x > 0] / x.sum()
    return float(-q @ np.log(q)) if len(q) else math.nan


def lin(x: np.ndarray, y: np.ndarray) -> float:
    """The share of both vectors' weight that lies on shared features (Lin 1998)."""
    return _ratio((x + y) @ ((x > 0) & (y > 0)), x.sum() + y.sum())


def weeds_precision(x: np.ndarray, y: np.ndarray) -> float:
    """The share of x's weight on features that y has (Weeds and Weir 2003)."""
    return _ratio(x @ (y > 0), x.sum())


def clarke_de(x: np.ndarray, y: np.ndarray) -> float:
    """sum min(x, y) / sum x (Clarke 2009)."""
    return _ratio(np.minimum(x, y).sum(), x.sum())


def inv_cl(x: np.ndarray, y: np.ndarray) -> float:
    """x is within y, and y is not within x (Lenci and Benotto 2012)."""
    return math.sqrt(abs(clarke_de(x, y) * (1 - clarke_de(y, x))))


def _ranked(x: np.ndarray, most: int) -> np.ndarray:
    features = np.flatnonzero(x > 0)
    return features[np.argsort(-x[features], kind="stable")[:most]]


def _apinc(narrow: np.ndarray, wide: np.ndarray, size: int) -> float:
    relevance = np.zeros(size)
    relevance[wide] = 1 - np.arange(1, len(wide) + 1) / (len(wide) + 1)
    precision = np.cumsum(relevance[narrow] > 0) / np.arange(1, len(narrow) + 1)
    return _ratio(precision @ relevance[narrow], len(narrow))


def bal_apinc(x: np.ndarray, y: np.ndarray) -> float:
    """sqrt(Lin * APinc), over each vector's top features (Kotlerman et al. 2010)."""
    tops, kept = [_ranked(side, TOP_FEATURES) for side in (x, y)], np.zeros((2, len(x)))
    kept[0, tops[0]], kept[1, tops[1]] = x[tops[0]], y[tops[1]]
    return math.sqrt(lin(*kept) * _apinc(tops[0], tops[1], len(x)))


def divergence(x: np.ndarray, y: np.ndarray, *, towards_x: float = 0, towards_even: float = 0) -> float:
    """KL(p, q) in bits, with the vectors scaled to sum to 1 and q mixed with shares of p and of uniform."""
    if min(x.sum(), y.sum()) <= TINY:
        return math.nan
    p, q = x[x > 0] / x.sum(), y[x > 0] / y.sum()
    return float(
        p @ np.log2(p / ((1 - towards_x - towards_even) * q + towards_x * p + towards_even / len(x)))
    )


def slqs(x: np.ndarray, y: np.ndarray, entropies: np.ndarray) -> float:
    """1 - E_x / E_y, where E is the median entropy of a vector's top contexts (Santus et al. 2014)."""
    if not (x.any() and y.any()):
        return math.nan
    narrow, wide = (np.median(entropies[_ranked(side, TOP_CONTEXTS)]) for side in (x, y))
    return 1 - _ratio(narrow, wide)


# By their names in the registry. For a pair, the first vector is the premise's.
OF_SIGNED_PAIRS = {"cosine": cosine, "dot": dot, "euclidean": euclidean}
OF_NON_NEGATIVE_PAIRS = {
    "lin": lin,
    "containment": lambda premise, hypothesis: clarke_de(hypothesis, premise),
    "weedsprec": weeds_precision,
    "clarkede": clarke_de,
    "invcl": inv_cl,
    "balapinc": bal_apinc,
    "kl": lambda x, y: -divergence(x, y, towards_even=SMOOTHING),
    "skew": lambda x, y: -divergence(x, y, towards_x=SMOOTHING),
}
