"""PCIbex's results files."""

import csv
import re
from urllib.parse import unquote

from composes_web.counting import counted
from composes_web.errors import UserError
from composes_web.tables import Table, is_missing, name_key
from composes_web.tables.table import check_size
from judgments.importing import vocabulary as words
from judgments.importing.tools.rows import (
    Row,
    impersonal,
    plain,
    prefix_shared_items,
    role_in,
    table_of,
)

PCIBEX_SIGNATURE = b"Columns below this comment are as follows"
_PCIBEX_OWN = ("PennElementType", "PennElementName", "Parameter", "Value", "EventTime", "Comments")
_PCIBEX_IDS = ("prolificpid", "prolificid", "participantid", "workerid")
_TEXT_NAMES = words.STIMULUS_USES["text"][1].split()


def read_pcibex(text: str) -> Table:
    """A results file has a line for each event, under comments that keep renaming the columns."""
    check_size(rows=text.count("\n") + text.count("\r") - text.count("\r\n"), cells=text.count(","))
    names: dict[int, str] = {}
    trials: dict[tuple[str, ...], list[Row]] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if named := re.match(r'"?# (\d{1,5})\. (.*)', line):
            names[int(named[1])] = named[2].rstrip('" \t,;').removesuffix(".")
        elif line.strip(' ,;\t"`') and not line.startswith(("#", '"#', "sep=", "```")):
            cells = _pcibex_cells(line)
            event = {names.get(i, f"column {i}"): cell for i, cell in enumerate(cells[7:], 8)}
            of_element = "PennElementType" in event or "Parameter" in event
            if not event or (of_element and not event.keys() >= set(_PCIBEX_OWN[:4])):
                raise UserError(f"Line {number} is not a whole PCIbex result. Download the file again.")
            trials.setdefault((cells[0], cells[1], cells[3], cells[5]), []).append((number, event))
    rows, others = [], 0
    submissions: dict[tuple[str, str], int] = {}
    for (received, address, _, label), events in trials.items():
        answers = _pcibex_answers(events)
        logged = _pcibex_logged(answers[0][1]) if answers else {}
        if not any(name_key(name) in ("item", "itemid", "condition", *_TEXT_NAMES) for name in logged):
            others += len(answers)
            continue
        (number, answer), *further = answers
        submission = submissions.setdefault((received, address), len(submissions) + 1)
        who = next((cell for name, cell in answer.items() if name_key(name) in _PCIBEX_IDS), "")
        row = {"participant": who if not is_missing(who) else f"submission {submission}", "label": label}
        row |= {"role": role_in(label), "rating": plain(answer["Value"])}
        row |= {event["PennElementName"]: plain(event["Value"]) for _, event in further}
        rows.append(
            (number, row | {name: cell for name, cell in logged.items() if name_key(name) not in row})
        )
    note = (
        f"{counted(others, 'answer')} in trials with no item or sentence, such as a questionnaire: left out."
    )
    prefix_shared_items(rows, "label")
    return table_of(rows, [note] if others else [])


def _pcibex_cells(line: str) -> list[str]:
    """PCIbex escapes commas and never quotes. A spreadsheet that saved the file again may do otherwise."""
    resaved = re.match(r'"\d+"(,)|"?\d+"?([;\t])', line)
    try:
        cells = next(csv.reader([line], delimiter=resaved[1] or resaved[2])) if resaved else line.split(",")
    except csv.Error:  # A cell without end.
        return []
    return [re.sub("%2C|%0A", lambda code: unquote(code[0]), cell.strip()) for cell in cells]


def _pcibex_answers(events: list[Row]) -> list[Row]:
    """The last choice on each scale, or else the trial's selection or key."""
    for parameter in ("Choice", "Selection", "PressedKey"):
        chosen = {e["PennElementName"]: (line, e) for line, e in events if e.get("Parameter") == parameter}
        if chosen:
            return list(chosen.values())
    return []


def _pcibex_logged(event: dict[str, str]) -> dict[str, str]:
    logged = impersonal(event, *_PCIBEX_OWN)
    return {name: "" if cell in ("NA", "NULL", "undefined") else plain(cell) for name, cell in logged.items()}
