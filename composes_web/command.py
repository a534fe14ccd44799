"""The base of every `composes` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import OperationalError, connection
from django.utils import timezone
from filelock import FileLock

from composes_web import outages
from composes_web.backups import databases
from composes_web.errors import UserError
from composes_web.projects import services


def prepare_database() -> None:
    """Create or upgrade the database, and make the first project."""
    with FileLock(settings.COMPOSES_HOME / "prepare.lock"):
        try:
            existing, outdated = databases.pending_migrations()
        except OperationalError as error:
            if outages.explain(error) == outages.FULL_DISK:
                raise UserError(outages.FULL_DISK) from error
            raise UserError(f"Cannot open the database. Check DATABASE_URL. {error}") from error
        if existing and outdated and connection.vendor == "sqlite":
            copy = settings.COMPOSES_HOME / "upgrades" / f"{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
            copy.parent.mkdir(exist_ok=True)
            databases.copy_out(copy)
            report(f"Upgrading the database. Once all is well, delete its old copy, {copy}.")
        if outdated:
            call_command("migrate", verbosity=0, skip_checks=True)
        services.first_project()


def add_project_option(parser: ArgumentParser) -> None:
    parser.add_argument("--project", metavar="SLUG", help="the project to work in (default: the first one)")


def add_encoding_option(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", default="", help="of the table, such as windows-1252 (default: UTF-8)")


def report(message: str) -> None:
    """Tell the user about progress, keeping standard output for the result."""
    print(message, file=sys.stderr, flush=True)


class ComposesCommand(BaseCommand):
    """Prepares the data folder, and hands `handle` a `Project` in place of `--project`'s slug."""

    needs_database = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        if self.needs_database:
            prepare_database()
        if "project" in options:
            options["project"] = services.get_project(options["project"])
        return super().execute(*args, **options)


class ActionCommand(ComposesCommand):
    """`composes NAME ACTION ...` calls the method `do_ACTION`."""

    def actions(self, parser: ArgumentParser) -> Callable[..., ArgumentParser]:
        """Return a function that adds an action from its name, its help and its positional arguments."""
        subparsers = parser.add_subparsers(dest="action", required=True)

        def add(name: str, text: str, *positional: str) -> ArgumentParser:
            action = subparsers.add_parser(name, help=text, description=text)
            for argument in positional:
                action.add_argument(argument.lower(), metavar=argument)
            add_project_option(action)
            return action

        return add

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"do_{action}")(**options)

    def write_row(self, *cells: object) -> None:
        self.stdout.write("\t".join(map(str, cells)))
