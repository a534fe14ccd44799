"""Runs each function of `COMPOSES_UPKEEP` again and again."""

import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

from composes_web import health

# Files are written under a hidden name and then moved, so a killed process leaves one of these behind.
_DRAFT = f".{'[0-9a-f]' * 32}.*"
DRAFTS = [".backup-*", f"*/{_DRAFT}", f"corpora/*/{_DRAFT}", f"cache/*/*/{_DRAFT}"]
DRAFT_SECONDS = 24 * 3600
logger = logging.getLogger(__name__)


@contextmanager
def keeping_up() -> Iterator[None]:
    """Each has a thread, so that neither a long fit nor a silent broker holds up a recruiter call."""
    stopping = threading.Event()
    for name in settings.COMPOSES_UPKEEP:
        threading.Thread(target=_repeat, args=[name, stopping], daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        for name in settings.COMPOSES_UPKEEP:
            health.stop_pulse(name)


_importing = threading.Lock()  # Threads that import the same modules in different orders can deadlock.


def _repeat(name: str, stopping: threading.Event) -> None:
    while not stopping.wait(settings.COMPOSES_UPKEEP_SECONDS):
        try:
            close_old_connections()
            with _importing:
                task = import_string(name)
            task()
            health.pulse(name)
        except Exception:
            logger.exception("Upkeep failed in %s", name)


def clear_drafts() -> None:
    for draft in [path for pattern in DRAFTS for path in settings.COMPOSES_HOME.glob(pattern)]:
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > DRAFT_SECONDS:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
