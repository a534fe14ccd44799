"""The measures that turn composed vectors into a score. A model's `measure` setting names one."""

from typing import NamedTuple

from composes_web.stimuli import Task


class Measure(NamedTuple):
    summary: str
    requires: str = ""


MEASURES: dict[Task, dict[str, Measure]] = {task: {} for task in Task}
