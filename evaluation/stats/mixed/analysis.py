"""The analysis that follows from a design: the maximal model (Barr et al. 2013), simplified if it fails.

The table has one row for each rating: `rating`, a column for each factor, and whichever of
`participant`, `item` and `stimulus` are known.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from composes_web.errors import UserError
from evaluation.plain import Row

from .design import Design
from .diagnostics import is_singular, nearly_separated
from .fitting import design_for, fit_design
from .plan import varies_within
from .result import Fit
from .syntax import quote

MAX_CORRELATED = 8  # Effects of one group; 8 already have 28 correlations.
REPLICATION = 1.1  # Ratings for each level and condition, below which a slope is the same as noise.

Slope = tuple[str, ...]  # The factors that interact in it.


@dataclass(frozen=True)
class Effects:
    """A group's random intercept and slopes."""

    group: str
    slopes: tuple[Slope, ...] = ()
    correlated: bool = True
    many_levels: frozenset[str] = frozenset()  # The factors that have three or more.

    @property
    def wide(self) -> bool:
        """Such a slope keeps its own correlations: without them, the order of levels changes the result."""
        return any(self.many_levels.intersection(slope) for slope in self.slopes)

    def __str__(self) -> str:
        terms = " + ".join(["1", *map(_term, self.slopes)])
        split = "" if self.correlated or not self.slopes else "byterm" if self.wide else "diag"
        return f"{split}({terms} | {self.group})"


@dataclass(frozen=True)
class Step:
    formula: str
    reason: str
    outcome: str


@dataclass(frozen=True)
class Analysis:
    fit: Fit
    notes: list[str]
    steps: list[Step]


Simpler = tuple[list[Effects], str]  # A smaller structure, and what was dropped.


class _Singular(Exception):
    def __init__(self, simpler: Simpler) -> None:
        self.simpler = simpler


def default_analysis(data: pd.DataFrame, factors: Sequence[str], family: str = "gaussian") -> Analysis:
    data = data.astype(dict.fromkeys(factors, "category"))
    levels = {name: count for name in factors if (count := data[name].nunique()) > 1}
    structure, notes = _maximal(data, levels)
    fixed = " * ".join(map(quote, levels)) or "1"
    steps: list[Step] = []
    simpler: Simpler | None
    reason = "The maximal model that the design allows."
    while True:
        formula = " + ".join([f"rating ~ {fixed}", *map(str, structure)])
        try:
            result = _fit_unless_singular(design_for(data, formula, family, "sum"), formula, structure)
        except _Singular as singular:
            outcome, simpler = "Singular.", singular.simpler
        except UserError as error:
            if not (simpler := _after_failure(structure)):
                raise
            outcome = str(error)
        else:
            outcome, simpler = _verdict(result, structure)
        steps.append(Step(formula, reason, outcome))
        if not simpler:
            return Analysis(result, notes, steps)
        structure, reason = simpler


def preferences(fit: Fit, first: str) -> list[Row]:
    """The log odds of each comparison in a forced choice: the intercept, if the `first` is alone."""
    return fit.conditions[0]["means"] if fit.conditions else [fit.fixed[0] | {"condition": first}]


def _fit_unless_singular(design: Design, formula: str, structure: list[Effects]) -> Fit:
    """Standard errors take most of the time, and a model that will be simplified does not need them."""

    def screen(roots: list[np.ndarray]) -> None:
        singular = {
            group.name: [is_singular(block, root) for block in group.blocks]
            for group, root in zip(design.groups, roots, strict=False)
        }
        if simpler := _after_singularity(structure, singular):
            raise _Singular(simpler)

    return fit_design(formula, design, reml=True, small_sample=True, screen=screen)


def _verdict(result: Fit, structure: list[Effects]) -> tuple[str, Simpler | None]:
    runaway = nearly_separated(result.design, result.solution)
    if any(effects.slopes and effects.group in runaway for effects in structure):
        return "Near separation: a variance ran away.", _after_failure(structure)
    if result.solution.unbounded.size:
        return "Separation, which no simpler random effects can cure.", None
    if not result.converged:
        return "Did not converge.", _after_failure(structure)
    return "Singular, and kept." if result.singular else "Converged.", None


