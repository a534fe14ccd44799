"""Simulate equally good models: how often is one called better, and do the 95% intervals cover the truth?

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.comparison_null [SIMULATIONS]

Stimuli of one item share most of their true value, and most of each model's error. People rate on 7 points,
each with their own bias. The true correlation comes from one very large draw.
"""

import sys

import numpy as np
import pandas as pd

from evaluation.stats.bootstrap import bootstrap, mean_of, spearman_of
from evaluation.stats.comparison import compare_accuracies, compare_correlations, williams
from evaluation.stats.correlations import spearman

DESIGNS = [(16, 4, 2), (24, 4, 2), (100, 4, 2), (60, 1, 2), (48, 2, 5)]  # items, stimuli an item, models
RATERS = 10


def simulate(rng, items, size, models):
    item = np.repeat(np.arange(items), size)

    def effect():
        return 0.8 * rng.normal(size=items)[item] + 0.6 * rng.normal(size=len(item))

    truth = effect()
    felt = truth[:, None] + rng.normal(size=(len(item), RATERS)) + 0.3 * rng.normal(size=RATERS)
    human = np.clip(np.round(4 + 1.2 * felt), 1, 7).mean(axis=1)
    return item, human, pd.DataFrame({f"m{i}": truth + 1.2 * effect() for i in range(models)})


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


def correctness(scores, human):
    return scores.gt(0).eq(human > 4, axis=0).astype(float)


def trial(rng, design, true_rho, true_accuracy):
    item, human, scores = simulate(rng, *design)
    seed, correct = int(rng.integers(2**32)), correctness(scores, human)
    pairs = compare_correlations(scores, human, item, seed=seed)
    x, y = scores.to_numpy().T[:2]
    [rho] = bootstrap(item, spearman_of(x[:, None], human), seed=seed)
    [accuracy] = bootstrap(item, mean_of(correct[["m0"]].to_numpy()), seed=seed)
    return {
        "rejects: rho": any(pair.winner for pair in pairs),
        "accuracy": any(pair.winner for pair in compare_accuracies(correct, item, seed=seed)),
        "Williams": williams(spearman(x, human), spearman(y, human), spearman(x, y), len(x)) < 0.05,
        "covers: rho": covers(rho.interval(), true_rho),
        "difference": covers(pairs[0].ci, 0),
        "share right": covers(accuracy.interval(), true_accuracy),
    }


def main(simulations):
    rng, rows = np.random.default_rng(2011), {}
    for design in DESIGNS:
        large = [simulate(rng, 5000, design[1], 1)[1:] for _ in range(100)]
        true_rho = np.mean([spearman(scores["m0"].to_numpy(), human) for human, scores in large])
        true_accuracy = np.mean([correctness(scores, human)["m0"].mean() for human, scores in large])
        trials = pd.DataFrame([trial(rng, design, true_rho, true_accuracy) for _ in range(simulations)])
        rows["{} items x {}, {} models".format(*design)] = 100 * trials.mean()
    print(f"Percent of {simulations:,} simulations", pd.DataFrame(rows).T.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
