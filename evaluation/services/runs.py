"""Starting a run. Importing this loads no numeric library; the work is in `running`."""

from collections.abc import Sequence

from django.db import transaction

from composes_web.errors import UserError
from composes_web.jobs import services as jobs
from composes_web.projects.models import Project
from composes_web.stimuli import Task
from evaluation.models import Run
from judgments.models import Study
from modeling.registry import default_models, get_setup
from modeling.services import scoring, spaces

NESTED_UP_TO = 100_000  # ratings; beyond that, a mixed model for each pair of models takes many minutes


def choose_models(names: Sequence[str], task: Task) -> list[str]:
    """The named models, checked; each in its one spelling; or the default ones."""
    return list(dict.fromkeys(get_setup(name, task).name for name in names)) or default_models(task)


def space_choices(project: Project) -> list[tuple[str, str]]:
    named = spaces.scoring_spaces(project).values_list("name", "name")
    return [("", "default (made from the encoder)"), *named]


def has_data(study: Study) -> bool:
    return study.ratings.included().exists() or study.summaries.exists()


def nests_by_default(study: Study) -> bool:
    return study.ratings.count() <= NESTED_UP_TO


@transaction.atomic
def start(
    *,
    study: Study,
    models: Sequence[str] = (),
    space: str = "",
    nested: bool | None = None,
    seed: int = 0,
    send: bool = True,
) -> Run:
    """Queue a run. With `send=False` no worker is told, and the caller runs its job."""
    names = choose_models(models, Task(study.task))
    if not has_data(study):
        raise UserError(
            f'"{study}" has no ratings from participants who finished, so nothing to compare with.'
        )
    scoring.check(project=study.project, models=names, task=Task(study.task), space=space)
    nested = nests_by_default(study) if nested is None else nested
    run = Run.objects.create(study=study, model_names=names, space=space, nested=nested, seed=seed)
    run.job = jobs.enqueue(
        project=study.project,
        title=f"Compare models with {study}",
        handler="evaluation.services.running.execute",
        params={"run_id": run.pk},
        link=run.get_absolute_url(),
        send=send,
    )
    run.save()
    return run


def repeat(run: Run) -> Run:
    """The same settings, on today's ratings."""
    return start(study=run.study, models=run.model_names, space=run.space, nested=run.nested, seed=run.seed)


def is_stale(run: Run) -> bool:
    from judgments.services.frames import fingerprint

    return bool(run.fingerprint) and run.fingerprint != fingerprint(run.study)
