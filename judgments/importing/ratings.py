"""Ratings from a long or wide table, with an account of whatever was odd."""

from collections import Counter
from dataclasses import dataclass, field, replace
from statistics import median_low
from typing import NamedTuple

from composes_web.counting import counted
from composes_web.errors import UserError
from composes_web.stimuli import Task
from composes_web.tables import Table, name_key
from composes_web.tables.table import MAX_CELLS

from . import vocabulary as words
from .mapping import Mapping
from .stimuli import MAX_LABEL, Stimuli, one_spelling, read_stimuli, refuse, rows_named
from .values import Range, Value, infer_range, parse_range, parse_recoding, read_values, split_lists

MAX_RATINGS = 2_000_000
_USUAL_SCALES = {(0, n) for n in (1, 4, 5, 6, 10, 100)} | {(1, n) for n in (2, 3, 4, 5, 6, 7, 9, 10, 100)}
_USUAL_SCALES |= {(-n, n) for n in (1, 2, 3, 5)}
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


class Person(NamedTuple):
    list_name: str
    finished: bool
    included: bool
    simulated: bool


@dataclass
class Ratings:
    stimuli: Stimuli
    rows: list[RatingRow]  # in the order in which each participant gave them, where that is known
    participants: dict[str, Person]
    scale: Range | None  # None for entailment labels
    summaries: bool  # the rows are means or gold labels, one for each stimulus
    notes: list[str] = field(default_factory=list)


def read_ratings(table: Table, mapping: Mapping, task: Task, *, scale: str = "", recode: str = "") -> Ratings:
    """`scale` is a range such as 1-7, inferred if empty. `recode` turns cells into ratings: `f=0, j=1`."""
    notes = list(table.notes)
    if not len(table):
        raise UserError("The table has a header but no rows.")
    table, mapping = _lengthen(table, replace(mapping, uses=dict(mapping.uses)), notes)
    column = mapping.columns("rating")[0]
    listed = split_lists(table, column)
    table = listed or table
    if len(table) > MAX_RATINGS:
        raise UserError(f"A study holds at most {MAX_RATINGS:,} imported ratings. Split the table.")
    values = read_values(table, column, task, parse_recoding(recode), notes)
    if all(value is None for value in values):
        raise UserError(f'Column "{column}" holds no ratings. Choose the column that does.')
    people = _participants(table, mapping)
    levels = mapping.columns("condition") + mapping.columns("factor")
    table = replace(table, cells=table.cells | {name: one_spelling(table[name], notes) for name in levels})
    indices = _stimulus_indices(table, mapping)
    summaries = not (mapping.columns("participant") or listed) and _one_value_each(indices, values)
    if summaries:
        indices = _one_stimulus_a_row(table, indices, notes)
    stimuli = _stimuli(table, mapping, indices, task)
    found = _settle_scale(table, values, scale, summaries, notes)
    reverse: list[Value | None] = [None] * len(table)
    if other := mapping.column("reverse"):
        reverse = read_values(table, other, task, parse_recoding(recode), notes)
        if {type(value) for value in (*values, *reverse)} >= {str, float}:
            raise UserError(f'Columns "{column}" and "{other}" must be on the same scale.')
        _settle_scale(table, reverse, str(found or ""), summaries, notes)
    times, counts = (_whole_numbers(table, mapping, use) for use in ("rt", "count"))
    swapped, hidden = (_truths(table, mapping, use, default=False) for use in ("swapped", "hidden"))
    order = [i for i in _order(table, mapping) if values[i] is not None or reverse[i] is not None]
    rows = [
        RatingRow(indices[i], people[i], values[i], reverse[i], swapped[i], hidden[i], times[i], counts[i])
        for i in order
    ]
    _report_repeats(rows, [table.lines[i] for i in order], notes)
    if summaries:
        notes.append(
            "There is one value for each stimulus and no participant, so they are stored as summaries."
        )
    elif not mapping.columns("participant"):
        notes.append("No participant column was given. Figures that compare participants will be missing.")
    persons = _persons(table, mapping, people, notes)
    return Ratings(stimuli, rows, persons, found, summaries, notes + stimuli.notes)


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


def _participants(table: Table, mapping: Mapping) -> list[str]:
    people = mapping.cells("participant", table)
    if mapping.columns("participant") and any(people):
        refuse(
            [
                f"Row {line} has {'a very long' if person else 'no'} participant id. Correct it."
                for line, person in zip(table.lines, people, strict=True)
                if not 0 < len(person) <= MAX_LABEL
            ]
        )
    elif mapping.columns("participant"):
        mapping.assign("participant", [])
    return people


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
    first: dict[int, int] = {}
    again = [table.lines[i] for i, index in enumerate(indices) if first.setdefault(index, i) != i]
    if again:
        notes.append(
            f"{counted(len(again), 'stimulus', 'stimuli')} listed again ({rows_named(again)}): kept apart."
        )
    return list(range(len(table)))


