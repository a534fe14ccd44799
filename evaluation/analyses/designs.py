"""A study's factors and who meets which, from its stimuli alone. Importing this loads no numeric library."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from composes_web.errors import UserError
from evaluation.stats.mixed.plan import Plan, varies_within

RESERVED = ("rating", "participant", "item", "stimulus", "condition_index")
NO_CONDITION = "(none)"
MAX_CONDITIONS = 16

Columns = dict[str, list[str]]


@dataclass(frozen=True)
class StudyDesign:
    plan: Plan
    items: int
    binary: bool
    likert: tuple[int, int] | None  # the ends of the scale


def factors_of(conditions: Sequence[str], declared: Columns, directions: Sequence[str] = ()) -> Columns:
    """The declared factors if the conditions cross them in full, and otherwise the condition itself.

    A missing level is "".
    """
    conditions = [condition or NO_CONDITION for condition in conditions]
    factors = {name: levels for name, levels in declared.items() if len({*levels} - {""}) > 1}
    cells = set(zip(*factors.values(), strict=True))
    full = math.prod(len(set(levels)) for levels in factors.values())
    if not (cells and all(map(all, cells)) and len(set(conditions)) <= len(cells) == full):
        factors = {"condition": conditions} if len(set(conditions)) > 1 else {}
    directed = {"direction": list(directions)} if len(set(directions)) > 1 else {}
    taken = (*RESERVED, *directed)
    return {name + "_factor" * (name in taken): levels for name, levels in factors.items()} | directed


def plan_of_stimuli(items: Sequence[str], factors: Mapping[str, Sequence[str]], **layout: Any) -> Plan:
    """`layout` has the plan's other fields."""
    levels = {name: sorted(set(column)) for name, column in factors.items()}
    fewest = 1 if layout.get("choices") else 2
    if not fewest <= math.prod(map(len, levels.values())) <= MAX_CONDITIONS:
        raise UserError(
            f"Power is simulated for differences between conditions, and needs 2 to {MAX_CONDITIONS} of them."
        )
    between = [name for name in levels if not varies_within(factors[name], items)]
    return Plan(levels, between_items=between, **layout)


def plan_of_choices(items: Sequence[str], conditions: Sequence[str], **layout: Any) -> Plan:
    """A forced choice sets each version of an item against each other one."""
    versions = defaultdict(list)
    for item, condition in zip(items, conditions, strict=True):
        versions[item].append(condition or NO_CONDITION)
    if not versions or not all(1 < len(set(own)) <= len(own) <= MAX_CONDITIONS for own in versions.values()):
        raise UserError("Power is simulated for a forced choice only between the conditions of one item.")
    pairs = [
        (item, f"{first} over {second}")
        for item, own in versions.items()
        for first, second in combinations(sorted(set(own)), 2)
    ]
    of_items, comparisons = zip(*pairs, strict=True)
    return plan_of_stimuli(of_items, {"comparison": comparisons}, choices=True, **layout)


def condition_names(plan: Plan) -> list[str]:
    return [", ".join(condition) for condition in plan.conditions]
