import json
from argparse import ArgumentParser
from typing import Any

from modeling.management.options import ActionCommand
from modeling.registry import MODELS


class Command(ActionCommand):
    help = "List the models that can score stimuli."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listing = self.actions(parser)("list", self.help)
        listing.add_argument("--json", action="store_true", help="print JSON")

    def do_list(self, **options: Any) -> None:
        if options["json"]:
            shown = ("name", "tasks", "citation", "summary", "needs", "measures")
            entries = [{field: getattr(entry, field) for field in shown} for entry in MODELS.values()]
            self.stdout.write(json.dumps(entries, indent=2))
            return
        for entry in MODELS.values():
            self.stdout.write(f"{entry.name}: {entry.summary}")
            for task in entry.tasks:
                self.stdout.write(f"  {task:<14}{entry.describe(task)}")
            self.stdout.write(f"  {entry.citation}\n\n")
