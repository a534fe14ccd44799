"""Which column holds what: the first guess, which the researcher may then change."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice, product

from composes_web.errors import UserError
from composes_web.stimuli import ENTAILMENT_LABELS, Task
from composes_web.tables import Table, is_missing, name_key
from composes_web.tables.numbers import is_number

from . import vocabulary as words
from .templates import fill, template_columns

_SAMPLE = 200
_MAX_LEVELS = 8


@dataclass
class Mapping:
    """A use for each column. Several text columns, or several rating columns, make a wide table.

    The templates `text` and `text2` take the place of the columns with those uses.
    """

    uses: dict[str, str] = field(default_factory=dict)
    text: str = ""
    text2: str = ""

    def columns(self, use: str) -> list[str]:
        return [column for column, chosen in self.uses.items() if chosen == use]

    def column(self, use: str) -> str | None:
        columns = self.columns(use)
        if len(columns) > 1:
            raise UserError(f'Both "{columns[0]}" and "{columns[1]}" are set as the {use}. Choose one.')
        return columns[0] if columns else None

    def cells(self, use: str, table: Table) -> list[str]:
        """Each row's value for a use: empty where no column has it."""
        if template := {"text": self.text, "text2": self.text2}.get(use):
            return fill(template, table)
        column = self.column(use)
        return table[column] if column else [""] * len(table)

    def assign(self, use: str, columns: list[str]) -> None:
        """Give a use to these columns and no others."""
        self.uses |= dict.fromkeys(self.columns(use), words.KEEP)
        for column in columns:  # factors keep the order in which they were named
            self.uses.pop(column, None)
            self.uses[column] = use

    def in_templates(self, table: Table) -> list[str]:
        return template_columns(self.text, table) + template_columns(self.text2, table)


def guess_stimulus_mapping(table: Table, task: Task | None = None) -> Mapping:
    mapping = _by_name(table, words.STIMULUS_USES)
    if not mapping.columns("question"):
        mapping.assign("answer", [])
    if not mapping.columns("text"):
        _guess_texts(table, mapping, task)
    elif task is Task.PLAUSIBILITY and not mapping.columns("condition"):
        mapping.assign("text", mapping.columns("text") + mapping.columns("text2"))
    if table.columns[0] == "column 1" and not mapping.columns("item"):
        _guess_unnamed(table, mapping)
    _guess_factors(table, mapping)
    return mapping


def guess_rating_mapping(table: Table, task: Task | None = None) -> Mapping:
    mapping = _by_name(table, words.RATING_USES)
    if not all(words.is_personal(column, table) for column in mapping.columns("participant")):
        mapping.assign("participant", [])
    label = next(filter(None, map(table.find, ("entailment_label", "gold_label", "label"))), None)
    if task is not Task.ENTAILMENT:
        mapping.assign("reverse", [])
    elif label:
        mapping.assign("rating", [label])
    if _guess_options(table, mapping):
        _declared_factors(table, mapping)
        return mapping
    numeric = [c for c in mapping.columns(words.KEEP) if _all_numbers(table[c])]
    raters = [c for c in numeric if re.fullmatch(r"(?i)(p|s|r|rater|participant|subject)?[ _]?\d+", c)]
    if not mapping.columns("text"):
        _guess_texts(table, mapping, task or Task.SIMILARITY)
        wordy = [column for column in mapping.columns(words.KEEP) if column not in numeric]
        if table.columns[0] == "column 1" and len(numeric) == 1 and not mapping.columns("text"):
            mapping.uses |= dict(zip(wordy, ("text", "text2"), strict=False))
        mapping.assign("text", mapping.columns("text")[:1])
    if not mapping.columns("text") and not mapping.columns("rating"):
        mapping.assign("rating", numeric)  # a row for each participant, a column for each stimulus
    elif len(raters) > 1 and not mapping.columns("participant"):
        mapping.assign("rating", raters)
    elif not mapping.columns("rating"):
        means = [column for column in numeric if "mean" in column.lower()]
        mapping.assign("rating", next((found for found in (means, numeric) if len(found) == 1), []))
    _settle_id(table, mapping)
    _declared_factors(table, mapping)
    return mapping


