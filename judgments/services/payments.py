"""Approval on Prolific and credit on SONA, for those who finished, whether or not they are excluded.

A payment is marked uncertain before its call is made, and only a person sends it again.
"""

import logging
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

from django.conf import settings
from django.db.models import Q, QuerySet

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.audit import Actor
from judgments.models import Fielding, Participant, RecruiterId, Study
from judgments.recruiters.errors import Unanswered
from judgments.services import places, prolific, vault

Payment = Participant.Payment
CALLS_A_ROUND = 25
logger = logging.getLogger(__name__)


def _finishers(study: Study) -> QuerySet[Participant]:
    return study.participants.filter(finished_at__isnull=False, simulated=False, recruiter_id__isnull=False)


def request_payment(study: Study, *, again: bool = False, actor: Actor = None) -> int:
    """Queue every finisher who was never sent or, with `again`, every one whose call was not confirmed."""
    waiting = _finishers(study).filter(payment=Payment.UNCERTAIN if again else "")
    count = waiting.update(payment=Payment.DUE, payment_note="")
    action = "resent payments" if again else "approved"
    audit.record(project=study.project, actor=actor, action=action, subject=study.slug, detail=str(count))
    return count


def doubt_waiting() -> None:
    """After a restore: what was waiting when the backup was made may have been sent since."""
    note = "It was waiting when the restored backup was made. Check at the recruiter before sending it."
    Participant.objects.filter(payment=Payment.DUE).update(payment=Payment.UNCERTAIN, payment_note=note)


def _send(participant: Participant, call: Callable[[], None]) -> None:
    own = Participant.objects.filter(pk=participant.pk)
    if own.filter(payment=Payment.DUE).update(payment=Payment.UNCERTAIN):
        try:
            call()
        except UserError as error:
            own.update(payment_note=str(error))
            if isinstance(error, Unanswered):
                raise  # The others can wait for the next round.
        else:
            own.update(payment=Payment.DONE, payment_note="")


def _credit_on_sona(fielding: Fielding) -> None:
    from judgments.recruiters.sona import grant_credit

    site = settings.COMPOSES_SONA_URL.replace("SCHOOL", fielding.sona_school)
    token, experiment = vault.unseal(fielding.sealed_token), fielding.sona_experiment or 0
    for participant in _finishers(fielding.study).filter(payment=Payment.DUE)[:CALLS_A_ROUND]:
        code = participant.recruiter_id.external_id
        _send(participant, partial(grant_credit, site, experiment=experiment, token=token, survey_code=code))


def _follow_prolific(fielding: Fielding) -> None:
    """Approve what Prolific is ready for, and free the places of those who gave theirs back there."""
    from judgments.recruiters.prolific import APPROVED, AWAITING_REVIEW, GIVEN_UP, UNDER_WAY

    client, calls = prolific.client_of(fielding), 0
    # In order of starting, so the last submission of a person is the one that counts.
    for match in {match.external_id: match for match in prolific.reconcile(fielding)}.values():
        participant, status = match.participant, match.submission.status if match.submission else "missing"
        if participant is None:
            continue
        own = Participant.objects.filter(pk=participant.pk)
        if status in GIVEN_UP and participant.place is not None and not participant.finished_at:
            with places.locked(fielding.study):
                for holder in Participant.objects.working().filter(pk=participant.pk):
                    places.release(holder)
        elif status in APPROVED and participant.payment != Payment.DONE:
            own.update(payment=Payment.DONE, payment_note="")
        elif participant.payment != Payment.DUE or status in UNDER_WAY:
            continue
        elif match.submission and status == AWAITING_REVIEW:
            if (calls := calls + 1) <= CALLS_A_ROUND:
                _send(participant, partial(client.approve, match.submission.id))
        else:
            own.update(payment="", payment_note=f"Not approved: the submission is {status.lower()}.")


def settle() -> None:
    """Upkeep. It calls a recruiter only while a payment is due, or a full study may have a dropout."""
    due = Participant.objects.filter(payment=Payment.DUE).values("study")
    busy = Participant.objects.working().values("study")
    connected = Fielding.objects.exclude(sealed_token="").select_related("study")
    for fielding in connected.filter(Q(study__in=due) | Q(study__in=busy)):
        owing = due.filter(study=fielding.study).exists()
        try:
            if fielding.recruiter == Fielding.Recruiter.SONA and owing:
                _credit_on_sona(fielding)
            elif fielding.prolific_study and (owing or places.lowest_free(fielding.study) is None):
                _follow_prolific(fielding)
        except UserError as error:
            logger.warning('The recruiter of "%s" failed (%s).', fielding.study.slug, type(error).__name__)


def bonus_list(study: Study, amount: Decimal, *, included_only: bool, actor: Actor = None) -> Iterator[bytes]:
    """The lines that Prolific's bulk bonus page takes: an id, and an amount in pounds or dollars."""
    people = _finishers(study).filter(excluded=False) if included_only else _finishers(study)
    ids = RecruiterId.objects.filter(participant__in=people).order_by("pk")
    audit.record(project=study.project, actor=actor, action="exported", subject=study.slug, detail="bonuses")
    # Anyone can type an id into the link, and a comma in one would set its own amount.
    return (
        f"{id},{amount:.2f}\n".encode() for id in ids.values_list("external_id", flat=True) if id.isalnum()
    )
