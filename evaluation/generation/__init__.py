"""Stimuli from templates, and the ready designs. `evaluation.generation.generator` is the way in."""

import tomllib
from functools import cache
from importlib import resources

MAX_SEED = 2**31 - 1


@cache
def examples() -> dict[str, dict[str, str]]:
    """Templates to start from, by name, each with its `title` and `template`."""
    return tomllib.loads(resources.files(__name__).joinpath("examples.toml").read_text(encoding="utf-8"))
