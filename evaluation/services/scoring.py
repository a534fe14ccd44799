"""Several models' scores for the same stimuli, rounded once so that every later figure agrees."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from composes_web.projects.models import Project
from composes_web.stimuli import PlainStimulus, Task
from evaluation.findings.run import Progress, Scored, score_columns
from evaluation.services.tables import as_json
from evaluation.stats.correlations import round_scores
from judgments.importing.mapping import guess_stimulus_mapping
from judgments.importing.sources import open_source
from judgments.importing.stimuli import read_stimuli
from modeling.services import scoring, spaces

TARGET = re.compile(r"\*([^*]+)\*")
COLUMNS = ("item", "condition", "role", "text", "text2", "context")


def score_all(
    *,
    project: Project,
    models: Sequence[str],
    stimuli: Sequence[PlainStimulus],
    task: Task,
    space: str,
    progress: Progress,
) -> dict[str, Scored]:
    found, vectors = {}, spaces.get_space(project, space) if space else None
    for done, name in enumerate(models):

        def report(share: float, message: str = "", done: int = done, name: str = name) -> None:
            progress(
                (done + share) / len(models), f"Scoring with {name}" + (f": {message}" if message else "")
            )

        report(0)
        scores = scoring.score(
            project=project, model=name, stimuli=stimuli, task=task, space=vectors, progress=report
        )
        given = [score.probabilities or {} for score in scores]
        found[name] = Scored(
            values=round_scores(pd.Series([score.value for score in scores], dtype=float)),
            reasons=[score.reason for score in scores],
            skipped=Counter(word for score in scores for word in score.skipped),
            probabilities=pd.DataFrame(given) if any(given) else None,
        )
    return found


def score_file(
    *,
    project: Project,
    source: Path,
    task: Task,
    models: Sequence[str],
    space: str,
    report: Callable[[str], None],
) -> dict[str, Any]:
    """A stimulus table with each model's scores beside it. Nothing is stored."""
    table = open_source(source).table
    stimuli = read_stimuli(table, guess_stimulus_mapping(table, task), paired=task.paired)
    said = set()

    def report_once(share: float, message: str) -> None:
        if message not in said:
            said.add(message)
            report(message)

    for note in stimuli.notes:
        report(note)
    plain = [
        plain_stimulus(row.text, row.text2, row.context, marked=stimuli.marks_target) for row in stimuli.rows
    ]
    scored = score_all(
        project=project, models=models, stimuli=plain, task=task, space=space, progress=report_once
    )
    for name, found in scored.items():
        if missed := sum(map(bool, found.reasons)):
            report(f"{name} does not cover {missed:,} of {len(plain):,} stimuli: see {name}_not_covered.")

    own = pd.DataFrame([{name: getattr(row, name) for name in COLUMNS} | row.extra for row in stimuli.rows])
    scores = score_columns(scored)
    own = own.loc[:, (own != "").any()].rename(columns={name: f"{name} (kept)" for name in scores})
    return as_json(pd.concat([own, scores], axis=1))


def plain_stimulus(*texts: str, marked: bool) -> PlainStimulus:
    """A model sees a target word without the asterisks that mark it."""
    return PlainStimulus(*(TARGET.sub(r"\1", text) if marked else text for text in texts))
