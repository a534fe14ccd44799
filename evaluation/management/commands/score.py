import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from composes_web.command import ComposesCommand, add_encoding_option, add_project_option, report
from composes_web.projects.models import Project
from composes_web.stimuli import Task
from evaluation import terminal
from evaluation.services import runs, unrated_jobs


class Command(ComposesCommand):
    help = "Score a table of unrated stimuli, and print it with a column for each model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a stimulus table")
        parser.add_argument("--task", required=True, choices=[task.value for task in Task])
        terminal.add_model_options(parser)
        parser.add_argument(
            "--format", choices=["csv", "tsv", "xlsx", "json"], help="default: by --out, or csv"
        )
        add_encoding_option(parser)
        parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
        add_project_option(parser)

    def handle(self, *, project: Project, file: Path, task: str, out: Path | None, **options: Any) -> None:
        from composes_web.tables import save_table, write_table
        from evaluation.services import unrated
        from modeling.services import scoring

        models, space, said = runs.choose_models(options["model"], Task(task)), options["space"], set()
        scoring.check(project=project, models=models, task=Task(task), space=space)

        def report_once(share: float, message: str) -> None:
            if message not in said:
                said.add(message)
                report(message)

        records, marked = unrated_jobs.read_file(file, "", Task(task), report, encoding=options["encoding"])
        result = unrated.score(
            project=project,
            records=records,
            marked=marked,
            task=Task(task),
            models=models,
            space=space,
            progress=report_once,
        )
        for line in unrated.remarks(result):
            report(line)
        table = result["table"]
        if out:
            save_table(out, table["columns"], table["data"], options["format"] or "")
        else:
            sys.stdout.buffer.writelines(
                write_table(table["columns"], table["data"], options["format"] or "csv")
            )
