"""The exports of other tools, each turned into a plain table with one row a rating.

Only what describes a trial is carried over: addresses, browsers and questionnaires stay behind.
"""

from collections.abc import Iterable
from dataclasses import replace

from composes_web.tables import Table

from .jspsych import JSPSYCH_OWN, read_jspsych
from .mturk import read_mturk
from .own import read_composes
from .surveys import read_lrex, read_qualtrics


def _spelled(table: Table, names: Iterable[str]) -> Table:
    """The table with some columns under a tool's own spelling of their names."""
    usual = {table.find(name): name for name in names}
    return replace(table, cells={usual.get(name, name): cells for name, cells in table.cells.items()})


# A tool, the columns that give it away, the other columns that are read by name, and its reader.
_TOOLS = (
    ("COMPOSES", ("participant", "position", "stimulus_id", "question", "value", "shown"), (), read_composes),
    ("jsPsych", ("trial_type", "trial_index", "time_elapsed"), JSPSYCH_OWN, read_jspsych),
    ("L-Rex", ("materials", "item", "condition", "participant"), ("is_test_trial",), read_lrex),
    ("MTurk", ("AssignmentId", "WorkerId", "HITId"), ("AssignmentStatus",), read_mturk),
    ("Turkolizer", ("list", "trial__1", "trial__2", "code__1"), (), read_mturk),
)


def unpack(table: Table) -> tuple[str, Table]:
    """The tool that made a table, if it is one that we know, and the table with one row a rating."""
    if len(table) > 1 and any('"ImportId"' in cells[1] for cells in table.cells.values()):
        return "Qualtrics", read_qualtrics(_spelled(table, ("Status", "Finished", "ResponseId")))
    for tool, telling, others, reshape in _TOOLS:
        if all(map(table.find, telling)):
            return tool, reshape(_spelled(table, (*telling, *others)))
    return "", table
