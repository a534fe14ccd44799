from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from composes_web.command import ComposesCommand, add_encoding_option, add_project_option, report
from composes_web.projects.models import Project
from composes_web.stimuli import Task
from judgments.importing.mapping import name_rating_columns
from judgments.importing.ratings import read_ratings
from judgments.importing.sources import open_source
from judgments.importing.vocabulary import RATING_USES
from judgments.services import rating_import

_COLUMNS = {
    "participant": "who rated; without it, one value for each stimulus is taken for its mean",
    "item": "the item that a stimulus belongs to",
    "split": "train, dev or test",
    "reverse": "for entailment, the rating in the other direction",
    "worst": "in best-worst, the option named worst; --rating names the best",
}


class Command(ComposesCommand):
    help = "Bring in ratings that were collected elsewhere, as a closed study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        sub = actions.add_parser("import", help=self.help, description=self.help)
        sub.add_argument("slug", metavar="SLUG")
        sub.add_argument(
            "file",
            metavar="FILE",
            type=Path,
            help="a table, or an export of PCIbex, jsPsych, L-Rex, Qualtrics or MTurk",
        )
        sub.add_argument("--task", required=True, choices=[task.value for task in Task])
        sub.add_argument("--text", metavar="TEMPLATE", default="", help="such as '{subject} {verb} {object}'")
        sub.add_argument("--text2", metavar="TEMPLATE", default="", help="the second text of a pair")
        sub.add_argument(
            "--rating",
            metavar="COLUMN",
            action="append",
            help="repeat it for a wide table; without it, all columns are matched by their names",
        )
        sub.add_argument(
            "--condition", metavar="COLUMN", action="append", default=[], help="repeat it for crossed factors"
        )
        sub.add_argument(
            "--option",
            metavar="COLUMN",
            action="append",
            help="repeat it for each text in a choice",
        )
        for name, help in _COLUMNS.items():
            sub.add_argument(f"--{name}", metavar="COLUMN", help=help)
        sub.add_argument("--scale", metavar="LOW-HIGH", default="", help="such as 1-7 (default: inferred)")
        sub.add_argument("--recode", metavar="PAIRS", default="", help="such as 'agree=1, disagree=0'")
        sub.add_argument("--sheet", default="", help="the sheet of a workbook")
        add_encoding_option(sub)
        sub.add_argument("--title", default="")
        sub.add_argument("--credit", default="", help="whose data this is, and its licence")
        sub.add_argument("--simulated", action="store_true", help="mark the participants as simulated")
        add_project_option(sub)

    def handle(self, *, project: Project, slug: str, file: Path, **options: Any) -> None:
        task = Task(options["task"])
        source = open_source(file, sheet=options["sheet"], encoding=options["encoding"])
        named = {use: options[use] for use in ("text", "text2", "rating", "option", *_COLUMNS)}
        mapping = name_rating_columns(
            source.table, task, conditions=options["condition"], guess_rest=bool(source.tool), **named
        )
        ratings = read_ratings(source.table, mapping, task, scale=options["scale"], recode=options["recode"])
        study = rating_import.import_ratings(
            project=project,
            slug=slug,
            task=task,
            ratings=ratings,
            **{name: options[name] for name in ("title", "credit", "simulated")},
        )
        given = {*filter(named.get, named), *(("condition", "factor") if options["condition"] else ())}
        guessed = {use: mapping.columns(use) for use in RATING_USES if use not in given}
        matches = [f"{use} = {', '.join(columns)}" for use, columns in guessed.items() if columns]
        if source.tool:
            report(f"Read as an export of {source.tool}.")
        if matches:
            report(f"Matched by name: {'; '.join(matches)}.")
        for note in ratings.notes:
            report(note)
        self.stdout.write(f'Imported {rating_import.describe(ratings)} as "{slug}" ({study.scale}).')
