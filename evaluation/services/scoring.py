"""Several models' scores for the same stimuli, rounded once so that every later figure agrees."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from composes_web.projects.models import Project
from composes_web.stimuli import PlainStimulus, Task
from evaluation.findings.data import HumanData
from evaluation.findings.run import Progress, Scored, score_columns
from evaluation.services import heads, runs, uploads
from evaluation.services.heads import Context
from evaluation.services.tables import as_json
from evaluation.stats.correlations import round_scores
from judgments.importing.mapping import guess_stimulus_mapping
from judgments.importing.sources import open_source
from judgments.importing.stimuli import read_stimuli
from modeling.registry import Setup, get_setup
from modeling.scorers import Score
from modeling.services import pretrained, scoring, spaces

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
    ratings: HumanData | None = None,
    seed: int = 0,
    shown: np.ndarray | None = None,
) -> dict[str, Scored]:
    """Heads train on `ratings`, which are of the same stimuli. A mask, `shown`, keeps some of the scores."""
    found, vectors = {}, spaces.get_space(project, space) if space else None
    for done, name in enumerate(models):

        def report(share: float, message: str = "", done: int = done, name: str = name) -> None:
            progress(
                (done + share) / len(models), f"Scoring with {name}" + (f": {message}" if message else "")
            )

        report(0)
        setup, context = get_setup(name, task), Context(project, stimuli, task, vectors, report)
        scores, training = _scores(setup, context, ratings, seed)
        scores = scores if shown is None else list(compress(scores, shown))
        given = [score.probabilities or {} for score in scores]
        found[name] = Scored(
            values=round_scores(pd.Series([score.value for score in scores], dtype=float)),
            reasons=[score.reason for score in scores],
            skipped=Counter(word for score in scores for word in score.skipped),
            probabilities=pd.DataFrame(given) if any(given) else None,
            origin=uploads.credit(project, setup)
            if setup.model.needs == "upload"
            else pretrained.credit(setup),
            training=training,
        )
    return found


def _scores(setup: Setup, context: Context, ratings: HumanData | None, seed: int) -> tuple[list[Score], str]:
    """A model's scores, and for a head what it was trained and scored on."""
    project, stimuli, task, space, progress = context
    if setup.model.needs == "upload":
        return uploads.score(uploads.of(project, setup), stimuli), ""
    if setup.model.needs == "ratings" and ratings:
        base = runs.base_of(setup)
        given = _scores(base, context, None, seed)[0] if base else None
        return heads.score(setup, ratings, context, seed=seed, base=given)
    return scoring.score(
        project=project, model=setup.name, stimuli=stimuli, task=task, space=space, progress=progress
    ), ""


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
