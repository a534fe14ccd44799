"""A study's tables and a stimulus set, as streams. No export holds a recruiter's id."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Count

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.audit import Actor
from composes_web.tables import write_table
from judgments.design.scales import Question
from judgments.importing.stimuli import FIELDS, Stimuli
from judgments.importing.vocabulary import FACTOR_JOINER, FACTORS_COLUMN, MARKED_COLUMN
from judgments.models import StimulusSet, Study
from judgments.services import monitor
from judgments.services.stimulus_sets import extra_names

Rows = tuple[list[str], Iterable[Sequence[Any]]]

_DESCRIBING = ("item", "condition", "role", "text", "text2", "context")
_FACTS = ("rt_ms", "hidden", "swapped")


def export_study(
    study: Study, *, table: str = "ratings", format: str = "csv", actor: Actor = None
) -> Iterator[bytes]:
    if table not in TABLES:
        raise UserError(f'There is no table "{table}". Choose from: {", ".join(TABLES)}.')
    pieces = write_table(*TABLES[table](study), format)
    audit.record(
        project=study.project, actor=actor, action="exported", subject=study.slug, detail=f"{table}, {format}"
    )
    return pieces


def export_set(stimulus_set: StimulusSet, *, format: str = "csv", actor: Actor = None) -> Iterator[bytes]:
    pieces = write_table(*_set_rows(stimulus_set, {}), format)
    audit.record(
        project=stimulus_set.project,
        actor=actor,
        action="exported",
        subject=stimulus_set,
        detail=f"stimuli, {format}",
    )
    return pieces


def _apart(names: Iterable[str], taken: Sequence[str], prefix: str) -> list[str]:
    """Researchers' column names, changed only where they would clash with ours."""
    used = list(taken)
    for name in names:
        while name in used:
            name = f"{prefix}_{name}"
        used.append(name)
    return used[len(taken) :]


def _settings(stimulus_set: StimulusSet, factors: list[str]) -> dict[str, Any]:
    """Columns that carry the set's own settings. An empty `factors` says that no other column is one."""
    marked = {MARKED_COLUMN: True} if stimulus_set.marks_target else {}
    return {FACTORS_COLUMN: FACTOR_JOINER.join(factors), **marked}


def _set_rows(stimulus_set: StimulusSet, added: dict[str, dict[int, Any]]) -> Rows:
    extras = extra_names(stimulus_set)
    names = _apart(extras, [*FIELDS, *added, FACTORS_COLUMN, MARKED_COLUMN], "stimulus")
    settings = _settings(stimulus_set, names[: len(stimulus_set.factors)])
    rows = (
        (
            *own,
            *(extra.get(name, "") for name in extras),
            *(by_id.get(pk) for by_id in added.values()),
            *settings.values(),
        )
        for pk, extra, *own in stimulus_set.stimuli.values_list("pk", "extra", *FIELDS).iterator()
    )
    return [*FIELDS, *names, *added, *settings], rows


def unsaved_rows(stimuli: Stimuli) -> Rows:
    """Stimuli that are in no set, as a table that the importer reads back."""
    extras = list(dict.fromkeys([*stimuli.factors, *(name for row in stimuli.rows for name in row.extra)]))
    used = [name for name in FIELDS if any(getattr(row, name) for row in stimuli.rows)]
    factors = FACTOR_JOINER.join(stimuli.factors)
    rows = (
        (*(getattr(row, name) for name in used), *(row.extra.get(name, "") for name in extras), factors)
        for row in stimuli.rows
    )
    return [*used, *extras, FACTORS_COLUMN], rows


def _stimuli(study: Study) -> Rows:
    """With the published mean or label of each, if the study has those in place of ratings."""
    added: dict[str, dict[int, Any]] = {}
    fields = ("stimulus", "question", "mean", "label", "count")
    for pk, question, mean, label, count in study.summaries.values_list(*fields).order_by("pk").iterator():
        name = "reverse" if question == Question.REVERSE else "label" if label else "mean"
        added.setdefault(name, {})[pk] = label or mean
        if count is not None:
            added.setdefault("n_ratings", {})[pk] = count
    return _set_rows(study.stimulus_set, added)


