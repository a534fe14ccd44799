import os
from argparse import ArgumentParser
from typing import Any

from composes_web.command import ComposesCommand, report


def add_concurrency_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--concurrency",
        type=int,
        metavar="N",
        default=min(4, max(1, (os.cpu_count() or 1) - 1)),
        help="jobs to run at once (default: one for each core but one, up to 4)",
    )


class Command(ComposesCommand):
    help = "Run a worker alone, beside a site that shares its database, broker and data folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_concurrency_option(parser)

    def handle(self, *, concurrency: int, **options: Any) -> None:
        from composes_web.processes import Worker, supervise

        supervise([Worker(concurrency)], ready=lambda: report("The worker is running. Ctrl-C stops it."))