def _guess_options(table: Table, mapping: Mapping) -> bool:
    """`option1` and `option2` beside a choice, or `item1` to `item4` beside a best and a worst."""
    stems = ("option", "item", "sentence", "text", "word") if mapping.columns("worst") else ("option",)
    for stem, marks in product(stems, ("1234", "abcd")):
        options = list(filter(None, (table.find(stem + mark) for mark in marks)))
        if len(options) > 1 and not any(_all_numbers(table[option]) for option in options):
            mapping.assign("option", options)
            if best := table.find("best") or table.find("bestitem"):
                mapping.assign("rating", [best])
            return True
    mapping.assign("worst", [])
    return False


def _settle_id(table: Table, mapping: Mapping) -> None:
    """Among ratings, a column called `id` may number the items, the participants or just the rows."""
    column = mapping.column("item")
    if not column or name_key(column) != "id":
        return
    texts = [table[name] for name in mapping.columns("text") + mapping.columns("text2")]
    if texts and _distinct(table[column], *texts) < 1.5 * _distinct(*texts):
        return
    people = not mapping.columns("participant") and (not texts or len(set(table[column])) < len(table))
    mapping.uses[column] = "participant" if people else words.KEEP


def guess_task(table: Table) -> Task:
    mapping = guess_rating_mapping(table)
    if options := mapping.columns("option"):
        return Task.SIMILARITY if any(table.cells.get(f"{options[0]}_text2", ())) else Task.PLAUSIBILITY
    if not mapping.columns("text2"):
        return Task.PLAUSIBILITY
    answers = {name_key(cell) for column in mapping.columns("rating") for cell in table[column][:_SAMPLE]}
    return (
        Task.ENTAILMENT if table.find("hypothesis") or answers & set(ENTAILMENT_LABELS) else Task.SIMILARITY
    )


def name_rating_columns(
    table: Table,
    task: Task,
    *,
    text: str = "",
    text2: str = "",
    conditions: Sequence[str] = (),
    guess_rest: bool = False,
    **named: str | Sequence[str] | None,
) -> Mapping:
    """The mapping for columns named by their use, as in `rating="Score", participant="WorkerId"`.

    Once the rating is named, so must be the participant, item and conditions, unless `guess_rest`.
    """
    mapping = guess_rating_mapping(table, task)
    if named.get("rating") and not guess_rest:
        for use in ("participant", "item", "condition", "factor"):
            mapping.assign(use, [])
    for use, template in (("text", text), ("text2", text2)):
        if columns := template_columns(template, table):
            mapping.assign(use, [])
            mapping.assign("option", [])
            mapping.uses |= dict.fromkeys(columns, words.KEEP)
            setattr(mapping, use, template)
            if fill(template, table) is table[columns[0]]:
                mapping.uses[columns[0]] = words.SKIP
    if text and not text2 and not task.paired:
        mapping.assign("text2", [])
    if conditions:
        mapping.assign("factor", [])
        mapping.assign("condition", [])
        plain = len(conditions) == 1 and name_key(conditions[0]) == "condition"
        named["condition" if plain else "factor"] = conditions
    for use, names in named.items():
        if names:
            mapping.assign(use, [table.require(n) for n in ([names] if isinstance(names, str) else names)])
    return mapping


def _by_name(table: Table, uses: dict[str, tuple[str, str]]) -> Mapping:
    mapping = Mapping(dict.fromkeys(table.columns, words.KEEP))
    by_key: dict[str, list[str]] = {}
    for column in table.columns:
        by_key.setdefault(name_key(column), []).append(column)
    for use, (_, names) in uses.items():
        named = (column for name in names.split() for column in by_key.get(name, []))
        free = (column for column in named if mapping.uses[column] == words.KEEP)
        if found := next((column for column in free if _suits(table, column, use)), None):
            mapping.uses[found] = use
    return mapping


def _suits(table: Table, column: str, use: str) -> bool:
    """Names such as `type` and `position` mean many things, so the cells must fit too."""
    cells = table[column]
    if use == "role":
        return name_key(column) == "role" or all(map(words.role_of, set(cells)))
    if use == "split":
        return all(name_key(cell) in words.SPLITS for cell in set(cells) - {""})
    if use in ("finished", "included", "simulated", "swapped", "hidden"):
        return all(words.truth_of(cell) is not None for cell in set(cells) - {""})
    if use == "rt" and name_key(column) == "rt":  # only milliseconds have three digits
        return _all_numbers(cells) and any(re.match(r"\d{3}", cell) for cell in cells[:_SAMPLE])
    if use in ("position", "count"):
        return _all_numbers(cells)
    if use in ("participant", "rt"):
        return any(cells)
    if name_key(column) == "set":  # a few sets are lists or splits, not items
        return len(set(cells)) > 4
    return use != "item" or not _reads_like_text(cells)


