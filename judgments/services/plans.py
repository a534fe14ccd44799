"""From a study to its lists, and from a list to one participant's trials."""

from collections.abc import Sequence
from random import Random

from composes_web.stimuli import Task
from judgments.design.lists import make_lists
from judgments.design.orders import make_order
from judgments.design.spec import Row, Trial
from judgments.design.trials import make_trials
from judgments.models import Study


def design_rows(study: Study) -> list[Row]:
    return list(map(Row._make, study.stimulus_set.stimuli.values_list(*Row._fields)))


def draw_lists(study: Study, rows: Sequence[Row]) -> list[list[Trial]]:
    """The lists that launching would fix. The study's seed makes them the same each time."""
    rng = Random(study.seed)
    trials = make_trials(rows, size=study.scale.stimuli_per_trial, rng=rng)
    return make_lists(trials, study.design, counterbalance=study.task == Task.SIMILARITY, rng=rng)


def stored_lists(study: Study) -> list[list[Trial]]:
    """The lists that launching fixed. A trial that many of them hold is in memory once."""
    shared: dict[tuple[object, ...], Trial] = {}
    return [
        [shared.setdefault((tuple(trial.stimuli), *trial[1:]), trial) for trial in own.trials]
        for own in study.lists.iterator(chunk_size=100)
    ]


def order_trials(study: Study, trials: Sequence[Trial], *, list_number: int, turn: int) -> list[Trial]:
    """The trials, in order, for whoever holds place number `turn` (from 0) of a list.

    Pairs change direction with each turn, so a refilled place must keep its number.
    """
    rng = Random(f"{study.seed}/{list_number}/{turn}")
    return make_order(trials, study.design, rng=rng, flip=study.task == Task.SIMILARITY and turn % 2 == 1)


def preview_trials(study: Study, *, list_number: int = 1, turn: int = 0) -> list[Trial]:
    """What a participant would get, before or after the launch. It stores nothing."""
    if study.is_draft:
        lists = draw_lists(study, design_rows(study))
        trials = lists[(list_number - 1) % len(lists)]
    else:
        trials = study.lists.all()[(list_number - 1) % study.lists.count()].trials
    return order_trials(study, trials, list_number=list_number, turn=turn)
