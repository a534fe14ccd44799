"""Finds jobs whose message or process was lost, and sends them again a bounded number of times."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from composes_web.jobs import services
from composes_web.jobs.models import Job

WORKER_VARIABLE = "COMPOSES_WORKER_ID"
SILENCE = timedelta(seconds=90)
MAX_LOSSES = 3
# The wait doubles with each message, so a job may queue behind others for about six days.
FIRST_WAIT = timedelta(seconds=30)
MAX_SENDS = 14
ON_ITS_WAY = timedelta(seconds=3)
DIED = f"The worker died {MAX_LOSSES} times on this job, perhaps for lack of memory."

Jobs = QuerySet[Job]


def sweep() -> None:
    now = timezone.now()
    requeue_lost(Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - SILENCE))
    queued = Job.objects.filter(state=Job.State.QUEUED)
    for job in queued.filter(heartbeat_at__lt=now - FIRST_WAIT).defer("params"):
        if job.heartbeat_at + FIRST_WAIT * 2**job.sends > now:
            continue
        if job.sends >= MAX_SENDS:
            services.fail(job, "No worker took this job. Start one with `composes worker`, and try again.")
        elif queued.filter(pk=job.pk, sends=job.sends).update(sends=F("sends") + 1):
            services.send_on_commit(job.pk)


def held_by(worker: str) -> Jobs:
    return Job.objects.filter(state=Job.State.RUNNING, worker=worker)


def requeue_lost(running: Jobs, reason: str = DIED) -> None:
    """Count a loss for each job, and queue it again unless that was its last."""
    for job in running.defer("params"):
        with transaction.atomic():
            services.lock(job)
            row = running.filter(pk=job.pk, attempt=job.attempt)
            if not row.update(state=Job.State.QUEUED, losses=F("losses") + 1, heartbeat_at=timezone.now()):
                continue
            if job.losses + 1 < MAX_LOSSES:
                services.send_on_commit(job.pk)
            else:
                services.fail(job, reason)


def resend_queued() -> None:
    """For a worker with nothing to do. A command's own job is left a moment for the command to claim."""
    queued = Job.objects.filter(state=Job.State.QUEUED, heartbeat_at__lt=timezone.now() - ON_ITS_WAY)
    services.send_on_commit(*queued.order_by("pk").values_list("pk", flat=True))


def release(running: Jobs) -> None:
    """Queue again what a worker was doing when it was stopped on purpose, which is no loss."""
    ids = list(running.values_list("pk", flat=True))
    running.update(state=Job.State.QUEUED, heartbeat_at=timezone.now())
    services.send_on_commit(*ids)