def _all_numbers(cells: list[str]) -> bool:
    filled = list(islice(filterfalse(is_missing, cells), _SAMPLE))
    return bool(filled) and all(map(is_number, filled))


def is_phrase(cell: str) -> bool:
    """Several words, or several characters of a script that is written without spaces."""
    unspaced = len(cell) > 3 and any(letter >= "\u0e00" for letter in cell)
    return (" " in cell or unspaced) and any(map(str.isalpha, cell))


def _reads_like_text(cells: list[str]) -> bool:
    filled = [cell for cell in cells[:_SAMPLE] if cell]
    phrases = [cell for cell in filled if is_phrase(cell) and not cell[-1].isdigit()]
    return len(phrases) > len(filled) / 2 and len(set(filled)) > len(filled) / 20


def _guess_texts(table: Table, mapping: Mapping, task: Task | None) -> None:
    """With no column called text: one column of sentences, a pair of them, or one for each condition."""
    free = [
        c
        for c in mapping.columns(words.KEEP)
        if not re.match(r"notes?$|comments?$|gloss|transl", name_key(c))
    ]
    texts = table.columns if len(table.columns) == 1 else [c for c in free if _reads_like_text(table[c])]
    if len(texts) == 2 and task and task.paired and not mapping.columns("text2"):
        mapping.assign("text2", [texts.pop()])
    mapping.assign("text", texts[:1] if mapping.columns("condition") else texts)


def _guess_unnamed(table: Table, mapping: Mapping) -> None:
    """A table without a header mostly runs: item, condition, text."""
    texts = mapping.columns("text")
    before = table.columns[: table.columns.index(texts[0])] if texts else []
    for column, use in zip(before, ("item", "condition"), strict=False):
        if column.startswith("column "):
            mapping.uses[column] = use


def _declared_factors(table: Table, mapping: Mapping) -> bool:
    """Our own exports say which columns are factors."""
    declared = set(table.cells.get(words.FACTORS_COLUMN, ()))
    names = declared.pop().split(words.FACTOR_JOINER) if len(declared) == 1 else [""]
    if names != [""] and all(name in table.cells for name in names):
        mapping.assign("factor", names)
    elif names != [""] or declared or words.FACTORS_COLUMN not in table.cells:
        return False
    mapping.uses[words.FACTORS_COLUMN] = words.SKIP
    return True


def _guess_factors(table: Table, mapping: Mapping) -> None:
    """Factors have a few levels that spell out the condition, or that tell an item's rows apart."""
    if _declared_factors(table, mapping) or len(mapping.columns("text")) != 1:
        return
    roles, named = mapping.cells("role", table), mapping.cells("condition", table)
    is_target = {cell: words.role_of(cell) == "target" for cell in set(roles)}
    other = {cell for cell in set(named) if words.role_of(cell) not in (None, "target")}
    targets = table.take(
        [i for i, role in enumerate(roles) if is_target[role] and named[i] not in other][:5000]
    )
    levels = {
        column: [name_key(cell) for cell in targets[column]]
        for column in mapping.columns(words.KEEP)
        if name_key(column) not in words.LIST_NAMES and 1 < len(set(targets[column]) - {""}) <= _MAX_LEVELS
    }
    if mapping.columns("condition"):
        conditions = [name_key(cell) for cell in mapping.cells("condition", targets)]
        count = len(set(conditions))
        factors = [
            c for c, cells in levels.items() if len(set(cells)) < count == _distinct(conditions, cells)
        ]
        if _distinct(*(levels[column] for column in factors)) == count:
            mapping.assign("factor", factors)
    elif mapping.columns("item"):
        items, factors = mapping.cells("item", targets), []
        for column, cells in levels.items():
            known = [levels[factor] for factor in factors]
            crossed = math.prod(len(set(level) - {""}) for level in (*known, cells))
            if _distinct(items, *known, cells) > _distinct(items, *known) and crossed <= len(targets):
                factors.append(column)
        mapping.assign("factor", factors)


def _distinct(*columns: list[str]) -> int:
    return len(set(zip(*columns, strict=True)))
