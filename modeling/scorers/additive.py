"""A text is the sum of its words' unit-length vectors (Mitchell and Lapata 2010)."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from composes_web.stimuli import PlainStimulus, Task
from modeling import measures
from modeling.files import Progress, quiet
from modeling.scorers import Score, sides
from modeling.spaces.lookup import Reading, read_texts
from modeling.spaces.store import VectorSpace

CACHED_NUMBERS = 20_000_000
REPORT_EVERY = 1000


def score(
    stimuli: Sequence[PlainStimulus], task: Task, source: VectorSpace, progress: Progress = quiet
) -> list[Score]:
    return score_sums(stimuli, task, source, source.unit, progress)


def score_sums(
    stimuli: Sequence[PlainStimulus],
    task: Task,
    space: VectorSpace,
    term: Callable[[str], np.ndarray],
    progress: Progress,
) -> list[Score]:
    """Score texts composed as the sum of `term(label)` over their words."""
    readings = read_texts(space, (side for stimulus in stimuli for side in sides(stimulus, task)))
    term = lru_cache(maxsize=CACHED_NUMBERS // space.manifest["dims"])(term)
    scores = []
    for done, stimulus in enumerate(stimuli):
        if done % REPORT_EVERY == 0:
            progress(done / len(stimuli), f"Composing {len(stimuli):,} stimuli")
        scores.append(_score([readings[side] for side in sides(stimulus, task)], task, term))
    return scores


def _score(readings: list[Reading], task: Task, term: Callable[[str], np.ndarray]) -> Score:
    skipped = tuple(dict.fromkeys(word for reading in readings for word in reading.skipped))
    if obstacles := [reading.obstacle for reading in readings if reading.obstacle]:
        return Score(None, "; ".join(dict.fromkeys(obstacles)), skipped)
    # Sorted, so that texts with the same words get the very same sum.
    terms = [np.array([term(label) for label in sorted(reading.labels)]) for reading in readings]
    if task is Task.PLAUSIBILITY:
        return Score.of(measures.coherence(terms[0]), otherwise="fewer than two words", skipped=skipped)
    first, second = (side.sum(axis=0) for side in terms)
    value = measures.cosine(first, second) if task is Task.SIMILARITY else measures.inclusion(second, first)
    return Score.of(value, otherwise="the words' vectors cancel out", skipped=skipped)
