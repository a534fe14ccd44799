"""What the lexical tasks share: rows that a space may not cover, and questions with choices."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from composes_web.errors import UserError
from evaluation.charts import COLOURS, GREY, Chart, chart
from evaluation.experiments.entry import Section
from modeling.scorers import DECIMALS

_CHOICES = re.compile(r"(distrac?t[eo]r|foil|choice|option|alternative)s?[\W_]*(\d*|[a-z])", re.IGNORECASE)
MOST_BARS = 30


def split_covered(table: pd.DataFrame, obstacles: Sequence[str]) -> tuple[pd.DataFrame, list[Section]]:
    """The rows with no obstacle, and a section that lists any others."""
    missed = np.array([bool(each) for each in obstacles])
    if missed.all():
        raise UserError(f"The space covers none of the rows. For the first: {obstacles[0]}.")
    left_out = table.assign(reason=obstacles)[missed]
    sections = [Section("Not covered", left_out, "These are in no figure but the coverage.")]
    return table[~missed].reset_index(drop=True), sections * bool(missed.any())


def covering(covered: pd.DataFrame, table: pd.DataFrame, things: str) -> str:
    return f"It covers {len(covered):,} of the {len(table):,} {things}."


def distractors(table: pd.DataFrame) -> list[list[str]]:
    """Each row's choices, from one cell or from a column for each."""
    cells = table[[name for name in table.columns if _CHOICES.fullmatch(name)]].to_numpy()
    return [[part.strip() for part in re.split("[;,|]", ";".join(row)) if part.strip()] for row in cells]


def choose(choices: Sequence[str], cosines: np.ndarray) -> dict[str, Any]:
    """The first choice is the right one. Choices that tie share the credit."""
    best = np.flatnonzero(cosines.round(DECIMALS) == cosines.round(DECIMALS).max())
    chosen = " or ".join(choices[at] for at in best.tolist())
    return {"chosen": chosen, "credit": float(best[0] == 0) / len(best), "chance": 1 / len(choices)}


def bars(names: Sequence[str], series: Mapping[str, Sequence[float]], measure: str) -> Chart | None:
    """Ours, and then the baseline in grey."""
    if not 1 < len(names) <= MOST_BARS:
        return None
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "y": list(names), "x": list(values)}
        | {"marker": {"color": colour}}
        for (name, values), colour in zip(series.items(), (COLOURS[0], GREY), strict=True)
    ]
    down = {"type": "category", "autorange": "reversed"}
    return chart(traces, label=measure, x=measure, height=120 + 36 * len(names), showlegend=True, yaxis=down)
