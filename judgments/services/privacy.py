"""Recruiters' ids, and erasure."""

import time
from collections.abc import Iterator
from datetime import date

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.audit import Actor
from composes_web.tables import write_table
from judgments.models import Fielding, Participant, Rating, RecruiterId, Study
from judgments.services import places

WAIT_SECONDS = 30
_OLDER_TRANSACTIONS = """
    SELECT pg_snapshot_xmin(pg_current_snapshot()) <= %(mark)s::xid8 OR EXISTS (
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND age(backend_xmin) >= age(%(mark)s::xid8::xid)
    )
"""


def export_ids(study: Study, *, format: str = "csv", actor: Actor = None) -> Iterator[bytes]:
    """The one table that ties pseudonyms to people, for paying them. Callers allow owners alone."""
    people = study.participants.select_related("recruiter_id").defer("stored_trials").order_by("pk")

    def rows() -> Iterator[tuple[object, ...]]:
        for own in people.iterator():
            known = getattr(own, "recruiter_id", RecruiterId())
            status = own.status if study.is_collected else ""
            code = own.code if own.finished_at and personal_codes else ""
            yield own.pseudonym, known.external_id, known.submission_id, status, code, own.payment

    personal_codes = "finished" not in Fielding.of(study).codes
    columns = ["participant", "recruiter_id", "submission_id", "status", "completion_code", "payment"]
    pieces = write_table(columns, rows(), format)
    audit.record(
        project=study.project, actor=actor, action="exported", subject=study.slug, detail="recruiter ids"
    )
    return pieces


def erase_ids(study: Study, *, actor: Actor = None) -> int:
    """Cut every tie between the study's pseudonyms and its recruiter. The ratings stay."""
    with places.locked(study):
        count = study.recruiter_ids.all().delete()[0]
        study.participants.filter(payment=Participant.Payment.DUE).update(
            payment="", payment_note="Not sent: the id was erased first."
        )
        # A personal completion code was handed to the recruiter, so it is a tie too.
        study.participants.filter(finished_at__isnull=False).update(code="")
        Fielding.objects.filter(study=study).update(erase_ids_on=None)
        audit.record(
            project=study.project, actor=actor, action="erased ids", subject=study.slug, detail=str(count)
        )
    _overwrite(RecruiterId, Participant)
    return count


def schedule_erasure(study: Study, day: date | None, *, actor: Actor = None) -> None:
    if day and day <= timezone.localdate():
        raise UserError("Choose a day after today, or erase the ids now.")
    Fielding.objects.filter(pk=Fielding.of(study).pk).update(erase_ids_on=day)
    detail = str(day or "no date")
    audit.record(project=study.project, actor=actor, action="set erasure", subject=study.slug, detail=detail)


def erase_ids_when_due() -> None:
    """Upkeep."""
    for fielding in Fielding.objects.filter(erase_ids_on__lte=timezone.localdate()):
        erase_ids(fielding.study, actor=audit.AUTOMATIC)


def erase_participant(participant: Participant, *, actor: Actor = None) -> None:
    """Remove everything about one person. Runs that used their ratings then show as stale."""
    study = participant.study
    with places.locked(study):
        # The lock makes a rating that is on its way wait, and then fail.
        participant = Participant.objects.select_for_update().get(pk=participant.pk)
        places.release(participant)
        participant.ratings.all().delete()
        audit.record(
            project=study.project, actor=actor, action="erased", subject=study.slug, detail=str(participant)
        )
        participant.delete()
    _overwrite(RecruiterId, Participant, Rating)


def _overwrite(*models: type[RecruiterId | Participant | Rating]) -> None:
    """Deleted rows linger in a database's files until these are rewritten, which no transaction can do."""
    if connection.in_atomic_block:
        return
    with connection.cursor() as cursor, places.one_writer:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            _outwait_older_transactions(cursor)
            cursor.execute(f"VACUUM FULL {', '.join(model._meta.db_table for model in models)}")
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in models)}")


def _outwait_older_transactions(cursor: CursorWrapper) -> None:
    """PostgreSQL copies a deleted row into the new file while any transaction is older than its deletion."""
    cursor.execute("SELECT pg_current_xact_id()::text")
    mark, deadline = cursor.fetchone()[0], time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        cursor.execute(_OLDER_TRANSACTIONS, {"mark": mark})
        if not cursor.fetchone()[0]:
            return
        time.sleep(0.05)
