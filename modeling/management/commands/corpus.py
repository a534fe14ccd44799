from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from composes_web.command import ActionCommand, report
from composes_web.projects.models import Project
from modeling.management.options import add_annotation_options, wait_for
from modeling.services import corpora, stored


class Command(ActionCommand):
    help = "Add, list or delete corpora, which are annotated once and serve any number of spaces."

    def add_arguments(self, parser: ArgumentParser) -> None:
        action = self.actions(parser)
        add = action("add", "Annotate text, CoNLL-U, WaCky vertical files or Wikipedia dumps.", "NAME")
        add.add_argument("files", nargs="+", type=Path, metavar="FILE", help="files, or folders of them")
        add_annotation_options(add)
        action("list", "List the corpora: name, state, words and whether parsed.")
        action("delete", "Delete a corpus. The spaces built from it stay.", "NAME")

    def do_add(self, *, project: Project, name: str, files: list[Path], **options: Any) -> None:
        how = {option: options[option] for option in ("language", "parse", "encoding")}
        corpus = wait_for(corpora.add_corpus(project=project, name=name, paths=files, send=False, **how))
        report(f"Added the corpus {corpus}: {corpus.facts['tokens']:,} words.")

    def do_list(self, *, project: Project, **options: Any) -> None:
        for corpus in project.corpora.select_related("job"):
            parsed = "parsed" if corpus.facts.get("parsed") else "not parsed"
            self.write_row(corpus, corpus.state.lower(), corpus.facts.get("tokens", ""), parsed)

    def do_delete(self, *, project: Project, name: str, **options: Any) -> None:
        stored.delete(stored.find(project.corpora.all(), name), actor=None)
        report(f"Deleted the corpus {name}.")
