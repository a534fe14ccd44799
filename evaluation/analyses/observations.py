"""A study's ratings as the table that its analyses fit."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evaluation.analyses.designs import NO_CONDITION, RESERVED, factors_of
from evaluation.findings.data import Answer, HumanData
from evaluation.findings.regression import Observations
from evaluation.stats.folds import words
from evaluation.stats.mixed import syntax
from evaluation.stats.mixed.formula import SPLITS

RESPONSES = {
    Answer.MAGNITUDE: "Each rating is the log magnitude, z-scored within its participant.",
    Answer.LABEL: "Labels have no order, so each is fitted as entailed (1) or not (0).",
    Answer.YES_NO: "Each rating is yes (1) or no (0).",
}


@dataclass(frozen=True)
class RatingTable:
    """`frame` has `rating`, `item` and `stimulus`, `participant` if known, and the predictors."""

    frame: pd.DataFrame
    factors: list[str]
    families: list[str]
    notes: list[str]
    choices: bool = False  # Whether a row is a forced choice between two stimuli.

    def labels_in(self, *formulas: str) -> list[str]:
        """The design's columns that are labels even if spelled as numbers: those that no transform takes."""
        trees = [syntax.read(formula) for formula in formulas]
        named = {name for tree in trees for name in tree.columns()}
        computed = {name for tree in trees for name in _in_transforms(tree)}
        designed = dict.fromkeys([*self.factors, "condition", "item", "participant"])
        return [name for name in designed if name in named - computed and name in self.frame]


def _in_transforms(node: syntax.Node) -> list[str]:
    if node.kind == "call" and node.text not in SPLITS:
        return node.columns()
    return [name for part in node.parts for name in _in_transforms(part)]


def design_factors(stimuli: pd.DataFrame, declared: pd.DataFrame) -> pd.DataFrame:
    levels = declared.fillna("").astype(str).to_dict("list")
    factors = factors_of(list(stimuli["condition"]), levels, list(stimuli.get("direction", ())))
    return pd.DataFrame(factors, index=stimuli.index)


def rating_table(
    data: HumanData, scores: pd.DataFrame | None = None, wanted: Collection[str] = ()
) -> RatingTable:
    """`scores` has a row for each of the data's stimuli, and a column for each model.

    With `wanted`, the stimuli's other columns are left out, since each is repeated for every rating.
    """
    observations = Observations.of(data)
    rows, factors = observations.table.dropna(subset="rating"), design_factors(data.stimuli, data.factors)
    known = _about_stimuli(data, factors, scores)
    if wanted:
        known = known.loc[:, known.columns.isin([*wanted, *RESERVED, "condition"])]
    frame = known.iloc[rows["stimulus"]].set_axis(rows.index)
    names, families = list(factors), [observations.family]
    if "trial" in rows:
        notes = [RESPONSES[data.answer]] if data.answer in RESPONSES else []
        ratings = data.ratings.loc[rows.index]
        own = ratings[["z", "position", "rt_ms"]].astype(float).dropna(axis=1, how="all")
        frame = frame.join(own.drop(columns=frame.columns, errors="ignore"))
        if data.has_participants:
            frame["participant"] = ratings["pseudonym"]
        if data.answer is Answer.ORDINAL and rows["rating"].nunique() > 2:
            families.append("ordinal")
    else:
        notes = [f"Each row is a stimulus, and its rating is: {data.score_name.lower()}."]
    frame["rating"] = rows["rating"]
    if "rival" in rows:
        frame = _as_choices(frame, known.iloc[rows["rival"]].set_axis(rows.index))
        names = ["comparison"]
        notes = [
            "Each row is a choice: 1 if the first condition of its comparison won. An estimate of 0 means "
            "no preference."
        ]
    first = [name for name in dict.fromkeys([*RESERVED, *names]) if name in frame]
    return RatingTable(
        frame[first + [name for name in frame if name not in first]], names, families, notes, "rival" in rows
    )


def _about_stimuli(data: HumanData, factors: pd.DataFrame, scores: pd.DataFrame | None) -> pd.DataFrame:
    stimuli = data.stimuli
    extra = pd.DataFrame(list(stimuli["extra"]), index=stimuli.index).replace("", None)
    for name, column in extra.items():
        numbers = pd.to_numeric(column, errors="coerce")
        extra[name] = numbers if numbers.count() == column.count() else column
    texts = zip(stimuli["text"], stimuli["text2"], strict=True)
    built_in = {
        "item": stimuli["item"],
        "stimulus": stimuli.index + 1,
        "condition": stimuli["condition"].replace("", NO_CONDITION),
        "length": [len(words(f"{first} {second}")) for first, second in texts],
    }
    # Of two columns with one name the first stands, so a researcher's own `length` replaces ours.
    parts = [
        factors,
        scores,
        extra.drop(columns=[*RESERVED, "condition"], errors="ignore"),
        pd.DataFrame(built_in),
    ]
    known = pd.concat([part for part in parts if part is not None], axis=1)
    return known.loc[:, ~known.columns.duplicated()]


def _as_choices(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Put each pair's conditions in alphabetical order. A number becomes the difference between the two."""
    turned = first["condition"] > second["condition"]
    leader, other = (
        first["condition"].mask(turned, second["condition"]),
        second["condition"].mask(turned, first["condition"]),
    )
    numeric = list(second.drop(columns="stimulus").select_dtypes("number"))
    of_the_trial = [
        name for name in ("participant", "position", "rt_ms") if name in first and name not in second
    ]
    return first[["item", *of_the_trial]].assign(
        **(first[numeric] - second[numeric]).mul(np.where(turned, -1, 1), axis=0),
        rating=first["rating"].mask(turned, 1 - first["rating"]),
        stimulus=first["stimulus"].astype(str) + " or " + second["stimulus"].astype(str),
        comparison=leader + " over " + other,
    )
