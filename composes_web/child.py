"""The web or worker process that `processes.supervise` starts. It never outlives its supervisor."""

import contextlib
import os
import sys
import threading
import warnings

import django
import psutil

from composes_web.cli import configure


def _end_with_supervisor() -> None:
    """Standard input closes when the supervisor stops us or dies.

    Ending abruptly is safe: a rating is acknowledged only after its commit, and a job is run again.
    """
    os.read(0, 1)
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    os._exit(0)


def _web(host: str, port: str, application: str = "application") -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    # One process gives SQLite's best latency; the threads keep a slow page or upload from blocking others.
    Granian(
        f"composes_web.wsgi:{application}",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        workers=1,
        blocking_threads=16,
        backlog=2048,
        backpressure=2048,
        respawn_failed_workers=True,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {}}},  # Its lines go through the site's own formatter.
    ).serve()


def _worker() -> None:
    django.setup()
    from composes_web.jobs.worker import work

    # Celery's fear of root is about pickled messages. Ours are JSON, and hold a number.
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    work()


if __name__ == "__main__":
    configure()
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    if sys.argv[1] == "web":
        _web(*sys.argv[2:])
    else:
        _worker()
