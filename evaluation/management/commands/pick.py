from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from composes_web.command import ComposesCommand, add_project_option, report
from composes_web.errors import UserError
from composes_web.jobs.runner import run_here
from composes_web.projects.models import Project
from composes_web.stimuli import Task
from composes_web.tables import format_for, save_pieces
from evaluation import terminal
from evaluation.picking.plan import Method, Plan
from evaluation.services import picks
from judgments.models import StimulusSet
from judgments.services import exports, stimulus_sets, studies


class Command(ComposesCommand):
    help = "Pick the stimuli that tell models apart. They are stored as a new set, and printed as a table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pool", metavar="POOL", help="a stimulus table, or a stimulus set's name")
        parser.add_argument("--task", required=True, choices=[task.value for task in Task])
        terminal.add_model_options(parser)
        parser.add_argument("-n", type=int, default=Plan.n, help=f"how many to pick (default: {Plan.n})")
        parser.add_argument(
            "--method",
            choices=[method.value for method in Method],
            default=Plan.method.value,
            help="where the models disagree most (the default), across one model's range, or at random",
        )
        parser.add_argument("--anchors", type=int, default=0, metavar="N", help="add N drawn at random")
        parser.add_argument("--seed", type=int, default=0, help="for what is drawn at random (default: 0)")
        parser.add_argument("--name", default="", help="of the new set")
        parser.add_argument("--study", metavar="SLUG", help="also make a draft study of the new set")
        parser.add_argument("--out", type=Path, metavar="FILE", help="default: CSV on standard output")
        parser.add_argument("--encoding", default="", help="of POOL, if it is not UTF-8")
        add_project_option(parser)

    def handle(self, *, project: Project, study: str | None, out: Path | None, **options: Any) -> None:
        task = Task(options["task"])
        plan = Plan(options["n"], Method(options["method"]), options["anchors"], options["seed"])
        with transaction.atomic():
            pool = _pool(project, options["pool"], task, options["encoding"])
            chosen = {"models": options["model"], "space": options["space"], "name": options["name"]}
            job = picks.start(pool=pool, task=task, plan=plan, send=False, **chosen)
        run_here(job, report)
        job.refresh_from_db()
        made = picks.made_by(job)
        assert made
        report(f"{made.selection['summary']}\nThe set “{made}” is at {made.get_absolute_url()}")
        if study:
            studies.create_study(project=project, slug=study, task=task, stimulus_set=made)
            report(f"Launch the draft with: composes study launch {study}")
        save_pieces(out, exports.export_set(made, format=format_for(out)))


def _pool(project: Project, given: str, task: Task, encoding: str) -> StimulusSet:
    """A table is kept as a set, so that anchors can be drawn from it later."""
    if not Path(given).is_file():
        if named := project.stimulus_sets.filter(name=given).first():
            return named
        raise UserError(f'"{given}" is neither a file nor a stimulus set in {project}.')
    pool, notes = stimulus_sets.import_stimuli(
        project=project, name=Path(given).stem, source=Path(given), task=task, encoding=encoding
    )
    for note in notes:
        report(note)
    return pool
