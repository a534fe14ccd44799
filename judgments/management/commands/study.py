from argparse import ArgumentParser
from typing import Any

from composes_web.command import ComposesCommand, add_project_option
from composes_web.projects.models import Project
from judgments.services import studies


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

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"do_{action}")(**options)

    def do_launch(self, *, project: Project, slug: str, **options: Any) -> None:
        studies.launch(studies.get_study(project, slug))
