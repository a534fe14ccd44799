"""Starts the web server and the worker, keeps them running, and stops them together."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence

import psutil
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

from composes_web.errors import UserError
from composes_web.home import served
from composes_web.jobs import sweep

UPKEEP_SECONDS = 10
STARTUP_SECONDS = 5
logger = logging.getLogger(__name__)


class Child:
    def __init__(self, *arguments: str, env: dict[str, str]) -> None:
        self.name = arguments[0]
        self.command = [sys.executable, "-P", "-m", "composes_web.child", *arguments]
        self.env = {**os.environ, **env, "PYTHONPATH": os.pathsep.join(sys.path)}

    def start(self) -> None:
        # In a session of its own, the child never sees Ctrl-C: the supervisor alone stops it.
        self.process = psutil.Popen(self.command, env=self.env, stdin=subprocess.PIPE, start_new_session=True)
        self.started = time.monotonic()

    def stop(self) -> None:
        # Closing the pipe tells the child, and each process that it started, to end.
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except psutil.TimeoutExpired:
            self.process.kill()


class Web(Child):
    def __init__(self, host: str, port: int) -> None:
        hosts = [*settings.ALLOWED_HOSTS, f"[{host}]" if ":" in host else host]
        super().__init__("web", host, str(port), env={"COMPOSES_ALLOWED_HOSTS": ",".join(hosts)})


class Worker(Child):
    def __init__(self, concurrency: int) -> None:
        self.id = uuid.uuid4().hex
        super().__init__("worker", str(concurrency), env={sweep.WORKER_VARIABLE: self.id})

    def start(self) -> None:
        super().start()
        sweep.resend_queued()

    def stop(self) -> None:
        super().stop()
        sweep.release(worker=self.id)


def supervise(children: Sequence[Child], *, ready: Callable[[], None]) -> None:
    """Run the children and the site's upkeep until Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with contextlib.ExitStack() as stack:
        stack.enter_context(served(settings.COMPOSES_HOME))
        for child in children:
            child.start()
            stack.callback(child.stop)
        threading.Thread(target=_keep_up, args=[stopping], daemon=True).start()
        ready()
        while not stopping.wait(0.2):
            for child in children:
                if child.process.poll() is not None and not stopping.wait(0.2):
                    _restart(child)


def _restart(child: Child) -> None:
    if time.monotonic() - child.started < STARTUP_SECONDS:
        raise UserError(f"The {child.name} process could not start. Its own message is above.")
    logger.error("The %s process ended. Starting it again.", child.name)
    child.stop()
    child.start()


def _keep_up(stopping: threading.Event) -> None:
    while not stopping.wait(UPKEEP_SECONDS):
        for name in settings.COMPOSES_UPKEEP:
            try:
                import_string(name)()
            except Exception:
                logger.exception("Upkeep failed in %s", name)
                close_old_connections()
