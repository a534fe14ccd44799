from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from composes_web.command import ComposesCommand, add_project_option, report
from composes_web.projects.models import Project
from composes_web.tables import FORMATS, format_for, save_pieces
from judgments.services import exports, studies


class Command(ComposesCommand):
    help = "Create, launch and export studies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, help: str) -> ArgumentParser:
            sub = actions.add_parser(name, help=help, description=help)
            sub.add_argument("slug", metavar="SLUG")
            add_project_option(sub)
            return sub

        action("launch", "Check a draft, and open it to participants.")

        export = action("export", "Write one of a study's tables.")
        export.add_argument("--table", choices=exports.TABLES, default="ratings")
        export.add_argument("--format", choices=FORMATS, help="default: by the ending of FILE, or csv")
        export.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"do_{action}")(**options)

    def do_launch(self, *, project: Project, slug: str, **options: Any) -> None:
        studies.launch(studies.get_study(project, slug))

    def do_export(
        self, *, project: Project, slug: str, table: str, format: str | None, out: Path | None, **options: Any
    ) -> None:
        study = studies.get_study(project, slug)
        if table == "ratings" and study.summaries.exists():
            report("This study's means or labels are in the table of stimuli: use --table stimuli.")
        save_pieces(out, exports.export_study(study, table=table, format=format or format_for(out)))
