"""Shared lemmas: the baseline that any model of meaning has to beat."""

from collections.abc import Sequence
from functools import cache

from composes_web.stimuli import PlainStimulus, Task
from modeling import text
from modeling.files import Progress, quiet
from modeling.scorers import Score


def score(
    stimuli: Sequence[PlainStimulus], task: Task, source: None = None, progress: Progress = quiet
) -> list[Score]:
    @cache
    def lemmas_of(word: str) -> list[str]:
        return [text.lemma(part.lower()) for part in text.parts(word)]

    def score_pair(stimulus: PlainStimulus) -> Score:
        first, second = (
            {lemma for word in text.words(side) for lemma in lemmas_of(word)}
            for side in (stimulus.text, stimulus.text2)
        )
        if not (first and second):
            return Score(None, "no words")
        return Score(len(first & second) / len(first | second if task is Task.SIMILARITY else second))

    return [score_pair(stimulus) for stimulus in stimuli]
