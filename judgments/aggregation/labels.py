"""Label distributions, majority vote and Dawid-Skene.

Each function takes parallel sequences with one entry a rating. A distribution is a data frame with a row for
each stimulus and a column for each label, both in sorted order unless `labels` gives the columns.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

MAX_ITERATIONS = 200
TOLERANCE = 1e-6


@dataclass(frozen=True)
class DawidSkene:
    posterior: pd.DataFrame  # stimuli x labels; each row sums to 1
    prior: pd.Series  # the share of each true label
    participants: pd.Index
    confusion: NDArray[np.float64]  # participants x true label x given label
    converged: bool

    @property
    def labels(self) -> pd.Series:
        return self.posterior.idxmax(axis=1)

    @property
    def accuracy(self) -> pd.Series:
        """Each participant's estimated chance of giving the true label."""
        return pd.Series(np.einsum("pzz,z->p", self.confusion, self.prior), index=self.participants)


def vote_counts(
    stimulus: ArrayLike, label: ArrayLike, *, labels: Sequence[Hashable] | None = None
) -> pd.DataFrame:
    rows, stimuli = _encode(stimulus)
    columns, names = _encode(label, labels)
    counts = np.bincount(rows * len(names) + columns, minlength=len(stimuli) * len(names))
    return pd.DataFrame(counts.reshape(len(stimuli), len(names)), index=stimuli, columns=names)


def majority_vote(counts: pd.DataFrame, *, tie_break: pd.DataFrame | None = None) -> pd.Series:
    """The label with most votes. A tie gives a missing value, unless `tie_break` favours one tied label."""
    leading = counts.eq(counts.max(axis=1), axis=0)
    if tie_break is not None:
        support = tie_break.where(leading, -1.0)
        leading = support.ge(support.max(axis=1) - TOLERANCE, axis=0)
    return leading.idxmax(axis=1).where(leading.sum(axis=1) == 1)


def dawid_skene(
    stimulus: ArrayLike,
    participant: ArrayLike,
    label: ArrayLike,
    *,
    labels: Sequence[Hashable] | None = None,
    smoothing: float = 0.5,
    trust: float = 1.0,
) -> DawidSkene:
    """Estimate true labels and each participant's confusion matrix by EM (Dawid & Skene 1979).

    posterior(z) is proportional to prior(z) * prod_j confusion_j[z, label_j], starting from vote shares.
    Every cell of a confusion matrix starts with `smoothing` pseudo-counts and its diagonal with `trust`
    more, so that a newcomer counts as better than chance, and never as infallible.
    """
    rows, stimuli = _encode(stimulus)
    people, participants = _encode(participant)
    given, names = _encode(label, labels)
    k = len(names)
    answers = sparse.csr_array(
        (np.ones(len(rows)), (rows, people * k + given)), shape=(len(stimuli), len(participants) * k)
    )
    by_participant = answers.T.tocsr()
    pseudo_counts = smoothing + trust * np.eye(k)
    posterior = answers @ np.tile(np.eye(k), (len(participants), 1))
    posterior /= posterior.sum(axis=1, keepdims=True)

    for _ in range(MAX_ITERATIONS):
        prior = (posterior.sum(axis=0) + 1) / (len(stimuli) + k)
        confusion = (by_participant @ posterior).reshape(-1, k, k) + pseudo_counts  # given x true
        confusion /= confusion.sum(axis=1, keepdims=True)
        log_odds = answers @ np.log(confusion).reshape(-1, k) + np.log(prior)
        previous, posterior = posterior, np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        if converged := bool(np.abs(posterior - previous).max(initial=0) < TOLERANCE):
            break

    return DawidSkene(
        posterior=pd.DataFrame(posterior, index=stimuli, columns=names),
        prior=pd.Series(prior, index=names),
        participants=participants,
        confusion=confusion.transpose(0, 2, 1),
        converged=converged,
    )


def _encode(values: ArrayLike, known: Sequence[Hashable] | None = None) -> tuple[NDArray[np.intp], pd.Index]:
    index = pd.Index(values)
    names = index.dropna().unique().sort_values() if known is None else pd.Index(known)
    codes = names.get_indexer(index)
    if (codes < 0).any():
        raise ValueError(f"{index[codes < 0][0]!r} is missing or not among the labels")
    return codes, names