def _stimuli(table: Table, mapping: Mapping, indices: list[int], task: Task) -> Stimuli:
    """The distinct stimuli, with those other columns that describe a stimulus rather than a rating."""
    first: dict[int, int] = {}
    for i, index in enumerate(indices):
        first.setdefault(index, i)
    distinct = replace(table, notes=[]).take(list(first.values()))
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
    return bool(people[0]) and len(set(cells)) == len(set(people)) == len(
        set(zip(cells, people, strict=True))
    )


def _splits(table: Table, mapping: Mapping) -> list[str]:
    cells = mapping.cells("split", table)
    splits = {cell: words.SPLITS.get(name_key(cell), "") for cell in dict.fromkeys(cells)}
    refuse(
        [
            f'Row {table.lines[cells.index(cell)]}: "{cell[:60]}" is not a split. Write train, dev or test.'
            for cell, split in splits.items()
            if cell and not split
        ]
    )
    return [splits[cell] for cell in cells]


def _settle_scale(
    table: Table, values: list[Value | None], scale: str, means: bool, notes: list[str]
) -> Range | None:
    """Report blanks, and blank the ratings that lie off the scale."""
    if blank := [line for line, value in zip(table.lines, values, strict=True) if value is None]:
        notes.append(f"{counted(len(blank), 'blank rating')} ({rows_named(blank)}): left out.")
    numbers = [value for value in values if isinstance(value, float)]
    if not numbers:
        return None
    found = parse_range(scale) if scale else infer_range(numbers, means=means)
    off = [i for i, value in enumerate(values) if isinstance(value, float) and not found.holds(value)]
    if len(off) * 2 > len(numbers):
        raise UserError(f"Most ratings lie outside {found}. Check the scale and the rating column.")
    if off:
        strays = ", ".join(f"{value:g}" for value in list(dict.fromkeys(values[i] for i in off))[:5])
        notes.append(
            f"{counted(len(off), 'rating')} off the scale of {found} ({strays} in "
            f"{rows_named([table.lines[i] for i in off])}): left out. "
            "To keep such ratings, give a wider scale."
        )
    for i in off:
        values[i] = None
    if not scale and found.whole and not means and (found.low, found.high) not in _USUAL_SCALES:
        notes.append(
            f"The ratings run from {found}, which is no usual scale. If it should differ, give the scale."
        )
    on_scale = (found.low, found.high, *(value for value in set(numbers) if found.holds(value)))
    return replace(found, whole=all(value == int(value) for value in on_scale))


def _whole_numbers(table: Table, mapping: Mapping, use: str) -> list[int | None]:
    column = mapping.column(use)
    numbers = table.numbers(column) if column else [None] * len(table)
    return [round(number) if number is not None and 0 <= number < 2**31 - 1 else None for number in numbers]


def _truths(table: Table, mapping: Mapping, use: str, *, default: bool) -> list[bool]:
    cells = mapping.cells(use, table)
    truths = {cell: words.truth_of(cell) if cell else default for cell in dict.fromkeys(cells)}
    refuse(
        [
            f'Row {table.lines[cells.index(cell)]}: write true or false for "{use}", not "{cell[:60]}".'
            for cell, truth in truths.items()
            if truth is None
        ][:9]
    )
    return [bool(truths[cell]) for cell in cells]


def _order(table: Table, mapping: Mapping) -> list[int]:
    positions = _whole_numbers(table, mapping, "position")
    return sorted(range(len(table)), key=lambda i: positions[i] or 0)


def _report_repeats(rows: list[RatingRow], lines: list[int], notes: list[str]) -> None:
    first: dict[tuple[str, int], int] = {}
    again = [
        lines[i]
        for i, row in enumerate(rows)
        if row.participant and first.setdefault((row.participant, row.stimulus), i) != i
    ]
    if again:
        notes.append(
            f"{counted(len(again), 'repeat')}, where a participant rated a stimulus again "
            f"({rows_named(again)}): kept, each as a trial of its own."
        )


def _persons(table: Table, mapping: Mapping, people: list[str], notes: list[str]) -> dict[str, Person]:
    first: dict[str, int] = {}
    for i, person in enumerate(people):
        first.setdefault(person, i)
    first.pop("", None)
    lists = mapping.cells("list", table)
    flags = [_truths(table, mapping, use, default=use != "simulated") for use in Person._fields[1:]]
    persons = {person: Person(lists[i], *(flag[i] for flag in flags)) for person, i in first.items()}
    if aside := sum(not (person.finished and person.included) for person in persons.values()):
        notes.append(
            f"{counted(aside, 'participant')} unfinished, excluded or rejected: stored, but not analysed."
        )
    return persons
