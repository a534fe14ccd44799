"""From a wide sparse matrix X to few dense dimensions, with the projection that takes new rows there."""

import warnings

import numpy as np
from scipy import linalg, sparse

from modeling.files import Progress, quiet

BLOCK = 48
# Lanczos stops once no wanted pair's residual exceeds this share of its eigenvalue.
TOLERANCE = 0.01
MOST_STEPS = 8  # Times the number of dimensions.
# Rows fuller than this are multiplied as dense ones: BLAS does twenty times the work in the same time.
DENSE_SHARE = 0.08
DENSE_CELLS = 60_000_000
EXACT_SIDE = 1500
NMF_ITERATIONS = 100


class _Gram:
    """X'X as a product, with the fullest rows of X held apart as a dense block."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        filled = np.diff(matrix.indptr)
        order = np.argsort(-filled, kind="stable")
        full = min(int((filled > DENSE_SHARE * matrix.shape[1]).sum()), DENSE_CELLS // matrix.shape[1])
        self.dense = matrix[order[:full]].toarray()
        self.sparse = matrix[order[full:]]

    def __matmul__(self, block: np.ndarray) -> np.ndarray:
        return self.dense.T @ (self.dense @ block) + self.sparse.T @ (self.sparse @ block)

    def whole(self) -> np.ndarray:
        return self.dense.T @ self.dense + (self.sparse.T @ self.sparse).toarray()


def _lanczos(
    matrix: sparse.csr_array, dims: int, seed: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The top eigenpairs of X'X, smallest first, by block Lanczos with full reorthogonalisation."""
    gram, side = _Gram(matrix), matrix.shape[1]
    most = min(MOST_STEPS * dims + 10 * BLOCK, side) // BLOCK * BLOCK
    basis = np.empty((most, side), matrix.dtype)
    projected = np.zeros((most, most))
    block = np.linalg.qr(np.random.default_rng(seed).standard_normal((side, BLOCK), matrix.dtype))[0]
    next_check = 3 * dims + 4 * BLOCK
    for size in range(BLOCK, most + 1, BLOCK):
        progress(min(size / (next_check + BLOCK), 0.99), "Reducing by SVD")
        basis[size - BLOCK : size] = block.T
        known = basis[:size]
        product = gram @ np.ascontiguousarray(block)
        projected[size - BLOCK : size, :size] = (known @ product).T
        rest = product - known.T @ projected[size - BLOCK : size, :size].T.astype(matrix.dtype)
        block, coupling = linalg.qr(rest, mode="economic", check_finite=False)
        # Once more, since rounding leaves some of the basis behind, and a spent space leaves nothing else.
        block = linalg.qr(block - known.T @ (known @ block), mode="economic", check_finite=False)[0]
        if size >= min(next_check, most):
            values, vectors = linalg.eigh(projected[:size, :size].astype(matrix.dtype), driver="evd")
            values, vectors = values[-dims:], vectors[:, -dims:]
            residuals = np.linalg.norm(coupling @ vectors[-BLOCK:], axis=0)
            if (residuals <= TOLERANCE * values + 10 * np.finfo(matrix.dtype).eps * values[-1]).all():
                break
            next_check = size + max(BLOCK, dims // 2)
    return values, known.T @ vectors


def _eigenpairs(
    matrix: sparse.csr_array, dims: int, seed: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    if matrix.shape[1] <= max(EXACT_SIDE, 4 * dims):
        values, vectors = linalg.eigh(_Gram(matrix.astype(np.float64)).whole(), driver="evd")
        return values[-dims:], vectors[:, -dims:]
    values, vectors = _lanczos(matrix, dims, seed, progress)
    if values[0] < 1e-4 * values[-1]:  # Too wide a range for single precision, as raw counts have.
        return _lanczos(matrix.astype(np.float64), dims, seed, progress)
    return values, vectors


def svd(
    matrix: sparse.csr_array, dims: int, *, exponent: float = 1.0, seed: int = 0, progress: Progress = quiet
) -> np.ndarray:
    """With X ~ U S V', return V S^(exponent - 1), which takes X to U S^exponent.

    There are fewer than `dims` columns if X's rank is lower. Each column's largest entry is positive.
    """
    wide = matrix.shape[1] > matrix.shape[0]
    values, vectors = _eigenpairs(matrix.T.tocsr() if wide else matrix, dims, seed, progress)
    real = np.flatnonzero(values > 1e-12 * values[-1])[::-1]
    singular, vectors = np.sqrt(values[real]), vectors[:, real]
    if wide:
        vectors = matrix.T @ vectors / singular
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(real))])
    return np.ascontiguousarray(vectors * (signs * singular ** (exponent - 1)), np.float32)


def nmf(matrix: sparse.csr_array, dims: int, *, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """With X ~ W H, both non-negative, return W and pinv(H). A new row x goes to max(0, x pinv(H))."""
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning

    model = NMF(min(dims, *matrix.shape), init="nndsvd", max_iter=NMF_ITERATIONS, tol=1e-3, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rows = model.fit_transform(matrix)
    return rows, np.ascontiguousarray(np.linalg.pinv(model.components_), np.float32)
