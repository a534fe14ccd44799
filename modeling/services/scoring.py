from collections.abc import Sequence
from importlib import import_module
from typing import Any

from django.conf import settings

from composes_web.errors import UserError
from composes_web.projects.models import Project
from composes_web.stimuli import PlainStimulus, Task
from modeling.files import Progress, quiet
from modeling.models import Space
from modeling.registry import get_model
from modeling.scorers import Score
from modeling.services import spaces

__all__ = ["Score", "score"]


def score(
    *,
    project: Project,
    model: str,
    stimuli: Sequence[PlainStimulus],
    task: Task,
    space: Space | None = None,
    progress: Progress | None = None,
) -> list[Score]:
    """A score for each stimulus, in order. Without `space` the default one is used, and made if need be."""
    task, progress = Task(task), progress or quiet
    entry = get_model(model, task)
    source: Any = None
    if entry.needs == "space":
        space = space or spaces.default_space(project, progress)
        if space.project_id != project.pk:
            raise UserError("That space belongs to another project.")
        if not space.of_words:
            raise UserError(f"The rows of “{space}” are not words, so {model} cannot compose them.")
        source = spaces.open_space(space)
    elif entry.needs == "encoder":
        from modeling.encoder import load_encoder

        progress(0, f"Loading the encoder {settings.COMPOSES_ENCODER}")
        source = load_encoder(settings.COMPOSES_ENCODER)
    return import_module(entry.module).score(stimuli, task, source, progress)
