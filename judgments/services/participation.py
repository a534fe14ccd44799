"""A participant's path: start or resume, then finish or withdraw."""

import hashlib
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.db.models import F, Max
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from composes_web.errors import UserError
from composes_web.rate_limits import Limit
from judgments.design import questionnaire
from judgments.design.spec import Trial
from judgments.design.wording import words_for
from judgments.models import Fielding, Participant, RecruiterId, Study
from judgments.models.fielding import Outcome
from judgments.models.participants import new_code
from judgments.services import answers, places, plans, quality, stopping
from judgments.services.links import way_out
from judgments.services.screens import screens
from judgments.services.tokens import Refusal, token_of

MAX_ID = 200
# In ten minutes. A lecture hall shares one address.
STARTS_AT_AN_ADDRESS = Limit("starts", 2_000)
RESUMES_OF_AN_ID = Limit("resumes by id", 30)


@dataclass(frozen=True)
class Arrival:
    external_id: str = ""
    submission_id: str = ""
    address: str = ""  # for the rate limit alone
    authorization: str = ""
    questionnaire: object = None  # False, from the page: it has not asked the questions yet
    simulated: bool = False


def consent_version(study: Study) -> str:
    return hashlib.sha256(study.consent.encode()).hexdigest()[:12]


def read_questionnaire(study: Study, given: object) -> dict[str, Any]:
    """The page asks the questions once it is refused for lack of them: a full study wastes nobody's time."""
    words = words_for(study.wording)
    own = given if isinstance(given, dict) else {}
    read, problems = questionnaire.read_questionnaire(study.questionnaire, own, words)
    if problems or (study.questionnaire and given is False):
        raise Refusal(400, "questionnaire", message=words["field_needed"], problems=problems)
    return read


def start(study: Study, fielding: Fielding, arrival: Arrival) -> dict[str, Any]:
    """Give a consenting newcomer a place. An id that is known gets its own again."""
    ids = arrival.external_id, arrival.submission_id
    missing = not arrival.external_id and fielding.recruiter != Fielding.Recruiter.LINK
    if missing or any(len(own) > MAX_ID or not own.isprintable() for own in ids):
        raise Refusal(400, "id_needed", study)
    if not STARTS_AT_AN_ADDRESS.allows(study.pk, study.seed, arrival.address):
        raise Refusal(429, "too_many", study)
    with places.locked(study):
        known = study.recruiter_ids.filter(external_id=arrival.external_id).first()
        participant = known.participant if known else _admit(study, fielding, arrival)
    participant.study = study
    if not known:
        return _reply(participant, fielding, 0)
    if constant_time_compare(arrival.authorization, f"Bearer {token_of(participant)}"):
        return resume(participant, fielding)
    if not RESUMES_OF_AN_ID.allows(participant.pk, participant.pseudonym):
        raise Refusal(429, "too_many", study)
    return resume(participant, fielding, counter="resumes_by_id")


def _admit(study: Study, fielding: Fielding, arrival: Arrival) -> Participant:
    turned_away = way_out(fielding, Outcome.FULL, external_id=arrival.external_id)
    if study.state != Study.State.OPEN:
        raise Refusal(409, study.state, study, **turned_away)
    places.expire(study, fielding)
    now = timezone.now()
    participant = Participant(
        study=study,
        seen_at=now,
        consented_at=now,
        consent_version=consent_version(study),
        code=new_code(),
        receipt=new_code(12),
        simulated=arrival.simulated,
    )
    stops = fielding.stop_certainty is not None and stopping.suits(study)
    if not _seat(participant, stops=stops):
        raise Refusal(409, "full", study, **turned_away)
    participant.questionnaire = read_questionnaire(study, arrival.questionnaire)
    if not questionnaire.is_eligible(study.questionnaire, participant.questionnaire):
        participant.departure = Participant.Departure.SCREENED
        participant.place = participant.turn = participant.study_list = None
        participant.stored_trials = []
    participant.save()
    if stops:
        stopping.count_handed_out(participant, 1)
    if arrival.external_id:
        RecruiterId.objects.create(
            study=study,
            participant=participant,
            external_id=arrival.external_id,
            submission_id=arrival.submission_id,
        )
    return participant


