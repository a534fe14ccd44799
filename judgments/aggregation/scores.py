"""Ratings made comparable across participants, and scores from choices."""

import numpy as np
import pandas as pd


def z_scores(participant: pd.Series, value: pd.Series) -> pd.Series:
    """Each rating in its participant's standard deviations (n - 1) from their mean.

    A participant whose ratings never vary has no z-scores, nor has a rating without a participant.
    """
    own = value.astype(float).groupby(participant)
    varies = own.transform("max") > own.transform("min")
    return ((value - own.transform("mean")) / own.transform("std")).where(varies)


def magnitude_scores(participant: pd.Series, value: pd.Series) -> pd.Series:
    """ln(response / reference), z-scored within each participant (Bard, Robertson & Sorace 1996).

    A participant's reference is a constant, which z-scoring removes. A response of 0 or less has no score.
    """
    return z_scores(participant, np.log(value.where(value > 0)))


def choice_values(shown: pd.Series, best: pd.Series, worst: pd.Series | None = None) -> pd.Series:
    """The outcome of each appearance of a stimulus in a choice: 1 if chosen, -1 if named worst, else 0.

    A stimulus's mean outcome is its score: the share of its forced choices that it won, or its best-worst
    score, (times best - times worst) / appearances.
    """
    chosen = (shown == best).astype(float)
    return chosen if worst is None else chosen - (shown == worst)
