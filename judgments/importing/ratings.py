"""Ratings from a long or wide table, with an account of whatever was odd."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import repeat
from statistics import median_low
from typing import NamedTuple

from composes_web.batches import batched
from composes_web.counting import counted
from composes_web.errors import UserError
from composes_web.stimuli import Task
from composes_web.tables import Table, name_key
from composes_web.tables.table import MAX_CELLS

from . import vocabulary as words
from .choices import Choices, read_choices
from .mapping import Mapping
from .people import Person, participants_of, persons_of, truths, whole_numbers
from .problems import first_places, refuse_cells, rows_named
from .stimuli import Stimuli, one_spelling, read_stimuli
from .values import Range, Value, check_count, parse_recoding, read_values, settle_scale, split_lists

_IDENTITY = ("item", "condition", "factor", "role", "context")


class RatingRow(NamedTuple):
    stimulus: int  # an index into the stimuli
    participant: str
    value: Value | None
    reverse: Value | None  # whether the second text entails the first
    swapped: bool
    hidden: bool
    rt_ms: int | None
    behind: int | None  # how many ratings a mean stands for
    shown: tuple[int, ...] = ()  # In a choice, `value` is the place of the best, and `reverse` of the worst.


@dataclass
class Ratings:
    stimuli: Stimuli
    rows: list[RatingRow]  # in the order in which each participant gave them, where that is known
    participants: dict[str, Person]
    scale: Range | None  # None for entailment labels and choices
    summaries: bool  # the rows are means or gold labels, one for each stimulus
    notes: list[str] = field(default_factory=list)


def read_ratings(table: Table, mapping: Mapping, task: Task, *, scale: str = "", recode: str = "") -> Ratings:
    """`scale` is a range such as 1-7, inferred if empty. `recode` turns cells into ratings: `f=0, j=1`."""
    notes = list(table.notes)
    if not len(table):
        raise UserError("The table has a header but no rows.")
    mapping = replace(mapping, uses=dict(mapping.uses))
    if mapping.columns("option"):
        return _chosen(table, mapping, task, read_choices(table, mapping, task, notes), notes)
    table, mapping = _lengthen(table, mapping, notes)
    column = mapping.columns("rating")[0]
    listed = split_lists(table, column)
    table = listed or table
    check_count(len(table))
    values = read_values(table, column, task, parse_recoding(recode), notes)
    if all(value is None for value in values):
        raise UserError(f'Column "{column}" holds no ratings. Choose the column that does.')
    people = participants_of(table, mapping)
    table = _respelled(table, mapping, notes)
    indices = _stimulus_indices(table, mapping)
    summaries = not (mapping.columns("participant") or listed) and _one_value_each(indices, values)
    if summaries:
        indices = _one_stimulus_a_row(table, indices, notes)
    stimuli = _stimuli(table, mapping, indices, task)
    found = settle_scale(table, values, scale, summaries, notes)
    reverse: list[Value | None] = [None] * len(table)
    if other := mapping.column("reverse"):
        reverse = read_values(table, other, task, parse_recoding(recode), notes)
        if {type(value) for value in (*values, *reverse)} >= {str, float}:
            raise UserError(f'Columns "{column}" and "{other}" must be on the same scale.')
        settle_scale(table, reverse, str(found or ""), summaries, notes)
    rows = _rows(table, mapping, people, zip(indices, values, reverse, repeat(())), notes)
    if summaries:
        notes.append(
            "There is one value for each stimulus and no participant, so they are stored as summaries."
        )
    elif not mapping.columns("participant"):
        notes.append("No participant column was given. Figures that compare participants will be missing.")
    persons = persons_of(table, mapping, people, notes)
    return Ratings(stimuli, rows, persons, found, summaries, notes + stimuli.notes)


def _chosen(table: Table, mapping: Mapping, task: Task, choices: Choices, notes: list[str]) -> Ratings:
    if not mapping.columns("participant"):
        notes.append("No participant column was given. Figures that compare participants will be missing.")
    people, options = participants_of(table, mapping), _respelled(choices.options, choices.mapping, notes)
    indices = _stimulus_indices(options, choices.mapping)
    stimuli = _stimuli(options, choices.mapping, indices, task)
    screens = list(map(tuple, batched(indices, choices.size)))
    twice = [line for line, shown in zip(table.lines, screens, strict=True) if len(set(shown)) < len(shown)]
    if twice:
        raise UserError(f"A stimulus is offered twice in {rows_named(twice)}. Correct or remove them.")
    answers = zip((shown[0] for shown in screens), choices.best, choices.worst, screens, strict=True)
    rows = _rows(table, mapping, people, answers, notes)
    return Ratings(
        stimuli, rows, persons_of(table, mapping, people, notes), None, False, notes + stimuli.notes
    )


def _rows(
    table: Table,
    mapping: Mapping,
    people: list[str],
    answers: Iterable[tuple[int, Value | None, Value | None, tuple[int, ...]]],
    notes: list[str],
) -> list[RatingRow]:
    """The rows that hold an answer, by position. An answer is a stimulus, two values and what was shown."""
    times, counts, positions = (whole_numbers(table, mapping, use) for use in ("rt", "count", "position"))
    swapped, hidden = (truths(table, mapping, use, default=False) for use in ("swapped", "hidden"))
    rows = {
        i: RatingRow(stimulus, people[i], value, other, swapped[i], hidden[i], times[i], counts[i], shown)
        for i, (stimulus, value, other, shown) in enumerate(answers)
        if value is not None or other is not None
    }
    order = sorted(rows, key=lambda i: positions[i] or 0)
    ordered = [rows[i] for i in order]
    _report_repeats(ordered, [table.lines[i] for i in order], notes)
    return ordered


def _respelled(table: Table, mapping: Mapping, notes: list[str]) -> Table:
    levels = mapping.columns("condition") + mapping.columns("factor")
    return replace(table, cells=table.cells | {name: one_spelling(table[name], notes) for name in levels})


def _lengthen(table: Table, mapping: Mapping, notes: list[str]) -> tuple[Table, Mapping]:
    """Several rating columns are participants if the rows have texts, and stimuli if they have none."""
    columns = mapping.columns("rating")
    if not columns:
        raise UserError(f'No column holds the ratings. Name one "rating". {table.describe_header()}')
    if len(columns) == 1:
        return table, mapping
    if len(table) * len(columns) * (len(table.cells) - len(columns) + 2) > MAX_CELLS:
        raise UserError("The wide table is too large. Save it with one row for each rating.")
    across = "participant" if mapping.text or mapping.columns("text") else "text"
    if across == "participant" and mapping.columns("participant"):
        raise UserError(f'Both "{columns[0]}" and "{columns[1]}" are set as the rating. Choose one.')
    cells = [(i, name) for i in range(len(table)) for name in columns if table.cells[name][i]]
    others = {name: column for name, column in table.cells.items() if name not in columns}
    long = replace(table, cells=others).take([i for i, _ in cells])
    long.cells["(rating)"] = [table.cells[name][i] for i, name in cells]
    long.cells[f"({across})"] = [name for _, name in cells]
    uses = {name: use for name, use in mapping.uses.items() if name in others}
    uses |= {"(rating)": "rating", f"({across})": across}
    if "participant" not in uses.values():
        long.cells["(participant)"], uses["(participant)"] = list(map(str, long.lines)), "participant"
    meaning = "a participant" if across == "participant" else "a stimulus"
    notes.append(f"Each of the {len(columns):,} rating columns was read as {meaning}.")
    if empty := len(table) * len(columns) - len(cells):
        notes.append(f"{counted(empty, 'empty cell')} in those columns: left out.")
    return long, replace(mapping, uses=uses)


def _stimulus_indices(table: Table, mapping: Mapping) -> list[int]:
    if not (mapping.text or mapping.columns("text")):
        raise UserError(f'No column holds the text. Name one "text". {table.describe_header()}')
    columns = [table[column] for use in _IDENTITY for column in mapping.columns(use)]
    columns += [mapping.cells("text", table), mapping.cells("text2", table)]
    index: dict[tuple[str, ...], int] = {}
    return [index.setdefault(key, len(index)) for key in zip(*columns, strict=True)]


def _one_value_each(indices: list[int], values: list[Value | None]) -> bool:
    times = Counter(indices).values()
    whole = all(value is None or (isinstance(value, float) and value.is_integer()) for value in values)
    return max(times) == 1 or (median_low(times) == 1 and not whole)


def _one_stimulus_a_row(table: Table, indices: list[int], notes: list[str]) -> list[int]:
    first = first_places(indices)
    again = [table.lines[i] for i, index in enumerate(indices) if first[index] != i]
    if again:
        notes.append(
            f"{counted(len(again), 'stimulus', 'stimuli')} listed again ({rows_named(again)}): kept apart."
        )
    return list(range(len(table)))


def _stimuli(table: Table, mapping: Mapping, indices: list[int], task: Task) -> Stimuli:
    """The distinct stimuli, with those other columns that describe a stimulus rather than a rating."""
    distinct = replace(table, notes=[]).take(list(first_places(indices).values()))
    uses = {column: use for column, use in mapping.uses.items() if use in words.STIMULUS_USES}
    spoken, dropped = mapping.in_templates(table), []
    people = mapping.cells("participant", table)
    for column in mapping.columns(words.KEEP):
        own = distinct[column]
        personal = words.is_personal(column, table) and column not in spoken
        constant = [own[index] for index in indices] == table[column]
        if constant and not personal and not _names_participants(table[column], people):
            uses[column] = words.KEEP
        else:
            dropped.append(f'"{column}"')
    if mapping.columns("split"):
        distinct.cells["split"], uses["split"] = _splits(distinct, mapping), words.KEEP
    stimuli = read_stimuli(distinct, replace(mapping, uses=uses), paired=task.paired)
    if dropped:
        stimuli.notes.append(
            f"Columns that do not describe a stimulus were left out: {', '.join(dropped[:10])}."
        )
    return stimuli


def _names_participants(cells: list[str], people: list[str]) -> bool:
    """Whether a column is a second id, with one value of its own for each participant."""
    pairs = set(zip(cells, people, strict=True))
    return bool(people[0]) and len(set(cells)) == len(set(people)) == len(pairs)


def _splits(table: Table, mapping: Mapping) -> list[str]:
    cells = mapping.cells("split", table)
    splits = {cell: words.SPLITS.get(name_key(cell), "") for cell in dict.fromkeys(cells)}
    wrong = [cell for cell, split in splits.items() if cell and not split]
    refuse_cells(
        cells, table.lines, wrong, lambda cell: f'"{cell}" is not a split. Write train, dev or test.'
    )
    return [splits[cell] for cell in cells]


def _report_repeats(rows: list[RatingRow], lines: list[int], notes: list[str]) -> None:
    asked = [(row.participant, frozenset(row.shown) if row.shown else row.stimulus) for row in rows]
    first = first_places(asked)
    again = [lines[i] for i, key in enumerate(asked) if key[0] and first[key] != i]
    if again:
        notes.append(
            f"{counted(len(again), 'repeat')}, where a participant rated a stimulus again "
            f"({rows_named(again)}): kept, each as a trial of its own."
        )