def _seat(participant: Participant, *, stops: bool) -> bool:
    """Fill in the lowest free place and its trials, if there is one."""
    study = participant.study
    place = places.lowest_free(study)
    if place is None:
        return False
    lists = study.lists.aggregate(last=Max("number"))["last"]
    for participant.place in places.one_free_on_each_list(study, lists) if stops else [place]:
        participant.turn, index = divmod(participant.place, lists)
        participant.study_list = own = study.lists.get(number=index + 1)
        if trials := stopping.still_wanted(study, own.trials) if stops else own.trials:
            participant.stored_trials = _order(study, trials, own.number, participant.turn, thinned=stops)
            return True
    return False


def _order(study: Study, trials: list[Trial], number: int, turn: int, *, thinned: bool) -> list[Trial]:
    try:
        return plans.order_trials(study, trials, list_number=number, turn=turn)
    except UserError:
        if not thinned:
            raise
        # Retiring targets can leave too few others to keep one condition's apart.
        relaxed = Study(seed=study.seed, task=study.task)
        relaxed.design = replace(study.design, gap=0, fillers_first=0)
        return plans.order_trials(relaxed, trials, list_number=number, turn=turn)


def resume(participant: Participant, fielding: Fielding, *, counter: str = "resumes") -> dict[str, Any]:
    study, now = participant.study, timezone.now()
    position = answers.next_position(answers.Sheet.of(participant))
    if position < len(participant.stored_trials) and not participant.departure:
        if now - participant.started_at > timedelta(hours=fielding.resume_hours):
            raise Refusal(409, "expired", study, **way_out(fielding, Outcome.FULL, participant))
        with places.locked(study):
            Participant.objects.filter(pk=participant.pk).update(seen_at=now, **{counter: F(counter) + 1})
            _refresh(participant)
            places.reclaim(participant)
    elif counter == "resumes_by_id":
        Participant.objects.filter(pk=participant.pk).update(resumes_by_id=F(counter) + 1)
    return _reply(participant, fielding, position)


def _refresh(participant: Participant) -> None:
    participant.refresh_from_db(fields=["place", "departure", "finished_at", "excluded", "exclusion_reason"])


def _ensure_present(participant: Participant, fielding: Fielding) -> None:
    if outcome := participant.departure:
        raise Refusal(409, outcome, participant.study, **way_out(fielding, outcome, participant))


def _reply(participant: Participant, fielding: Fielding, position: int) -> dict[str, Any]:
    _ensure_present(participant, fielding)
    trials = screens(participant.study, participant.trials)
    return {"token": token_of(participant), "next": position, "trials": trials}


def finish(participant: Participant, sheet: answers.Sheet) -> dict[str, Any]:
    """Give the code once every answer is stored. Finishing again changes nothing."""
    study = participant.study
    fielding = Fielding.of(study)
    _ensure_present(participant, fielding)
    if (position := answers.next_position(sheet)) < len(sheet.slots):
        raise Refusal(409, "incomplete", study, next=position)
    if not participant.finished_at:
        evidence = quality.evidence_of(participant)
        with places.locked(study):
            _refresh(participant)
            _ensure_present(participant, fielding)
            if not participant.finished_at:
                participant.finished_at = timezone.now()
                participant.payment = (
                    Participant.Payment.DUE if _settles_itself(participant, fielding) else ""
                )
                participant.save(update_fields=["finished_at", "payment"])
                places.reclaim(participant)
                quality.apply_rules(participant, fielding, evidence)
    return way_out(fielding, Outcome.FINISHED, participant)


def _settles_itself(participant: Participant, fielding: Fielding) -> bool:
    approves = fielding.recruiter == Fielding.Recruiter.PROLIFIC and fielding.auto_approve
    return (approves or fielding.recruiter == Fielding.Recruiter.SONA) and not participant.simulated


def withdraw(participant: Participant) -> dict[str, Any]:
    """Their answers stay out of every analysis. The receipt lets them ask for erasure too."""
    study = participant.study
    with places.locked(study):
        _refresh(participant)
        if participant.finished_at:
            raise Refusal(409, "already_finished", study)
        participant.departure = participant.departure or Participant.Departure.WITHDREW
        participant.save(update_fields=["departure"])
        places.release(participant)
    return way_out(Fielding.of(study), participant.departure, participant)


def read_comment(study: Study, comment: object) -> str:
    try:
        return questionnaire.read_text(comment, words_for(study.wording))
    except UserError as error:
        raise Refusal(400, "comment", message=str(error)) from None


def save_comment(participant: Participant, comment: object) -> None:
    Participant.objects.filter(pk=participant.pk).update(comment=read_comment(participant.study, comment))
