"""Deals trials into lists. Fillers, practice and checks are in every list."""

import math
from collections import Counter
from collections.abc import Sequence
from random import Random

from composes_web.errors import UserError
from judgments.design.pool import pool_lists
from judgments.design.spec import MAX_POOL_RATINGS, MAX_TRIALS, Design, Layout, Role, Trial
from judgments.design.trials import group

MAX_MIXED_LISTS = 24


def make_lists(
    trials: Sequence[Trial], design: Design, *, counterbalance: bool, rng: Random
) -> list[list[Trial]]:
    """With `counterbalance`, a pair's order alternates over the lists that hold it, and within each list."""
    targets = [trial for trial in trials if trial.role == Role.TARGET]
    if not targets:
        raise UserError('The stimulus set has no targets. Give at least one stimulus the role "target".')
    others = [trial for trial in trials if trial.role != Role.TARGET]
    items = list(group(targets, lambda trial: trial.item).values())

    if design.layout is Layout.POOL:
        k, n = design.ratings_per_stimulus, design.targets_per_participant
        count = max(math.ceil(k * len(targets) / n), k * max(map(len, items)))
        _check_size(count, math.ceil(k * len(targets) / count) + len(others))
        lists = pool_lists(targets, copies=k, count=count, rng=rng)
    elif design.layout is Layout.LATIN:
        count = _latin_count(items)
        _check_size(count, len(items) + len(others))
        lists = _latin_lists(items, count)
    else:
        _check_size(1, len(trials))
        lists = [targets]

    lists = [sorted(own + others, key=lambda trial: min(trial.stimuli)) for own in lists]
    return _counterbalance(lists) if counterbalance else lists


def _check_size(count: int, length: int) -> None:
    if length > MAX_TRIALS:
        raise UserError(
            f"Each participant would get {length:,} trials, and the limit is {MAX_TRIALS:,}. "
            "Choose the sparse pool design, which shares the stimuli out."
        )
    if count * length > MAX_POOL_RATINGS:
        raise UserError(
            f"The lists would hold {count * length:,} trials, and the limit is {MAX_POOL_RATINGS:,}. "
            "Ask for fewer ratings a stimulus, or split the study."
        )


def _cells(versions: list[Trial]) -> tuple[str, ...]:
    return tuple(sorted(trial.condition for trial in versions))


def usual_cells(shapes: Counter[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """For each multiset of conditions that an item has, the one that it was probably meant to have.

    That is the commonest shape that holds all of its conditions, so an item with a missing or repeated
    cell maps to its complete fellows, while the items of a between-item level map to themselves.
    """
    common = sorted(shapes, key=lambda shape: (-shapes[shape], -len(set(shape)), len(shape)))[:50]
    return {shape: next((usual for usual in common if set(shape) <= set(usual)), shape) for shape in shapes}


def _latin_count(items: list[list[Trial]]) -> int:
    """Enough lists to rotate the usual items evenly, and to show every stimulus of the others."""
    sizes = {len(shape) for shape in usual_cells(Counter(map(_cells, items))).values()}
    cycle = math.lcm(*sizes)
    if cycle > MAX_MIXED_LISTS:
        cycle = max(sizes)
    return cycle * math.ceil(max(map(len, items)) / cycle)


def _latin_lists(items: list[list[Trial]], count: int) -> list[list[Trial]]:
    lists: list[list[Trial]] = [[] for _ in range(count)]
    # Items rotate among those with the same cells, which keeps between-item levels balanced too.
    alike = (versions for same in group(items, _cells).values() for versions in same)
    for offset, versions in enumerate(alike):
        ordered = sorted(versions, key=lambda trial: trial.condition)
        for number, own in enumerate(lists):
            own.append(ordered[(offset + number) % len(ordered)])
    return lists


def _counterbalance(lists: list[list[Trial]]) -> list[list[Trial]]:
    last: dict[tuple[int, ...], bool] = {}
    for own in lists:
        in_condition: Counter[str] = Counter()
        for index, trial in enumerate(own):
            key = tuple(trial.stimuli)
            # A pair's first showing takes the order that its condition lacks in this list.
            last[key] = not last[key] if key in last else in_condition[trial.condition] < 0
            in_condition[trial.condition] += 1 if last[key] else -1
            own[index] = trial._replace(swapped=last[key])
    return lists


def share_places(total: int, count: int) -> list[int]:
    """Places for each of `count` lists, as even as `total` allows."""
    each, extra = divmod(total, count)
    return [each + (number < extra) for number in range(count)]
