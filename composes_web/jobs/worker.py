"""What a worker's main process does while its pool runs the jobs."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import bootsteps, signals
from celery.exceptions import WorkerLostError
from celery.worker import state
from django.conf import settings
from django.db import connection

from composes_web import health
from composes_web.celery import app
from composes_web.jobs import sweep

logger = logging.getLogger(__name__)


@contextmanager
def _left_to_the_sweep() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("The worker cannot reach the database or the broker (%s).", error)
    finally:
        connection.close()


class Rounds(bootsteps.StartStopStep):
    """Runs for as long as the worker is connected to the broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    timer = None

    def start(self, parent: Any) -> None:
        self.timer = parent.timer.call_repeatedly(settings.COMPOSES_UPKEEP_SECONDS, self.round, (parent,))
        self.round(parent)

    def stop(self, parent: Any) -> None:
        if self.timer:
            self.timer.cancel()
            health.stop_pulse("worker")

    shutdown = stop

    def round(self, consumer: Any) -> None:
        with _left_to_the_sweep(), app.connection_for_write() as broker:
            broker.connect()  # A busy worker asks it for nothing, and would not notice that it is gone.
            # With a process idle, the broker is empty: a job that is still queued has lost its message.
            if len(state.reserved_requests) < consumer.controller.concurrency:
                sweep.resend_queued()
            health.pulse("worker")


def _process_died(exception: BaseException, args: list[int], **details: Any) -> None:
    if isinstance(exception, WorkerLostError):
        with _left_to_the_sweep():
            sweep.requeue_lost(sweep.held_by(os.environ[sweep.WORKER_VARIABLE]).filter(pk=args[0]))


def work(concurrency: str) -> None:
    app.steps["consumer"].add(Rounds)
    signals.task_failure.connect(_process_died)
    pool = "solo" if os.name == "nt" else "prefork"
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", f"--pool={pool}", f"--concurrency={concurrency}", *alone])