def _ratings(study: Study) -> Rows:
    """In a choice, a row describes the chosen stimulus, and then each of those on offer."""
    front = ["participant", "list", "position", "stimulus_id", *_DESCRIBING]
    back = ["question", "value", *_FACTS, "shown", "finished", "included", "simulated", FACTORS_COLUMN]
    extras = extra_names(study.stimulus_set)
    names = _apart(extras, front + back, "stimulus")
    factors = FACTOR_JOINER.join(names[: len(study.stimulus_set.factors)])
    size = study.scale.stimuli_per_trial
    options = [
        f"option{place}" if name == "text" else f"option{place}_{name}"
        for place in range(1, size + 1)
        for name in (*_DESCRIBING, *names)
        if size > 1
    ]
    stored = study.stimulus_set.stimuli.values_list("pk", "extra", *_DESCRIBING).iterator()
    stimuli = {
        pk: (number, *own, *(extra.get(name, "") for name in extras))
        for number, (pk, extra, *own) in enumerate(stored, 1)
    }

    def rows() -> Iterator[Sequence[Any]]:
        # Who was there when the export began: whoever starts meanwhile is left to the next one.
        people = {pk: own for pk, *own in _people(study)}
        people[None] = [None, None, True, True, study.origin == Study.Origin.SIMULATED]
        fields = ("participant", "position", "stimulus", "question", "value", "label", "shown", *_FACTS)
        ratings = study.ratings.order_by("participant_id", "position", "pk").values_list(*fields)
        for who, position, stimulus, question, value, label, shown, *facts in ratings.iterator():
            if who not in people:
                continue
            pseudonym, number, *standing = people[who]
            answer = label or (int(value) if value is not None and value.is_integer() else value)
            row = [pseudonym, number, position, *stimuli[stimulus], question, answer, *facts]
            offered = [stimuli[pk] for pk in shown or ()]
            row += [" ".join(str(option[0]) for option in offered) if offered else "", *standing, factors]
            yield row + [cell for option in offered for cell in option[1:]] if offered else row

    columns = [*front, *names, *back]
    return columns + _apart(options, columns, "shown"), rows()


def _people(study: Study) -> Iterator[tuple[Any, ...]]:
    """Id, pseudonym, list, finished, included, simulated."""
    included = set(study.participants.included().values_list("pk", flat=True))
    fields = ("pk", "pseudonym", "study_list__number", "finished_at", "simulated")
    for pk, pseudonym, number, finished_at, simulated in study.participants.order_by("pk").values_list(
        *fields
    ):
        yield pk, pseudonym, number, finished_at is not None, pk in included, simulated


def _participants(study: Study) -> Rows:
    own = ["participant", "list", "finished", "included", "simulated", "ratings", "started_at", "finished_at"]
    own += monitor.EXPORTED
    asked = [entry["name"] for entry in study.questionnaire]
    people = {pk: person for pk, *person in _people(study)}
    counts = dict(study.ratings.order_by().values_list("participant").annotate(Count("pk")))

    def when(time: datetime | None) -> str | None:
        """An import knows neither when its participants started nor when they finished."""
        return time.isoformat(timespec="seconds") if time and study.is_collected else None

    rows = (
        (
            *people[person.pk],
            counts.get(person.pk, 0),
            when(person.started_at),
            when(person.finished_at),
            *cells,
            *map(person.questionnaire.get, asked),
        )
        for person, cells in monitor.exported(study)
        if person.pk in people
    )
    return [*own, *_apart(asked, own, "questionnaire")], rows


TABLES: dict[str, Callable[[Study], Rows]] = {
    "ratings": _ratings,
    "stimuli": _stimuli,
    "participants": _participants,
}
