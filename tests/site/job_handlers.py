"""Handlers for the job tests, importable by a real worker."""

import os
import time
from pathlib import Path

from composes_web.errors import UserError
from composes_web.projects.models import Project


def square(attempt, *, n):
    attempt.progress(0.5, "Squaring")
    if n < 0:
        raise UserError("No negatives.")
    return n * n


def squares(attempt, *, numbers):
    attempt.fan_out(square, [{"n": n} for n in numbers], then=total)


def total(attempt, *, numbers):
    return sum(attempt.part_results())


def rename(attempt, *, name):
    with attempt.finishing():
        Project.objects.update(name=name)


def crash(attempt):
    raise KeyError("secret detail")


def hang_once(attempt, *, marker):
    if not Path(marker).exists():
        Path(marker).write_text(str(os.getpid()))
        time.sleep(60)
    return "second attempt"
