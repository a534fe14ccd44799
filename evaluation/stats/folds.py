"""Which stimuli a threshold or a baseline is fitted on, and which it is tested on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from composes_web.stimuli import Task
from evaluation.stats.correlations import Codes

FOLDS = 5
WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Folds:
    method: str  # "split" or "cross-validation"
    parts: list[tuple[Codes, Codes]]  # row positions: to fit on, to test on
    cluster: Codes  # what to resample as a whole, since it decides its stimuli's labels together
    by_template: bool  # whether whole templates are held out; not where there are too few


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def templates(texts: Iterable[str], second_texts: Iterable[str]) -> Codes:
    """A code for what is left of each pair without the words that its sides share, in either order.

    "all dogs / some dogs" and "some cats / all cats" have one template: their quantifier pair. Texts with the
    same words are told apart by those words.
    """

    def template(first: str, second: str) -> frozenset[frozenset[str]]:
        a, b = frozenset(words(first)), frozenset(words(second))
        return frozenset([a] if a == b else [a - b, b - a])

    return pd.factorize(pd.Series(map(template, texts, second_texts), dtype=object))[0]


def stimulus_templates(stimuli: pd.DataFrame, task: Task) -> pd.Series:
    """A set's own `template` column is used where it has one."""
    second = stimuli["text2"] if task.paired else stimuli["text"]
    found = pd.Series(templates(stimuli["text"], second), index=stimuli.index, dtype=object)
    return stimuli["template"].astype(object).where(stimuli["template"] != "", found)


def plan_folds(
    item: ArrayLike, template: ArrayLike, split: ArrayLike, label: Codes, *, seed: int = 0
) -> Folds:
    """The set's own training and test splits if it has both; else folds that share no item or template."""
    items, kinds = (pd.factorize(pd.Index(values))[0] for values in (item, template))
    train, test = (np.flatnonzero(np.asarray(split) == name) for name in ("train", "test"))
    if len(train) and len(test):
        return Folds("split", [(train, test)], items, by_template=False)

    by_template = bool(kinds.max() + 1 >= FOLDS)
    kinds = kinds if by_template else items
    linked = _linked(items, kinds)
    # Where items and templates cross, everything is linked, and each must be held out separately.
    crossed = np.bincount(linked).max() > len(linked) / 3
    cluster = min(items, kinds, key=np.max) if crossed else linked

    rng = np.random.default_rng(seed)
    fold = (
        _deal(items, label, rng) * FOLDS + _deal(kinds, label, rng) if crossed else _deal(linked, label, rng)
    )
    parts = []
    for test in (np.flatnonzero(fold == number) for number in np.unique(fold)):
        train = np.flatnonzero(~np.isin(items, items[test]) & ~np.isin(kinds, kinds[test]))
        parts.append((train, test))
    return Folds("cross-validation", parts, cluster, by_template)


def _linked(items: Codes, kinds: Codes) -> Codes:
    """Groups of stimuli joined by any chain of shared items and templates."""
    size = items.max() + kinds.max() + 2
    edges = sparse.coo_array((np.ones(len(items)), (items, items.max() + 1 + kinds)), shape=(size, size))
    return connected_components(edges, directed=False)[1][items]


def _deal(group: Codes, label: Codes, rng: np.random.Generator) -> Codes:
    """Deal whole groups to the folds in turn, by label and size, so that the folds resemble each other."""
    sizes = np.bincount(group)
    usual_label = np.round(np.bincount(group, label) / sizes)
    return np.argsort(np.lexsort((rng.random(len(sizes)), -sizes, usual_label)))[group] % FOLDS
