"""Estimators of a linear map from the rows of X (n, d) to the rows of Y (n, e)."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

PENALTIES = np.logspace(-2, 2, 17)
PLS_COMPONENTS = 50
# The elastic net's L1 penalty, as a share of the one that would zero every weight.
SPARSITY = 0.02


@dataclass(frozen=True)
class Linear:
    """x -> x @ inner @ outer + offset. With fewer examples than dimensions, two thin factors are cheaper."""

    inner: np.ndarray
    outer: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, offset: np.ndarray | None = None) -> "Linear":
        return cls(weights, np.empty(0), np.zeros(weights.shape[1]) if offset is None else offset)

    @property
    def matrix(self) -> np.ndarray:
        return self.inner @ self.outer if self.outer.size else self.inner

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        mapped = rows @ self.inner @ self.outer if self.outer.size else rows @ self.inner
        mapped += self.offset
        return mapped


class Ridge:
    """W = (X'X + penalty I)^-1 X'Y. One eigendecomposition, of X'X or the smaller XX', serves every penalty.

    `kernel` is XX' for an X too wide to hold, and leaves only `dual` to be asked for.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, *, kernel: bool = False) -> None:
        self.x, self.n = x, len(x)
        self.wide = kernel or self.n <= x.shape[1]
        self._gram = x if kernel else x @ x.T if self.wide else x.T @ x
        self._targets = y if self.wide else x.T @ y
        self._total = float(np.einsum("ij,ij->", y, y))

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        values, vectors = linalg.eigh(self._gram, driver="evd", check_finite=False)
        return values.clip(min=0), vectors.T @ self._targets

    def errors(self, penalties: np.ndarray = PENALTIES) -> np.ndarray:
        """Generalised cross-validation: |Y - XW|^2 / (n (1 - t/n)^2), with t = sum s^2 / (s^2 + penalty)."""
        values, rotated = self._spectrum
        energy, shifted = np.einsum("ij,ij->i", rotated, rotated), values + penalties[:, None]
        if self.wide:
            residual = (penalties[:, None] / shifted) ** 2 @ energy
        else:
            residual = self._total - (shifted + penalties[:, None]) / shifted**2 @ energy
        return residual / (self.n * (1 - (values / shifted).sum(axis=1) / self.n) ** 2)

    def best_penalty(self) -> float:
        """The largest among equals, since a single example cannot tell penalties apart."""
        errors = self.errors()
        return float(PENALTIES[errors <= errors.min() + 1e-9 * abs(errors.min())][-1])

    def dual(self, penalty: float = 0) -> np.ndarray:
        """(gram + penalty I)^-1 targets. A penalty of 0 is chosen by cross-validation."""
        shifted = self._gram + (penalty or self.best_penalty()) * np.eye(len(self._gram))
        return linalg.cho_solve(linalg.cho_factor(shifted, check_finite=False), self._targets)

    def fit(self, penalty: float = 0) -> Linear:
        solved = self.dual(penalty)
        if not self.wide:
            return Linear.of(solved)
        thin = 2 * self.n < self.x.shape[1]
        return Linear(self.x.T, solved, np.zeros(solved.shape[1])) if thin else Linear.of(self.x.T @ solved)


def ridge(x: np.ndarray, y: np.ndarray, penalty: float = 0) -> Linear:
    return Ridge(x, y).fit(penalty)


def pls(x: np.ndarray, y: np.ndarray, penalty: float = 0) -> Linear:
    """Partial least squares on centred rows (Baroni and Zamparelli 2010). It has no penalty.

    Each component is the leading left singular vector of the deflated X'Y, found in X's row space.
    """
    centre, mean = x.mean(axis=0), y.mean(axis=0)
    basis = linalg.orth((x - centre).T, rcond=1e-7)
    scores = (x - centre) @ basis
    gram, cross = scores.T @ scores, scores.T @ (y - mean)
    outer = cross @ cross.T
    size, rotations, loadings = len(gram), np.zeros((len(gram), 0)), np.zeros((len(gram), 0))
    for _ in range(min(PLS_COMPONENTS, len(x) - 1, size)):
        (value,), leading = linalg.eigh(outer, subset_by_index=[size - 1] * 2, check_finite=False)
        if value < 1e-12:
            break
        rotation = leading - rotations @ (loadings.T @ leading)
        rotation /= np.sqrt(rotation.T @ gram @ rotation)
        loading = gram @ rotation
        rotations, loadings = np.hstack([rotations, rotation]), np.hstack([loadings, loading])
        outer -= loading @ (rotation.T @ outer)
        outer -= (outer @ rotation) @ loading.T
    if not rotations.size:
        return Linear.of(np.zeros((x.shape[1], y.shape[1])), mean)
    inner, outputs = basis @ rotations, rotations.T @ cross
    return Linear(inner, outputs, mean - centre @ inner @ outputs)


def elastic_net(x: np.ndarray, y: np.ndarray, penalty: float = 0) -> Linear:
    """|Y - XW|^2 / 2 + l1 sum |W| + penalty |W|^2 / 2 (Li, Baroni and Dinu 2014), with ridge's penalty."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import ElasticNet

    l1, l2 = SPARSITY * np.abs(x.T @ y).max() or 1.0, penalty or Ridge(x, y).best_penalty()
    model = ElasticNet(
        (l1 + l2) / len(x),
        l1_ratio=l1 / (l1 + l2),
        fit_intercept=False,
        precompute=len(x) > x.shape[1],
        tol=1e-3,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return Linear.of(model.fit(x, y).coef_.reshape(y.shape[1], -1).T)


ESTIMATORS = {"ridge": ridge, "pls": pls, "elastic-net": elastic_net}
