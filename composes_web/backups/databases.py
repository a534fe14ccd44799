"""Copies between the site's database and an SQLite file, which is how a backup holds either kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor

from composes_web.bulk import insert_rows
from composes_web.errors import UserError

FILE = "file"


def pending_migrations(alias: str = DEFAULT_DB_ALIAS) -> tuple[bool, bool]:
    """Whether the database has any tables yet, and whether it lacks any migration."""
    executor = MigrationExecutor(connections[alias])
    loader = executor.loader
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    unknown = set(loader.applied_migrations) - set(loader.disk_migrations) - replaced
    if any(app in loader.migrated_apps for app, _ in unknown):
        raise UserError("A later version of COMPOSES wrote this data. Upgrade COMPOSES to open it.")
    return bool(loader.applied_migrations), bool(executor.migration_plan(loader.graph.leaf_nodes()))


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """The file as the database `FILE`, with this version's tables."""
    settings = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[FILE] = connections.configure_settings(settings)[DEFAULT_DB_ALIAS]
    try:
        if pending_migrations(FILE)[1]:
            call_command("migrate", database=FILE, verbosity=0, skip_checks=True)
        yield
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def _replace_rows(source: str, target: str) -> None:
    """Foreign keys are checked at the commit, so the order of the tables does not matter."""
    models, database = apps.get_models(include_auto_created=True), connections[target]
    tables = [model._meta.db_table for model in models]
    with transaction.atomic(using=target), database.cursor() as cursor:
        database.ops.execute_sql_flush(database.ops.sql_flush(no_style(), tables))
        for model in models:
            fields = model._meta.concrete_fields
            names = [field.name for field in fields]
            rows = model._base_manager.using(source).order_by().values_list(*names).iterator()
            prepared = (
                [field.get_db_prep_save(value, database) for field, value in zip(fields, row, strict=True)]
                for row in rows
            )
            insert_rows(model, names, prepared, using=target)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def copy_out(path: Path) -> None:
    """Write the site's database, as it is at one moment, to a new file. Writers are not held up."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM INTO %s", [str(path)])
            return
        with _opened(path), transaction.atomic():
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            _replace_rows(DEFAULT_DB_ALIAS, FILE)


def copy_in(path: Path) -> None:
    """Replace every row of the site's database with the file's, which is upgraded first."""
    with _opened(path):
        _replace_rows(FILE, DEFAULT_DB_ALIAS)
