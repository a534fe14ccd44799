"""Estimated condition means and their contrasts (Searle, Speed & Milliken 1980).

A mean weighs the levels of other factors equally, and holds each numeric term at its average.
"""

import itertools
import math
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import expit

from .design import Design
from .formula import Term, Terms, label
from .inference import holm, joint_test, wald_table
from .matrices import model_matrix
from .solution import Solution
from .variables import Factor, Variable

MAX_GRID = 5000
MAX_MEANS = 64
MAX_COMPARED = 16


def condition_means(design: Design, solution: Solution, weights: np.ndarray) -> list[dict[str, Any]]:
    """For each fixed term made of factors alone: its test, its means and their pairwise contrasts.

    `weights` maps the solution's coefficients to those of the model matrix's kept columns.
    """
    fixed: Terms = design.formula.fixed
    used = {node: design.variables[node] for term in fixed.terms for node in term}
    levels = {node: variable.levels for node, variable in used.items() if isinstance(variable, Factor)}
    shape = [len(names) for names in levels.values()]
    if not levels or (size := math.prod(shape)) > MAX_GRID:
        return []
    codes = dict(zip(levels, np.indices(shape).reshape(len(shape), -1), strict=True))
    grid: dict[Any, Variable] = {
        node: Factor(codes[node], variable.levels)
        if isinstance(variable, Factor)
        else np.tile(variable.mean(axis=0), (size, 1))
        for node, variable in used.items()
    }
    cells = model_matrix(fixed, grid, size, design.coding)[0]
    tables = []
    for term in fixed.terms:
        if set(term) <= set(levels) and math.prod(sizes := [len(levels[node]) for node in term]) <= MAX_MEANS:
            cell = np.ravel_multi_index([codes[node] for node in term], sizes)
            rows = np.array([cells[cell == index].mean(axis=0) for index in range(math.prod(sizes))])
            tables.append(_table(design, solution, weights, term, [levels[node] for node in term], rows))
    return [table for table in tables if table["means"]]


def _table(
    design: Design,
    solution: Solution,
    weights: np.ndarray,
    term: Term,
    levels: list[list[str]],
    rows: np.ndarray,
) -> dict[str, Any]:
    kept = rows[:, design.fixed.kept]
    # A mean that involves a combination of levels with no data has no estimate.
    tolerance = 1e-7 * (1 + np.abs(rows).max(axis=0))
    estimable = (np.abs(kept @ design.fixed.aliases - rows) < tolerance).all(axis=1)
    names = [", ".join(cell) for cell in itertools.compress(itertools.product(*levels), estimable)]
    rows = kept[estimable] @ weights
    means = [
        {"condition": name} | {key: row[key] for key in ("estimate", "se", "df", "ci") if key in row}
        for name, row in zip(names, wald_table(solution, rows), strict=True)
    ]
    if design.family == "binomial":
        means = [mean | {"probability": float(expit(mean["estimate"]))} for mean in means]
    differences = reduce(np.kron, [np.eye(len(each))[1:] - np.eye(len(each))[0] for each in levels])
    return {
        "term": label(term),
        "test": joint_test(solution, differences @ rows) if estimable.all() else None,
        "means": means,
        "contrasts": _pairwise(solution, names, rows) if len(names) <= MAX_COMPARED else [],
    }


def _pairwise(solution: Solution, names: list[str], rows: np.ndarray) -> list[dict[str, Any]]:
    first, second = np.triu_indices(len(names), 1)
    table = wald_table(solution, rows[first] - rows[second])
    adjusted = holm(np.array([row["p"] for row in table], dtype=float)).tolist()
    return [
        {"first": names[a], "second": names[b], **row, "p_holm": p}
        for a, b, row, p in zip(first, second, table, adjusted, strict=True)
    ]
