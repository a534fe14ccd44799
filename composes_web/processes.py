"""Starts the web server and the workers, keeps them running, and stops them together."""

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
from django.db import Error, connection

from composes_web.errors import UserError
from composes_web.home import served
from composes_web.jobs import sweep
from composes_web.upkeep import keeping_up

STARTUP_SECONDS = 30
logger = logging.getLogger(__name__)


class Child:
    def __init__(self, *arguments: str, env: dict[str, str]) -> None:
        self.name = arguments[0]
        self.command = [sys.executable, "-P", "-m", "composes_web.child", *arguments]
        self.env = {**os.environ, **env, "PYTHONPATH": os.pathsep.join(sys.path)}

    def start(self) -> None:
        # In a session of its own, the child never sees Ctrl-C: the supervisor alone stops it.
        self.process = psutil.Popen(self.command, env=self.env, stdin=subprocess.PIPE, start_new_session=True)

    def stop(self) -> None:
        # Closing the pipe tells the child, and each process that it started, to end.
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except psutil.TimeoutExpired:
            self.process.kill()

    def bury(self) -> None:
        """After its death. The processes that it started would keep its port."""
        self.process.stdin.close()
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)


class Web(Child):
    def __init__(self, host: str, port: int) -> None:
        hosts = [*settings.ALLOWED_HOSTS, f"[{host}]" if ":" in host else host]
        super().__init__("web", host, str(port), env={"COMPOSES_ALLOWED_HOSTS": ",".join(hosts)})


class Worker(Child):
    def __init__(self) -> None:
        self.id = uuid.uuid4().hex
        env = {sweep.WORKER_VARIABLE: self.id, "CELERY_SKIP_CHECKS": "1"}  # They would load every view.
        super().__init__("worker", env=env)

    def stop(self) -> None:
        super().stop()
        self._hand_back(sweep.release)

    def bury(self) -> None:
        super().bury()
        self._hand_back(sweep.requeue_lost)

    def _hand_back(self, requeue: Callable[[sweep.Jobs], None]) -> None:
        connection.close()  # The database may have been restarted since it was opened.
        with contextlib.suppress(Error):  # If it is away now, the sweep will find the jobs silent.
            requeue(sweep.held_by(self.id))


def supervise(children: Sequence[Child], *, ready: Callable[[], None], upkeep: bool = False) -> None:
    """Run the children, and perhaps the site's upkeep, until Ctrl-C or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with contextlib.ExitStack() as stack:
        stack.enter_context(served(settings.COMPOSES_HOME))
        for child in children:
            child.start()
            stack.callback(child.stop)
        if upkeep:
            stack.enter_context(keeping_up())
        starting_until = time.monotonic() + STARTUP_SECONDS
        ready()
        connection.close()
        while not stopping.wait(0.2):
            for child in children:
                if (status := child.process.poll()) is None or stopping.wait(1):
                    continue
                # A signal's status is negative. A worker's job may end it in any way, at any time.
                if status > 0 and child.name == "web" and time.monotonic() < starting_until:
                    raise UserError("The web server could not start. Its own message is above.")
                if status:
                    logger.error("The %s process ended. Starting it again.", child.name)
                child.bury()
                child.start()
