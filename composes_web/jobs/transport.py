"""kombu's filesystem transport, with messages that appear whole and never leave the data folder."""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # kombu writes in place, and a worker that reads the file too early dies on it.
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for message in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            try:
                taken = message.rename(Path(self.processed_folder) / message.name)
            except FileNotFoundError:
                continue  # Another worker took it.
            text = taken.read_text()
            taken.unlink()
            with suppress(ValueError):  # A power cut can leave one empty. Its job is sent again.
                return loads(text)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
