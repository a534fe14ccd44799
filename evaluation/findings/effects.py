"""Means by condition and the effects of the factors, for people and for each model alike."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from evaluation.analyses.observations import design_factors
from evaluation.findings.data import HumanData
from evaluation.plain import Row
from evaluation.stats.bootstrap import MIN_ITEMS, Draws, Weights, bootstrap
from evaluation.stats.correlations import Codes, Floats, standardised

MAX_CONDITIONS = 40
ALL_PAIRS_UP_TO = 4  # levels; with more, each is set against the first
NOTHING = 1e-6  # SDs


@dataclass(frozen=True)
class Cells:
    """The crossings of the design's factors, and the one that each stimulus is in."""

    levels: pd.DataFrame
    code: Codes
    item: Codes

    @classmethod
    def of(cls, data: HumanData) -> "Cells | None":
        factors = design_factors(data.stimuli, data.factors)
        if factors.columns.empty:
            return None
        groups = factors.groupby(list(factors))
        levels = groups.size().index.to_frame(index=False)
        return cls(levels, groups.ngroup().to_numpy(), data.item) if len(levels) <= MAX_CONDITIONS else None

    @property
    def names(self) -> list[str]:
        return [", ".join(row) for row in self.levels.to_numpy()]

    def contrasts(self) -> dict[str, Floats]:
        """Weights on the cells: differences between a factor's levels, and two-by-two interactions."""
        found, binary = {}, {}
        for factor, column in self.levels.items():
            share = {
                level: (column == level).to_numpy() / (column == level).sum() for level in sorted(set(column))
            }
            pairs = list(combinations(share, 2))
            for low, high in pairs if len(share) <= ALL_PAIRS_UP_TO else pairs[: len(share) - 1]:
                name = f"{high} − {low}" if factor == "condition" else f"{factor}: {high} − {low}"
                found[name] = weights = share[high] - share[low]
                if len(share) == 2:
                    binary[factor] = np.sign(weights)
        for first, second in combinations(binary, 2):
            found[f"{first} × {second}"] = binary[first] * binary[second] * 4 / len(self.levels)
        return found

    def estimate(self, values: Floats, weights: Floats, seed: int) -> list[Row]:
        """Each row of `weights` applied to the cells' means, with an interval over items."""
        known = ~np.isnan(values)
        code, item, values = self.code[known], self.item[known], values[known]
        items = np.bincount(np.unique([code, item], axis=1)[0], minlength=len(self.levels))
        if not known.any():
            return [{"estimate": None, "ci": None} for _ in weights]
        centre = values.mean()  # A resample without some cell then puts that cell at the grand mean.
        member = sparse.csr_array(
            (np.ones(len(code)), (code, np.arange(len(code)))), shape=(len(self.levels), len(code))
        )
        totals = (member * (values - centre)).tocsr()

        def statistic(counts: Weights) -> Floats:
            return weights @ (centre + (totals @ counts) / np.maximum(member @ counts, 1))

        points = statistic(np.ones((len(code), 1), dtype=np.float32))[:, 0]
        rows = []
        for row, point, draws in zip(weights, points, bootstrap(item, statistic, seed=seed), strict=True):
            fewest = int(items[row != 0].min())
            ends = Draws(draws.values, fewest).interval()
            if ends is None and fewest >= MIN_ITEMS and row.min() < 0:
                ends = (point, point)  # Every item differs by the same amount, often none.
            rows.append({"estimate": float(point) if fewest else None, "ci": ends and list(ends)})
        return rows


def human_values(data: HumanData) -> Floats:
    """Where only a label is known, 1 stands for the first label."""
    label = data.stimuli["label"]
    return data.stimuli["human"].fillna((label == 0).astype(float).where(label >= 0)).to_numpy(dtype=float)


def interaction(data: HumanData) -> Row | None:
    """The mean of each cell on the scale of the ratings, if the design crosses factors."""
    cells = Cells.of(data)
    if cells is None or len(cells.levels.columns) < 2:
        return None
    means = cells.estimate(human_values(data), np.eye(len(cells.levels)), seed=0)
    return {
        "factors": list(cells.levels),
        "cells": [
            {"levels": list(row)} | mean for row, mean in zip(cells.levels.to_numpy(), means, strict=True)
        ],
    }


def by_condition(data: HumanData, scores: pd.DataFrame, *, seed: int) -> Row | None:
    """People's and each model's means and effects, each in SDs of its own scores."""
    cells = Cells.of(data)
    if cells is None:
        return None
    contrasts, size = cells.contrasts(), len(cells.levels)
    weights = np.vstack([np.eye(size), *contrasts.values()])

    def series(values: Floats) -> Row:
        scaled, known = values.copy(), ~np.isnan(values)
        scaled[known] = standardised(values[known]) if len(np.unique(values[known])) > 1 else 0
        rows = cells.estimate(scaled, weights, seed)
        return {"means": rows[:size], "effects": rows[size:]}

    people, models = series(human_values(data)), []
    for name in scores:
        models.append({"name": name} | series(scores[name].to_numpy()))
        for own, human in zip(models[-1]["effects"], people["effects"], strict=True):
            own["verdict"] = _verdict(own, human)
    for effect in people["effects"]:
        effect["verdict"] = "shown" if _sign(effect) else "inconclusive"
    return {"conditions": cells.names, "effects": list(contrasts), "people": people, "models": models}


def _sign(effect: Row) -> int:
    low, high = effect["ci"] or (0, 0)
    return 1 if low > NOTHING else -1 if high < -NOTHING else 0


def _verdict(own: Row, human: Row) -> str:
    if not _sign(own):
        return "absent" if own["ci"] and max(map(abs, own["ci"])) <= NOTHING else "inconclusive"
    return "model only" if not _sign(human) else "same" if _sign(own) == _sign(human) else "opposite"
