"""Finding a set's files: among those that a researcher gives, in a local folder, or at their source."""

import io
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from composes_web.errors import UserError
from composes_web.tables import load_bytes
from evaluation.catalogue import Dataset, File
from evaluation.catalogue.reading import is_genuine

MAX_FILE_BYTES = 64 * 2**20
TIMEOUT_SECONDS = 30


def local_path(dataset: Dataset, file: File, folder: str) -> Path | None:
    places = (Path(folder).expanduser() / dataset.folder / f"{file.name}{ending}" for ending in ("", ".gz"))
    return next(filter(Path.is_file, places), None) if folder else None


def must_ask(dataset: Dataset, *, folder: str, server: str) -> str:
    """Why only the researcher can bring the files; empty if the site can."""
    if all(local_path(dataset, file, folder) for file in dataset.files):
        return ""
    return dataset.terms or ("" if server else "This site makes no downloads.")


def ask_for(dataset: Dataset, why: str) -> UserError:
    return UserError(
        f"{why} Get {', '.join(dataset.sources)} from {dataset.address}. Then use the upload on the set's "
        f"page, or `composes dataset add {dataset.name} --file`."
    )


def read_uploads(uploads: Sequence[Any]) -> list[bytes]:
    if sum(upload.size for upload in uploads) > MAX_FILE_BYTES:
        raise UserError(
            f"The files are over {MAX_FILE_BYTES >> 20} MB, far more than any set here. Check them."
        )
    return [upload.read() for upload in uploads]


def from_given(dataset: Dataset, given: Sequence[bytes]) -> list[bytes]:
    """Files are told apart by their checksums, so their names and order do not matter."""
    contents = []
    for file in dataset.files:
        found = next(filter(None, (_find(dataset, file, data) for data in given)), None)
        if found is None:
            raise UserError(
                f"None of the files is {file.name} as published. Give {', '.join(dataset.sources)} from "
                f"{dataset.address}, unchanged. For another version, use Import ratings."
            )
        contents.append(found)
    return contents


def fetch(
    dataset: Dataset, *, folder: str, server: str, progress: Callable[[float, str], None]
) -> list[bytes]:
    """Each file from `folder` if it is there, and otherwise from `server`."""
    if why := must_ask(dataset, folder=folder, server=server):
        raise ask_for(dataset, why)
    contents = []
    with tempfile.TemporaryDirectory() as downloads:
        for done, file in enumerate(dataset.files):
            local = local_path(dataset, file, folder)
            progress(done / len(dataset.files), f"{'Reading' if local else 'Downloading'} {file.name}")
            path = local or _download(dataset, file, server, downloads)
            found = _find(dataset, file, load_bytes(path))
            if found is None:
                raise ask_for(
                    dataset, f"The checksum of {local or 'the download'} is not that of {file.name}."
                )
            contents.append(found)
    return contents


def _download(dataset: Dataset, file: File, server: str, folder: str) -> Path:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    address = f"{server}/{dataset.repository}/{dataset.commit}/{quote(file.source)}"
    known = None if _is_packed(file) else file.sha256 or None  # Otherwise `_find` checks what is inside.
    try:
        return Path(
            pooch.retrieve(
                address, known, path=folder, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
            )
        )
    except requests.HTTPError as error:
        why = f"the server answered {error.response.status_code}"
    except requests.RequestException:
        why = "the server could not be reached"
    except ValueError:
        why = "its checksum is wrong"
    raise ask_for(dataset, f"The download of {file.name} failed: {why}.")


def _is_packed(file: File) -> bool:
    return file.source.endswith((".zip", ".tgz"))


def _find(dataset: Dataset, file: File, data: bytes) -> bytes | None:
    """`data` if it is the file, or the file from inside it."""
    data = load_bytes(data)
    if is_genuine(dataset, file, data):
        return data
    try:
        inside = _members(data, PurePosixPath(file.name).name)
        return next((member for member in inside if is_genuine(dataset, file, member)), None)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError):
        return None


def _members(data: bytes, name: str) -> Iterator[bytes]:
    """The files of that name in a zip or tar archive. Nothing is unpacked onto the disk."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for path in [path for path in archive.namelist() if PurePosixPath(path).name == name][:10]:
                yield archive.open(path).read(MAX_FILE_BYTES)
    else:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            for entry in tar:
                if (
                    entry.isfile()
                    and PurePosixPath(entry.name).name == name
                    and (own := tar.extractfile(entry))
                ):
                    yield own.read(MAX_FILE_BYTES)
