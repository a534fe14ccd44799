"""The linear algebra that every family shares.

With Z the random-effects matrix and L L' the covariance of each level's effects, let V = Z L and
H = I + V' W V for row weights W. A fit needs log|H|, solutions of H x = r, and those entries of
H's inverse that some row touches. Split H after the largest group:

    H = [A  B]    A is block diagonal, one small block for each level, so it is eliminated in a batch.
        [B' D]    Only the Schur complement D - B' A^-1 B, of order m, is factored as a dense matrix.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from .design import Group
from .limits import require_memory

BATCH_CELLS = 250_000
# Measured costs in nanoseconds, which decide whether B is stored whole or by its non-zero columns.
DENSE_FLOP, DENSE_CELL, SPARSE_CELL, SPARSE_BATCH = 0.02, 5, 8, 40_000


@dataclass(frozen=True)
class Batch:
    """Levels of the largest group whose rows of B have equally many non-zero columns.

    `columns` has shape (levels, that many). It is None where B is stored whole, as one batch.
    """

    levels: np.ndarray
    span: slice
    columns: np.ndarray | None


class Layout:
    """Where each product of two of a row's effects lands in the flat array [A, B, D]."""

    def __init__(self, groups: list[Group], dense_columns: int) -> None:
        """`dense_columns` counts the other arrays of one number a row that the solver will hold."""
        self.groups = groups
        self.n, self.k = groups[0].z.shape
        self.first_size = groups[0].size
        self.m = sum(group.size for group in groups[1:])
        ends = np.cumsum([group.width for group in groups])
        self.spans = [slice(end - group.width, end) for end, group in zip(ends, groups, strict=True)]
        require_memory(
            8 * (3.5 * self.m**2 + self.n * (3 * int(ends[-1]) ** 2 + 5 * dense_columns + 20)),
            "Memory grows with the square of the number of random effects outside the largest grouping "
            f"factor, here {self.m:,}. Drop random slopes or a grouping factor, or fit part of the data.",
        )
        self.starts = np.cumsum([0] + [group.size for group in groups])
        self.columns = np.vstack(
            [
                start + group.codes * group.width + np.arange(group.width)[:, None]
                for start, group in zip(self.starts, groups, strict=False)
            ]
        )
        self.pairs = np.triu_indices(len(self.columns))
        self.pair_index = np.empty((len(self.columns),) * 2, dtype=int)
        self.pair_index[self.pairs] = self.pair_index.T[self.pairs] = np.arange(len(self.pairs[0]))
        self.slots = self._slots()
        self._patterns = [self._pattern(self.columns[: self.k]), self._pattern(self.columns[self.k :])]

    def _slots(self) -> np.ndarray:
        level, rest = self.groups[0].codes, self.columns[self.k :] - self.first_size
        starts, widths, positions = self._arrange_coupling(level, rest)
        self.d_start = self.batches[-1].span.stop if self.batches else self.first_size * self.k
        slots = np.empty((len(self.pairs[0]), self.n), dtype=np.intp)
        for slot, a, b in zip(slots, *self.pairs, strict=True):
            if b < self.k:
                slot[:] = self.columns[a] * self.k + b
            elif a < self.k:
                slot[:] = (starts + a * widths)[level] + positions[b - self.k]
            else:
                slot[:] = self.d_start + rest[a - self.k] * self.m + rest[b - self.k]
        return slots

    def _arrange_coupling(self, level: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, ...]:
        """Make the batches. Return each level's start and width in B, and each row's columns there."""
        count, start = len(self.groups[0].levels), self.first_size * self.k
        self.batches: list[Batch] = []
        if not self.m:
            return np.empty(0), np.empty(0), rest
        cells, cell_of_row = np.unique(level * self.m + rest, return_inverse=True)
        widths = np.bincount(cells // self.m, minlength=count)
        dense_cost = self.first_size * self.m * (4 * self.m * DENSE_FLOP + DENSE_CELL)
        if dense_cost < SPARSE_CELL * (widths**2).sum() + SPARSE_BATCH * len(np.unique(widths)):
            self.batches.append(Batch(np.arange(count), slice(start, start + self.first_size * self.m), None))
            return start + np.arange(count) * self.k * self.m, np.full(count, self.m), rest
        first_cell, starts = np.cumsum(widths) - widths, np.empty(count, dtype=np.intp)
        for width in np.unique(widths):
            alike, most = np.flatnonzero(widths == width), max(1, BATCH_CELLS // width**2)
            for levels in np.split(alike, range(most, len(alike), most)):
                starts[levels] = start + np.arange(len(levels)) * self.k * width
                span = slice(start, start := start + len(levels) * self.k * width)
                self.batches.append(
                    Batch(levels, span, cells[first_cell[levels, None] + np.arange(width)] % self.m)
                )
        return starts, widths, cell_of_row.reshape(rest.shape) - first_cell[level]

    def _pattern(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return columns.T.ravel().astype(np.int32), np.arange(self.n + 1, dtype=np.int32) * len(columns)

    def by_level(self, effects: np.ndarray) -> list[np.ndarray]:
        """Split an array with one row for each random effect into (levels, width, ...) for each group."""
        return [
            effects[start : start + group.size].reshape(len(group.levels), group.width, *effects.shape[1:])
            for start, group in zip(self.starts, self.groups, strict=False)
        ]

    def loadings(self, roots: list[np.ndarray] | None = None) -> "Loadings":
        """Return Z L for one root L of each group, or Z itself."""
        roots = roots or [np.eye(group.width) for group in self.groups]
        values = np.vstack(
            [np.dot(root.T, group.z.T) for group, root in zip(self.groups, roots, strict=True)]
        )
        first, rest = (
            sparse.csr_array((part.T.ravel(), *pattern), shape=(self.n, self.first_size + self.m))
            for part, pattern in zip((values[: self.k], values[self.k :]), self._patterns, strict=True)
        )
        return Loadings(values, first, rest, first.T, rest.T)


@dataclass(frozen=True)
class Loadings:
    """V = Z L: as each row's non-zero `values` (effects, rows), and as two sparse parts that sum to it."""

    values: np.ndarray
    first: sparse.csr_array
    rest: sparse.csr_array
    first_transposed: sparse.csc_array
    rest_transposed: sparse.csc_array

    def to_rows(self, effects: np.ndarray) -> np.ndarray:
        return self.first @ effects + self.rest @ effects

    def to_effects(self, rows: np.ndarray) -> np.ndarray:
        return self.first_transposed @ rows + self.rest_transposed @ rows


class Factorisation:
    """H, factored. Raises LinAlgError where rounding has made it indefinite."""

    def __init__(self, layout: Layout, loadings: Loadings, weights: np.ndarray | None = None) -> None:
        self.layout, self.loadings, self.weights = layout, loadings, weights
        k, m = layout.k, layout.m
        values = loadings.values if weights is None else loadings.values * np.sqrt(weights)
        products = values[layout.pairs[0]] * values[layout.pairs[1]]
        self.flat = np.bincount(layout.slots.ravel(), products.ravel(), layout.d_start + m * m)
        a, d = self._blocks(self.flat)
        if k == 1:
            self.log_determinant = float(np.log1p(a).sum())
            a[:] = 1 / (1 + a)
        else:
            a += np.triu(a, 1).mT + np.eye(k)
            self.log_determinant = float(np.linalg.slogdet(a)[1].sum())
            a[:] = np.linalg.inv(a)
        for batch in layout.batches:
            b = self._coupling(self.flat, batch)
            eliminated = _multiply(a[batch.levels], b)
            if batch.columns is None:
                d -= b.reshape(-1, m).T @ eliminated.reshape(-1, m)
            else:
                np.subtract.at(
                    d.ravel(), _cells(batch.columns, m).ravel(), _multiply(b.mT, eliminated).ravel()
                )
            b[:] = eliminated
        if m:
            d.flat[:: m + 1] += 1
            # The transpose is in Fortran's order, so LAPACK works in place.
            if lapack.dpotrf(d.T, lower=True, overwrite_a=True, clean=False)[1]:
                raise np.linalg.LinAlgError("The random effects' system is not positive definite.")
            self.log_determinant += 2 * float(np.log(d.diagonal()).sum())
        self.a_inverse, self.cholesky = a, d.T

    def _blocks(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        k, m = self.layout.k, self.layout.m
        return flat[: self.layout.first_size * k].reshape(-1, k, k), flat[self.layout.d_start :].reshape(m, m)

    def _coupling(self, flat: np.ndarray, batch: Batch) -> np.ndarray:
        return flat[batch.span].reshape(len(batch.levels), self.layout.k, -1)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """Return H^-1 right, for one column or several."""
        v, split = self.loadings, self.layout.first_size
        columns = right.reshape(len(right), -1)
        solution = np.zeros_like(columns)
        solution[:split] = self._solve_first(columns[:split])
        if self.layout.m:
            reduced = columns - v.rest_transposed @ self._weigh(v.first @ solution)
            solution[split:] = lapack.dpotrs(self.cholesky, reduced[split:], lower=True)[0]
            solution[:split] -= self._solve_first(
                (v.first_transposed @ self._weigh(v.rest @ solution))[:split]
            )
        return solution.reshape(right.shape)

    def _solve_first(self, columns: np.ndarray) -> np.ndarray:
        by_level = columns.reshape(len(self.a_inverse), self.layout.k, -1)
        return _multiply(self.a_inverse, by_level).reshape(columns.shape)

    def _weigh(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.weights is None else rows * self.weights[:, None]

    def inverse_times_rows(self) -> np.ndarray:
        """For each row v of V, return H^-1 v at that row's own effects, with shape (effects, rows).

        With C the Schur complement's inverse and N = A^-1 B, H^-1 = [[A^-1 + N C N', -N C], [., C]].
        """
        layout, flat = self.layout, self.flat.copy()
        a, c = self._blocks(flat)
        if layout.m:
            lapack.dpotri(c.T, lower=True, overwrite_c=True)
            _mirror_upper_triangle(c)
        for batch in layout.batches:
            n = self._coupling(flat, batch)
            if batch.columns is None:
                nc = (n.reshape(-1, layout.m) @ c).reshape(n.shape)
            else:
                nc = n @ c.ravel().take(_cells(batch.columns, layout.m))
            a[batch.levels] += nc @ n.mT
            np.negative(nc, out=n)
        return np.einsum("abn,bn->an", flat.take(layout.slots)[layout.pair_index], self.loadings.values)


def _multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Multiply stacks of matrices. Broadcasting is much faster than matmul for an inner size of 1."""
    return left * right if left.shape[-1] == 1 else left @ right


def _cells(columns: np.ndarray, order: int) -> np.ndarray:
    return (columns * order)[:, :, None] + columns[:, None, :]


def _mirror_upper_triangle(matrix: np.ndarray, strip: int = 64) -> None:
    """Work in strips, which stay in the cache and need no second matrix."""
    below = np.tri(strip, k=-1, dtype=bool)
    for start in range(0, len(matrix), strip):
        end = start + strip
        corner = matrix[start:end, start:end]
        np.copyto(corner, corner.T.copy(), where=below[: len(corner), : len(corner)])
        matrix[end:, start:end] = matrix[start:end, end:].T
