"""Time 2,000 bootstrap resamples of Spearman's rho for 10 models on SICK, against scipy.stats.bootstrap.

    COMPOSES_TEST_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python -m benchmarks.bootstrap_speed

The models are SICK's ratings plus seeded noise, so every score is distinct: the slowest case for us. scipy
gets its fastest form: one vectorised call for all models, which ranks the human side once a resample.
"""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from evaluation.stats.bootstrap import RESAMPLES, bootstrap, spearman_of


def with_scipy(scores, human):
    def statistic(rows, axis):
        people = stats.rankdata(human[rows], axis=axis)
        ranks = (stats.rankdata(column[rows], axis=axis) for column in scores.T)
        return np.array([stats.pearsonr(model, people, axis=axis).statistic for model in ranks])

    rows = (np.arange(len(human)),)
    result = stats.bootstrap(rows, statistic, n_resamples=RESAMPLES, batch=50, method="percentile", rng=1)
    return np.transpose(result.confidence_interval)


def with_composes(scores, human):
    return np.array(
        [draws.interval() for draws in bootstrap(np.arange(len(human)), spearman_of(scores, human))]
    )


def noisy_models(human):
    return human[:, None] + np.random.default_rng(0).normal(size=(len(human), 10)) * np.linspace(0.5, 2, 10)


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main():
    sick = pd.read_csv(Path(os.environ["COMPOSES_TEST_DATA"]) / "judgments/sick/SICK.txt.gz", sep="\t")
    human = sick["relatedness_score"].to_numpy()
    scores = noisy_models(human)

    ours, our_time = timed(with_composes, scores, human)
    theirs, their_time = timed(with_scipy, scores, human)
    print(f"{len(human):,} pairs: scipy {their_time:.1f} s, COMPOSES {our_time:.2f} s of CPU")
    print(f"{their_time / our_time:.1f} times as fast; ends differ by {abs(ours - theirs).max():.4f} at most")
    large = np.tile(human, 10)
    _, large_time = timed(with_composes, noisy_models(large), large)
    print(f"{10 * len(human):,} pairs: COMPOSES {large_time:.1f} s")


if __name__ == "__main__":
    main()
