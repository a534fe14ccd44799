"""Models against graded judgments: correlations, the share of the ceiling, and minimal pairs."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from evaluation.findings.data import HumanData
from evaluation.plain import Row
from evaluation.stats import bootstrap as boot
from evaluation.stats.ceilings import split_half
from evaluation.stats.correlations import kendall, pearson, spearman
from evaluation.stats.minimal_pairs import find_pairs, pair_accuracy

OF_MEANS = {
    "rho_mean": (spearman, boot.spearman_of),
    "pearson": (pearson, boot.pearson_of),
    "kendall": (kendall, boot.kendall_of),
}
KEYS = [f"{name}{part}" for name in ("rho_all", *OF_MEANS) for part in ("", "_ci")] + ["ceiling_share"]


def correlate(
    data: HumanData, scores: pd.DataFrame, *, ceiling: float | None, seed: int, step: Callable[[], None]
) -> dict[str, Row]:
    """Each model's correlations with their intervals, on the stimuli that it covers."""
    found: dict[str, Row] = {name: {} for name in scores}
    for rows, names in _by_coverage(scores):
        x, human, item = scores.loc[rows, names].to_numpy(), data.human[rows], data.item[rows]
        for key, (figure, statistic) in OF_MEANS.items():
            step()
            for name, column, draws in zip(
                names, x.T, boot.bootstrap(item, statistic(x, human), seed=seed), strict=True
            ):
                found[name] |= {key: figure(column, human), f"{key}_ci": draws.interval()}

        ratings = data.ratings_of(rows)
        if ratings.empty:
            continue
        own = ceiling if rows.all() else split_half(ratings["stimulus"], ratings["value"], seed=seed).ceiling
        for name, figures in zip(
            names, _with_all_ratings(ratings, scores[names], data.item, seed), strict=True
        ):
            found[name] |= figures | {"ceiling_share": found[name]["rho_mean"] / own if own else None}
    return found


def minimal_pairs(data: HumanData, scores: pd.DataFrame, *, seed: int) -> dict[str, list[Row]]:
    """For each model, its accuracy on the minimal pairs of each factor that varies within items."""
    factors = data.factors if len(data.factors.columns) else data.stimuli[["condition"]]
    found: dict[str, list[Row]] = {name: [] for name in scores}
    item = data.item
    matched = item * 2 + (data.stimuli["direction"] == "reverse").to_numpy()
    for factor in factors:
        pairs = find_pairs(matched, factors, factor)
        for name in scores:
            if result := pair_accuracy(pairs, scores[name].to_numpy(), data.human, item, seed=seed):
                found[name].append({"factor": factor, **asdict(result)})
    return found


def _by_coverage(scores: pd.DataFrame) -> Iterator[tuple[np.ndarray, list[str]]]:
    """Models that cover the same stimuli, and so share their resamples."""
    groups: dict[bytes, list[str]] = {}
    for name in scores:
        groups.setdefault(scores[name].notna().to_numpy().tobytes(), []).append(name)
    for key, names in groups.items():
        if (rows := np.frombuffer(key, dtype=bool)).any():
            yield rows, names


def _with_all_ratings(ratings: pd.DataFrame, scores: pd.DataFrame, item: np.ndarray, seed: int) -> list[Row]:
    # Equal ratings of one stimulus are one weighted row to the bootstrap.
    cells = ratings.groupby(["stimulus", "value"]).size()
    stimulus, value = (cells.index.get_level_values(level).to_numpy() for level in (0, 1))
    statistic = boot.spearman_of(scores.to_numpy()[stimulus], value, repeats=cells.to_numpy())
    return [
        {
            "rho_all": spearman(column[ratings["stimulus"]], ratings["value"].to_numpy()),
            "rho_all_ci": draws.interval(),
        }
        for column, draws in zip(
            scores.to_numpy().T, boot.bootstrap(item[stimulus], statistic, seed=seed), strict=True
        )
    ]
