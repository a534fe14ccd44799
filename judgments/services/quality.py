"""Evidence about participants, and exclusion from the analysis. None of it touches payment or ratings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import StatisticsError, correlation, fmean

from django.db.models import Count, Sum

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.audit import Actor
from judgments.design.evidence import FLAGS, Evidence, Given, Key, weigh
from judgments.design.scales import Kind
from judgments.design.spec import Role
from judgments.models import Fielding, Participant, Rating, Stimulus, Study
from judgments.services import places

MIN_FOR_AGREEMENT = 5  # answers that others have given too


def answers_of(participants: Sequence[Participant]) -> dict[int, list[Given]]:
    given: dict[int, list[Given]] = {participant.pk: [] for participant in participants}
    ratings = Rating.objects.filter(participant__in=list(given)).order_by("participant", "position")
    for participant, *fields in ratings.values_list("participant", *Given._fields):
        given[participant].append(Given(*fields))
    return given


def keys_of(answers: Sequence[Given]) -> dict[int, Key]:
    ids = {pk for given in answers for pk in given.shown or [given.stimulus]}
    rows = Stimulus.objects.only(*Key._fields).in_bulk(ids)
    return {pk: Key(row.role, row.expected, row.answer) for pk, row in rows.items()}


def evidence_of(study: Study, participants: Sequence[Participant]) -> dict[int, Evidence]:
    answers, scale = answers_of(participants), study.scale
    keys = keys_of([given for own in answers.values() for given in own])
    return {pk: weigh(own, keys, scale) for pk, own in answers.items()}


def agreement_of(study: Study, participants: Sequence[Participant]) -> dict[int, float]:
    """How well each one agrees with the other included participants, on targets and fillers.

    For numbers, Pearson's r with the others' means; for labels and choices, the share of others who agree.
    """
    scale = study.scale
    graded = scale.kind in (Kind.LIKERT, Kind.SLIDER, Kind.MAGNITUDE)
    ratings = Rating.objects.filter(question=scale.questions[0])
    own = ratings.filter(participant__in=participants, stimulus__role__in=[Role.TARGET, Role.FILLER])
    others = ratings.filter(study=study).included()
    fields = ("stimulus", "shown", "value", "label")
    votes: dict[object, Counter[object]] = defaultdict(Counter)
    sums: dict[object, tuple[float, int]] = {}

    def ballot(
        stimulus: int, shown: list[int] | None, value: float | None, label: str
    ) -> tuple[object, object]:
        return (frozenset(shown), stimulus) if shown else (stimulus, label or value)

    if scale.stimuli_per_trial == 1:
        others = others.filter(stimulus__in=own.values("stimulus"))
    if graded:
        totals = others.values_list("stimulus").annotate(Sum("value"), Count("value"))
        sums = {stimulus: (total, count) for stimulus, total, count in totals}
    else:
        for *answer, count in others.values_list(*fields).annotate(Count("pk")):
            subject, vote = ballot(*answer)
            votes[subject][vote] += count

    counted = {person.pk for person in participants if person.finished_at and not person.excluded}
    pairs = defaultdict(list)
    for pk, *answer in own.values_list("participant", *fields):
        (subject, vote), inside, value = ballot(*answer), pk in counted, answer[2] or 0
        total, count = sums.get(subject, (0, 0)) if graded else (votes[subject][vote], votes[subject].total())
        if count > inside:
            pairs[pk].append((value, (total - inside * (value if graded else 1)) / (count - inside)))
    agreement = {}
    for pk, both in pairs.items():
        if len(both) >= MIN_FOR_AGREEMENT:
            mine, theirs = zip(*both, strict=True)
            try:
                agreement[pk] = correlation(mine, theirs) if graded else fmean(theirs)
            except (StatisticsError, OverflowError):
                continue  # One answer throughout has no correlation.
    return agreement


def apply_rules(participant: Participant, fielding: Fielding, evidence: Evidence) -> None:
    """Judge a finisher, inside `places.locked`. A researcher's own decision stands."""
    participant.flagged = bool(FLAGS.broken_by(evidence))
    participant.save(update_fields=["flagged"])
    if (broken := fielding.rules.broken_by(evidence)) and not participant.exclusion_reason:
        _change(participant, fielding, True, f"By rule: {'; '.join(broken)}.")
        study = participant.study
        detail = f"{participant}, by rule"
        audit.record(project=study.project, actor=None, action="excluded", subject=study.slug, detail=detail)


def set_excluded(participant: Participant, excluded: bool, *, reason: str, actor: Actor = None) -> None:
    """The reason stays with the participant, so that erasing them erases it."""
    if not reason.strip():
        raise UserError("Give a reason. It is kept with the participant, and exported.")
    study = participant.study
    with places.locked(study):
        participant.refresh_from_db()
        _change(participant, Fielding.of(study), excluded, reason.strip())
        action = "excluded" if excluded else "included"
        audit.record(
            project=study.project, actor=actor, action=action, subject=study.slug, detail=str(participant)
        )


def _change(participant: Participant, fielding: Fielding, excluded: bool, reason: str) -> None:
    participant.excluded, participant.exclusion_reason = excluded, reason
    participant.save(update_fields=["excluded", "exclusion_reason"])
    if excluded:
        places.reopen_excluded(participant.study, fielding)
    elif participant.replaced:
        places.reclaim(participant)
        # If someone has taken the place meanwhile, it stays counted against the cap.
        participant.replaced = participant.place is None
        participant.save(update_fields=["replaced"])
