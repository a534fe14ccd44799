import json
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from composes_web import __version__, zips
from composes_web.backups import databases
from composes_web.errors import UserError
from composes_web.home import KEY, is_served
from composes_web.projects.models import Invitation, Scoped

FORMAT = 1
MANIFEST, DATABASE, FILES = "backup.json", "database.sqlite3", "files"
# Folders that are made again on demand, or belong to one running site.
PASSING = {"broker", "cache", "huggingface", "previews", "running", "upgrades"}
SCRATCH = ".backup-"
DAMAGE = (*zips.DAMAGE, LookupError, TypeError, ValidationError, DatabaseError, sqlite3.Error)


@contextmanager
def _scratch() -> Iterator[Path]:
    """Inside the data folder, which is private, and from which files move in one step."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=settings.COMPOSES_HOME) as name:
        yield Path(name)


def _files(home: Path) -> Iterator[Path]:
    yield home / KEY
    for folder in sorted(home.iterdir()):
        if folder.is_dir() and folder.name not in PASSING and not folder.name.startswith("."):
            yield from sorted(path for path in folder.rglob("*") if path.is_file())


def back_up(file: Path) -> None:
    """Files are written once, before the row that names them, so copying the database first loses none."""
    home, draft = settings.COMPOSES_HOME, file.resolve().with_name(f"{file.name}.partial")
    if file.exists() and not _is_backup(file):
        raise UserError(f"{file} exists and is not a backup. Choose another name.")
    manifest = {"format": FORMAT, "version": __version__, "made": timezone.now().isoformat()}
    try:
        draft.touch(0o600)
        with _scratch() as scratch, zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            databases.copy_out(scratch / DATABASE)
            archive.writestr(MANIFEST, json.dumps(manifest))
            archive.write(scratch / DATABASE, DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
            for path in _files(home):
                with suppress(FileNotFoundError):  # A running job may have cleared it away.
                    if path != draft:
                        archive.write(path, f"{FILES}/{path.relative_to(home).as_posix()}")
        draft.replace(file)
    except OSError as error:
        raise UserError(f"Cannot write the backup {file}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_backup(file: Path) -> bool:
    with suppress(OSError, *zips.DAMAGE), zips.open_zip(file) as archive:
        return {MANIFEST, DATABASE, f"{FILES}/{KEY}"} <= set(archive.namelist())
    return False


def _holds_data() -> bool:
    owned = [model for model in apps.get_models() if issubclass(model, Scoped) and model is not Invitation]
    return User.objects.exists() or any(model._base_manager.exists() for model in owned)


def restore(file: Path, *, overwrite: bool = False) -> None:
    """Nothing changes until the whole backup has been unpacked and its rows accepted."""
    home = settings.COMPOSES_HOME
    if not _is_backup(file):
        raise UserError(f"{file} is missing, cut short, or not a backup. `composes backup FILE` makes one.")
    if is_served(home):
        raise UserError("The site or a worker is running. Stop it, then restore.")
    if _holds_data() and not overwrite:
        raise UserError(
            "This site already holds data, which the backup would replace. Restore into an empty "
            "COMPOSES_HOME and database, or add --overwrite."
        )
    with _scratch() as scratch:
        try:
            _unpack(file, scratch)
            with transaction.atomic():
                databases.copy_in(scratch / DATABASE)
                for name in settings.COMPOSES_AFTER_RESTORE:
                    import_string(name)()
        except OSError as error:
            raise UserError(f"{file} cannot be unpacked, so nothing was restored: {error}") from error
        except DAMAGE as error:
            raise UserError(f"{file} is damaged, so nothing was restored: {error}") from error
        shutil.rmtree(home / "cache", ignore_errors=True)
        (scratch / FILES / KEY).chmod(0o600)
        for entry in (scratch / FILES).iterdir():
            if entry.is_dir():
                shutil.rmtree(home / entry.name, ignore_errors=True)
            if entry.is_dir() or entry.name == KEY:
                entry.replace(home / entry.name)


def _unpack(file: Path, scratch: Path) -> None:
    with zips.open_zip(file) as archive:
        if json.loads(archive.open(MANIFEST).read(2**16))["format"] > FORMAT:
            raise UserError("A later version of COMPOSES made this backup. Upgrade COMPOSES to restore it.")
        # The rows are stored once more, in the site's own database.
        needed = zips.unpacked_size(archive) + archive.getinfo(DATABASE).file_size
        if needed > shutil.disk_usage(scratch).free:
            raise UserError(f"Restoring needs {needed / 2**30:.1f} GB free in {settings.COMPOSES_HOME}.")
        archive.extractall(scratch)  # It drops ".." and leading slashes from names, and makes no links.
    # SQLite would take an empty file for a new database, and the site would be emptied.
    if not all((scratch / name).stat().st_size for name in (DATABASE, f"{FILES}/{KEY}")):
        raise ValueError("its database or its secret key is empty")
