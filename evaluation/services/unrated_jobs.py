"""Queueing the scoring of unrated stimuli. The work, and the numeric libraries, are in `unrated`."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.urls import reverse

from composes_web.errors import UserError
from composes_web.jobs import services as jobs
from composes_web.jobs.models import Job
from composes_web.projects.models import Project
from composes_web.stimuli import Task

HANDLER = "evaluation.services.unrated.score_as_job"
MOST_STIMULI = 30_000


@transaction.atomic
def start(
    *,
    project: Project,
    records: Sequence[dict[str, Any]],
    marked: bool,
    task: Task,
    models: Sequence[str],
    space: str,
) -> Job:
    if not 0 < len(records) <= MOST_STIMULI:
        raise UserError(
            f"The site scores from 1 to {MOST_STIMULI:,} stimuli at once. For more, use composes score."
        )
    if task.paired and (single := next((row for row in records if not row["text2"]), None)):
        raise UserError(f"{task.capitalize()} needs pairs, and “{single['text']}” has no second text.")
    job = jobs.enqueue(
        project=project,
        title=f"Score {len(records):,} stimul{'us' if len(records) == 1 else 'i'} for {task}",
        handler=HANDLER,
        params={"records": records, "marked": marked, "task": task, "models": models, "space": space},
    )
    Job.objects.filter(pk=job.pk).update(link=reverse("scored", args=[job.pk]))
    return job
