"""Every model that can score stimuli. Forms, commands and the docs' tables all come from here.

A new model is a scorer and an entry in one of this package's lists. Importing this loads no numeric library.
"""

import re

from composes_web.errors import UserError
from composes_web.stimuli import Task
from modeling.registry import (
    baselines,
    composition,
    generative,
    modern,
    morphology,
    networks,
    plugins,
    strudel,
)
from modeling.registry.entry import Model, Parameter, Setup

__all__ = ["MODELS", "Model", "Parameter", "Setup", "default_models", "get_setup", "models_for"]

_ENTRIES = [
    *baselines.ENTRIES,
    *composition.ENTRIES,
    *networks.ENTRIES,
    *strudel.ENTRIES,
    *generative.ENTRIES,
    *morphology.ENTRIES,
    *modern.ENTRIES,
]
MODELS: dict[str, Model] = {entry.name: entry for entry in _ENTRIES}
MODELS |= plugins.installed(MODELS)


def models_for(task: Task) -> list[Model]:
    return [model for model in MODELS.values() if task in model.tasks]


def default_models(task: Task) -> list[str]:
    """Those that a run uses unless told otherwise. They are quick, and work with any space."""
    return [model.name for model in models_for(task) if model.by_default]


def get_setup(written: str, task: Task) -> Setup:
    """Read `name` or `name:key=value,key=value`."""
    name, _, rest = (part.strip() for part in written.partition(":"))
    model = MODELS.get(name) or MODELS.get(name.lower())
    if model is None or task not in model.tasks:
        problem = f"“{name}” has no measure of {task}" if model else f"There is no model “{name}”"
        raise UserError(f"{problem}. Choose from: {', '.join(each.name for each in models_for(task))}.")
    pairs = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", rest) if part]
    if not all(equals for _, equals, _ in pairs):
        raise UserError(f"Write a model's settings as {name}:KEY=VALUE,KEY=VALUE, not “{written}”.")
    return Setup.of(model, task, {key.strip().lower(): value.strip() for key, _, value in pairs})