def _maximal(data: pd.DataFrame, levels: dict[str, int]) -> tuple[list[Effects], list[str]]:
    structure, notes = [], []
    for group in ("participant", "item"):
        count = data[group].nunique() if group in data else 0
        if not 1 < count < len(data):
            why = (
                "none is recorded"
                if not count
                else "there is only one"
                if count == 1
                else "each has one rating"
            )
            notes.append(f"There is no random effect by {group}, because {why}.")
            continue
        seen = data[[group, *levels]].dropna().drop_duplicates()
        within = [factor for factor in levels if varies_within(seen[factor], seen[group])]
        notes += [
            f"{factor} varies between {group}s, so it has no slope by {group}."
            for factor in levels
            if factor not in within
        ]
        slopes = [s for order in range(len(within)) for s in itertools.combinations(within, order + 1)]
        cells = _combinations(data, [group, *within])
        if slopes and len(data) < REPLICATION * cells:
            notes.append(
                f"Each {group} has one rating in a condition, so {':'.join(slopes.pop())} has no slope."
            )
        width = 1 + sum(math.prod(levels[factor] - 1 for factor in slope) for slope in slopes)
        if width > MAX_CORRELATED:
            notes.append(
                f"The {width} random effects by {group} are too many to estimate all their correlations."
            )
        many_levels = frozenset(factor for factor in within if levels[factor] > 2)
        structure.append(Effects(group, tuple(slopes), width <= MAX_CORRELATED, many_levels))
        if (
            group == "item"
            and "stimulus" in data
            and cells < data["stimulus"].nunique() < len(data) / REPLICATION
        ):
            notes.append("Items hold several stimuli in a condition, so each stimulus has its own intercept.")
            structure.append(Effects("stimulus"))
    return structure, notes


def _combinations(data: pd.DataFrame, columns: list[str]) -> int:
    return int(data.groupby(columns, observed=True).ngroups)


def _term(slope: Slope) -> str:
    return ":".join(map(quote, slope))


def _after_singularity(structure: list[Effects], singular: dict[str, list[bool]]) -> Simpler | None:
    """Drop correlations, then slopes that have no variance and are part of no interaction that has."""
    tangled = [
        effects.group
        for effects in structure
        if effects.correlated and effects.slopes and any(singular[effects.group]) and not effects.wide
    ]
    if tangled:
        simpler = [replace(e, correlated=False) if e.group in tangled else e for e in structure]
        return simpler, f"Dropped the correlations by {' and by '.join(tangled)}."
    simpler, dropped = [], []
    for effects in structure:
        vanished = singular[effects.group][1:]
        if not effects.correlated and not effects.wide:  # Each slope is one column, in a block of its own.
            varying = [set(slope) for slope, gone in zip(effects.slopes, vanished, strict=True) if not gone]
            zero = [slope for slope in effects.slopes if not any(set(slope) <= other for other in varying)]
            dropped += [f"{':'.join(slope)} by {effects.group}" for slope in zero]
            effects = replace(effects, slopes=tuple(slope for slope in effects.slopes if slope not in zero))
        simpler.append(effects)
    return (simpler, f"Dropped the slopes whose variance is 0: {', '.join(dropped)}.") if dropped else None


def _after_failure(structure: list[Effects]) -> Simpler | None:
    """Drop the correlations between terms, then the highest order of slopes."""
    if any(effects.correlated and effects.slopes for effects in structure):
        return [replace(effects, correlated=False) for effects in structure], "Dropped the correlations."
    order = max((len(slope) for effects in structure for slope in effects.slopes), default=0)
    if not order:
        return None
    simpler = [replace(e, slopes=tuple(slope for slope in e.slopes if len(slope) < order)) for e in structure]
    dropped = "the slopes" if order == 1 else f"the slopes of {order}-way interactions"
    return simpler, f"Dropped {dropped}. The tests of these terms may now be too liberal."
