"""Scores that another system gave, as a model. They are matched to stimuli by their texts."""

import math
from collections.abc import Sequence
from pathlib import Path

from django.db import IntegrityError, transaction

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.models import Project
from composes_web.stimuli import PlainStimulus, Task
from composes_web.tables import Table, name_key
from evaluation.models import UploadedScores
from modeling.registry import Setup
from modeling.scorers import Score
from modeling.services.stored import check_name

MOST_ROWS = 500_000
SAME_SCORE = 1e-4  # Relative. A network's output for one text varies this little from batch to batch.
Key = tuple[str, ...]


def choices(project: Project, task: Task) -> list[tuple[str, str]]:
    uploads = project.uploaded_scores.filter(task=task).defer("rows")
    return [(upload.model_name, f"{upload.size:,} scores from {upload.origin}.") for upload in uploads]


def get(project: Project, name: str, task: Task | None = None) -> UploadedScores:
    uploads = project.uploaded_scores.defer("rows").filter(**{"task": task} if task else {})
    if upload := uploads.filter(name=name).first():
        return upload
    problem = f"The project has no uploaded {f'{task} ' if task else ''}scores"
    others = ", ".join(uploads.values_list("name", flat=True))
    if not others:
        raise UserError(f"{problem}. Add some under Uploaded scores, or with composes uploaded add.")
    raise UserError(
        f"{problem} “{name}”. Choose from: {others}."
        if name
        else f"Write uploaded:name=NAME, with one of: {others}."
    )


def of(project: Project, setup: Setup) -> UploadedScores:
    return get(project, str(setup.settings["name"]), setup.task)


def credit(project: Project, setup: Setup) -> str:
    upload = of(project, setup)
    return f"From {upload.origin}, uploaded on {upload.created_at.day} {upload.created_at:%B %Y}."


def add(
    *,
    project: Project,
    name: str,
    task: Task,
    source: Path | bytes,
    file_name: str,
    column: str = "",
    lower_is_more: bool = False,
    encoding: str = "",
    actor: audit.Actor = None,
) -> tuple[UploadedScores, list[str]]:
    """Store one column of a table, and return it with notes on how the table was read."""
    from judgments.importing.mapping import guess_stimulus_mapping
    from judgments.importing.sources import open_source

    check_name(name := name.strip())
    table = open_source(source, file_name, encoding=encoding).table
    if len(table) > MOST_ROWS:
        raise UserError(f"The table has more than {MOST_ROWS:,} rows. Keep the stimuli of your studies.")
    mapping = guess_stimulus_mapping(table, task)
    texts = [mapping.columns(use) for use in ("text", "text2", "context")]
    if len(texts[0]) != 1 or len(texts[1]) != task.paired:
        wanted = 'columns "text" and "text2"' if task.paired else 'one column "text"'
        raise UserError(f"Scores of {task} need the stimuli in {wanted}. {table.describe_header()}")
    column = table.require(column) if column else _score_column(table, mapping.columns("keep"))
    cells = [table[names[0]] if names else [""] * len(table) for names in texts]

    found: dict[Key, tuple[float, int]] = {}
    for line, value, *row in zip(table.lines, table.numbers(column), *cells, strict=True):
        if value is not None and row[0]:
            earlier, where = found.setdefault(_key(*row), (value, line))
            if not math.isclose(value, earlier, rel_tol=SAME_SCORE):
                raise UserError(f"Rows {where} and {line} give the same stimulus different scores. Keep one.")
    if not found:
        raise UserError(f'The column "{column}" holds no scores.')

    origin = f"“{column}” in {file_name}" + (", with the sign turned" if lower_is_more else "")
    rows = [[*key, -value if lower_is_more else value] for key, (value, _) in found.items()]
    try:
        with transaction.atomic():
            upload = project.uploaded_scores.create(
                name=name, task=task, origin=origin, size=len(rows), rows=rows
            )
            audit.record(project=project, actor=actor, action="uploaded scores", subject=upload)
    except IntegrityError:
        raise UserError(f"There are uploaded scores called “{name}” already. Choose another name.") from None
    return upload, table.notes


@transaction.atomic
def delete(upload: UploadedScores, *, actor: audit.Actor = None) -> None:
    audit.record(project=upload.project, actor=actor, action="deleted uploaded scores", subject=upload)
    upload.delete()


def _score_column(table: Table, spare: Sequence[str]) -> str:
    def holds_numbers(column: str) -> bool:
        """One is enough, or a stray word among the scores would hand their place to another column."""
        return any(number is not None for number in table.distinct_numbers(column).values())

    named = [column for column in table.columns if name_key(column) in ("score", "scores")]
    found = named or list(filter(holds_numbers, spare))
    if len(found) != 1:
        raise UserError(f"Say which column holds the scores. {table.describe_header()}")
    return found[0]


def _key(*texts: str) -> Key:
    """Spacing, the form of an apostrophe and the asterisks that mark a target make no difference."""
    return tuple(" ".join(each.replace("*", "").replace("’", "'").split()) for each in texts)


def score(upload: UploadedScores, stimuli: Sequence[PlainStimulus]) -> list[Score]:
    """Letter case matters only where it tells rows apart, and a context only if the upload has any."""
    exact = {tuple(row[:3]): row[3] for row in upload.rows}
    loose: dict[Key, float | None] = {}
    for key, value in exact.items():
        folded = tuple(map(str.casefold, key))
        loose[folded] = value if loose.get(folded, value) == value else None
    with_context = any(context for _, _, context in exact)

    def find(stimulus: PlainStimulus) -> Score:
        second = stimulus.text2 if Task(upload.task).paired else ""
        key = _key(stimulus.text, second, stimulus.context if with_context else "")
        value = exact.get(key, loose.get(tuple(map(str.casefold, key))))
        return Score(value, "no score was uploaded for it" if value is None else "")

    return list(map(find, stimuli))
