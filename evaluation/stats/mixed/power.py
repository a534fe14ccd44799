"""Power by simulation: draw a study from a population, give it the default analysis, and count."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from composes_web.errors import UserError

from .analysis import default_analysis
from .formula import label, parse
from .result import Fit
from .syntax import quote

ALPHA = 0.05


@dataclass(frozen=True)
class Plan:
    """Who rates what. A factor that is not named as between varies within participants and items.

    Each participant meets each item in one condition (a Latin square), or in all if `repeated`.
    `items_each` caps the number of items that a participant rates.
    """

    factors: dict[str, list[str]]
    between_participants: Sequence[str] = ()
    between_items: Sequence[str] = ()
    repeated: bool = False
    items_each: int | None = None

    def as_json(self) -> dict[str, Any]:
        """The factors become a list, because a database may reorder an object's keys."""
        return vars(self) | {"factors": list(self.factors.items())}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return replace(cls(**stored), factors=dict(stored["factors"]))

    @property
    def conditions(self) -> list[tuple[str, ...]]:
        return list(itertools.product(*self.factors.values()))

    @property
    def terms(self) -> list[str]:
        """The factors and their interactions, as the default analysis names them."""
        return [label(term) for term in parse(f"rating ~ {' * '.join(map(quote, self.factors))}").fixed.terms]

    def ratings_an_item(self) -> int:
        """How many ratings a participant gives an item."""
        between = {*self.between_participants, *self.between_items}
        within = [len(levels) for name, levels in self.factors.items() if name not in between]
        return math.prod(within) if self.repeated else 1

    def trials(self, participants: int, items: int) -> pd.DataFrame:
        """One row for each rating. `condition_index` points into `conditions`."""
        sizes = {name: len(levels) for name, levels in self.factors.items()}
        # A factor that is between both makes panels, each with its own participants and items.
        by_panel = [name for name in self.between_items if name in self.between_participants]
        by_item = [name for name in self.between_items if name not in by_panel]
        by_participant = [name for name in self.between_participants if name not in by_panel]
        within = [name for name in sizes if name not in by_panel + by_item + by_participant]
        codes = {}

        def deal(names: list[str], numbers: np.ndarray) -> np.ndarray:
            """Give the numbers each combination of these factors' levels in turn, and return their rounds."""
            for name in names:
                numbers, codes[name] = np.divmod(numbers, sizes[name])
            return numbers

        panels = math.prod(sizes[name] for name in by_panel)
        own_items = max(1, items // panels)
        each = min(self.items_each or own_items, own_items)
        participant, turn, version = np.indices((participants, each, self.ratings_an_item())).reshape(3, -1)
        lap, own_item = np.divmod(deal(by_panel + by_participant, participant) * each + turn, own_items)
        deal(within, lap + deal(by_item, own_item) + version)
        return pd.DataFrame(
            {
                "participant": participant,
                "item": own_item * panels + participant % panels,
                "condition_index": np.ravel_multi_index(
                    [codes[name] for name in sizes], list(sizes.values())
                ),
                **{name: pd.Categorical.from_codes(codes[name], self.factors[name]) for name in sizes},
            }
        )


@dataclass(frozen=True)
class Population:
    """The truth to simulate from, with an entry for each of a plan's conditions.

    The covariances are those of a participant's, and an item's, effects across the conditions. With
    `thresholds` the scale is the logit and the response a category; [0] gives a binary one.
    """

    means: list[float]
    participant_covariance: list[list[float]]
    item_covariance: list[list[float]]
    residual_sd: float | None = None
    thresholds: list[float] | None = None

    @property
    def family(self) -> str:
        if self.thresholds is None:
            return "gaussian"
        return "binomial" if len(self.thresholds) == 1 else "ordinal"

    @classmethod
    def stated(
        cls,
        means: Sequence[float],
        *,
        participant_sd: float,
        participant_slope_sd: float,
        item_sd: float,
        item_slope_sd: float,
        residual_sd: float | None = None,
        thresholds: list[float] | None = None,
    ) -> "Population":
        """A slope's SD is that of the difference between any two conditions."""

        def covariance(sd: float, slope_sd: float) -> list[list[float]]:
            return (sd**2 + slope_sd**2 / 2 * (np.eye(len(means)) - 1 / len(means))).tolist()

        participants, items = (
            covariance(participant_sd, participant_slope_sd),
            covariance(item_sd, item_slope_sd),
        )
        return cls(list(means), participants, items, residual_sd, thresholds)

    @classmethod
    def from_pilot(cls, pilot: Fit, plan: Plan, *, effect_scale: float = 1.0) -> "Population":
        """Take the truth from a linear or binomial default analysis, with its effects scaled."""
        design, solution = pilot.design, pilot.solution
        if not pilot.converged or not {"participant", "item"} <= set(pilot.levels):
            raise UserError(
                "The pilot's ratings do not give a converged fit with participants and items. State the "
                "effect sizes instead."
            )
        unrated = "The pilot has no ratings in some of the conditions. State the effect sizes instead."
        if not set(plan.factors) <= set(design.rows.columns):
            raise UserError(unrated)
        seen = zip(*(design.rows.columns[name][design.rows.complete] for name in plan.factors), strict=True)
        example = {condition: row for row, condition in enumerate(seen)}
        if not set(plan.conditions) <= set(example):
            raise UserError(unrated)
        rows = [example[condition] for condition in plan.conditions]
        means = design.fixed.columns[rows] @ solution.coefficients
        loadings = {g.name: g.z[rows] @ root for g, root in zip(design.groups, solution.roots, strict=True)}
        covariances = {name: half @ half.T for name, half in loadings.items()}
        by_stimulus = np.eye(len(rows)) * covariances.get("stimulus", 0)
        return cls(
            means=(means.mean() + effect_scale * (means - means.mean())).tolist(),
            participant_covariance=covariances["participant"].tolist(),
            item_covariance=(covariances["item"] + by_stimulus).tolist(),
            residual_sd=pilot.residual_sd,
            thresholds=[0.0] if pilot.family == "binomial" else None,
        )

    def draw(self, trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Add a simulated `rating` to each trial, from new participants and new items."""
        condition = trials["condition_index"].to_numpy()
        eta = np.array(self.means, dtype=float)[condition]
        for group, covariance in (
            ("participant", self.participant_covariance),
            ("item", self.item_covariance),
        ):
            codes = trials[group].to_numpy()
            effects = rng.multivariate_normal(np.zeros(len(self.means)), covariance, codes.max() + 1)
            eta += effects[codes, condition]
        if self.thresholds is None:
            return trials.assign(rating=rng.normal(eta, self.residual_sd or 0))
        return trials.assign(rating=np.searchsorted(self.thresholds, rng.logistic(eta)))


def simulate(
    plan: Plan, population: Population, *, participants: int, items: int, replicates: Iterable[int], seed: int
) -> Counter[str]:
    """Count, for each term, the replicates in which it is significant, and under "" those that failed.

    Each replicate has its own random stream, so the counts do not depend on how the work is split.
    """
    trials, counts = plan.trials(participants, items), Counter[str]()
    for replicate in replicates:
        data = population.draw(trials, np.random.default_rng([seed, participants, items, replicate]))
        try:
            result = default_analysis(data, list(plan.factors), population.family).fit
        except UserError:
            counts[""] += 1
            continue
        if not result.converged:
            counts[""] += 1
            continue
        for table in result.conditions:
            counts[table["term"]] += bool(table["test"] and table["test"]["p"] < ALPHA)
    return counts


def estimate(successes: int, simulations: int) -> dict[str, Any]:
    """The share of successes, with Wilson's 95% interval."""
    share, z2 = successes / simulations, float(special.ndtri(0.975)) ** 2 / simulations
    centre, reach = share + z2 / 2, math.sqrt(z2 * (share * (1 - share) + z2 / 4))
    ends = (centre + reach * np.array([-1, 1])) / (1 + z2)
    return {"power": share, "ci": np.abs(ends.round(12)).tolist()}
