"""The exports of other tools, each turned into a plain table with one row a rating.

Only what describes a trial is carried over: addresses, browsers and questionnaires stay behind.
"""

import csv
import html
import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import unquote

from composes_web.counting import counted
from composes_web.errors import UserError
from composes_web.tables import Table, build_table, is_missing, name_key

from . import vocabulary as words

PCIBEX_SIGNATURE = b"Columns below this comment are as follows"
_PCIBEX_OWN = ("PennElementType", "PennElementName", "Parameter", "Value", "EventTime", "Comments")
_PCIBEX_IDS = ("prolificpid", "prolificid", "participantid", "workerid")
_TEXT_NAMES = words.STIMULUS_USES["text"][1].split()
_JSPSYCH_IDS = (
    "prolific_pid",
    "participant",
    "participant_id",
    "subject_id",
    "worker_id",
    "uid",
    "run_id",
    "subject",
)

_JSPSYCH_OWN = (
    *("trial_type", "trial_index", "time_elapsed", "internal_node_id", "stimulus", "timestamp", "correct"),
    *("response", "responses", "key_press", "button_pressed", "run_id", "plugin_version"),
)

Row = tuple[int, dict[str, str]]


def _table(rows: Iterable[Row], notes: list[str], separator: str = "") -> Table:
    rows = list(rows)
    if not rows:
        raise UserError("The export holds no ratings. " + " ".join(notes))
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    table = build_table([(0, names), *((line, [row.get(name, "") for name in names]) for line, row in rows)])
    table.notes, table.separator = notes, separator
    return table


def _numbered(table: Table) -> Iterable[Row]:
    return zip(table.lines, table.rows(), strict=True)


def _plain(markup: str) -> str:
    """What an HTML fragment shows."""
    text = re.sub(r"(?i)<br\s*/?>|</p>|</div>", "\n", markup)
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)).strip()


def _role_in(label: str) -> str:
    roles = (words.ROLES.get(word) for word in re.findall(r"[^\W\d_]+", label.lower()))
    return next((role for role in roles if role and role != "target"), "target")


def _impersonal(row: dict[str, str], *dropped: str) -> dict[str, str]:
    return {
        k: cell for k, cell in row.items() if k not in dropped and name_key(k) not in words.PERSONAL_NAMES
    }


def read_pcibex(text: str) -> Table:
    """A results file has a line for each event, under comments that keep renaming the columns."""
    names: dict[int, str] = {}
    trials: dict[tuple[str, ...], list[Row]] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if named := re.match(r'"?# (\d+)\. (.*?)\.?["\s,;]*$', line):
            names[int(named[1])] = named[2]
        elif line.strip(' ,;\t"`') and not line.startswith(("#", '"#', "sep=", "```")):
            cells = _pcibex_cells(line)
            event = {names.get(i, f"column {i}"): cell for i, cell in enumerate(cells[7:], 8)}
            if not event or ("PennElementType" in event and not event.keys() >= set(_PCIBEX_OWN[:4])):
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
        row |= {"role": _role_in(label), "rating": _plain(answer["Value"])}
        row |= {event["PennElementName"]: _plain(event["Value"]) for _, event in further}
        rows.append(
            (number, row | {name: cell for name, cell in logged.items() if name_key(name) not in row})
        )
    note = (
        f"{counted(others, 'answer')} in trials with no item or sentence, such as a questionnaire: left out."
    )
    _prefix_shared_items(rows, "label")
    return _table(rows, [note] if others else [])


def _pcibex_cells(line: str) -> list[str]:
    """PCIbex escapes commas and never quotes. A spreadsheet that saved the file again may do otherwise."""
    resaved = re.match(r'"\d+"(,)|"?\d+"?([;\t])', line)
    cells = next(csv.reader([line], delimiter=resaved[1] or resaved[2])) if resaved else line.split(",")
    return [re.sub("%2C|%0A", lambda code: unquote(code[0]), cell.strip()) for cell in cells]


def _pcibex_answers(events: list[Row]) -> list[Row]:
    """The last choice on each scale, or else the trial's selection or key."""
    for parameter in ("Choice", "Selection", "PressedKey"):
        chosen = {e["PennElementName"]: (line, e) for line, e in events if e.get("Parameter") == parameter}
        if chosen:
            return list(chosen.values())
    return []


def _pcibex_logged(event: dict[str, str]) -> dict[str, str]:
    logged = _impersonal(event, *_PCIBEX_OWN)
    return {
        name: "" if cell in ("NA", "NULL", "undefined") else _plain(cell) for name, cell in logged.items()
    }


def _prefix_shared_items(rows: list[Row], group: str) -> None:
    """Item 1 of the fillers is not item 1 of the targets, and L-Rex numbers each set of materials anew."""
    name = next((name for _, row in rows[:1] for name in row if name_key(name) == "item"), None)
    if name:
        for _, row in rows:
            if row.get(name) and (group == "materials" or row["role"] != "target"):
                row[name] = f"{row[group]}-{row[name]}"


def _jspsych(table: Table) -> Table:
    """Fixation crosses, feedback and instructions have rows too. Trials are told by their tags."""
    who = next((c for c in map(table.find, _JSPSYCH_IDS) if c and any(table[c])), None)
    tags = [
        c for c in table.columns if name_key(c) in ("condition", *words.STIMULUS_USES["item"][1].split()[:-1])
    ]
    answered, run, last = [], 0, math.inf
    for line, row in _numbered(table):
        index = int(row["trial_index"]) if row["trial_index"].isdecimal() else last + 1
        run, last = run + (index <= last), index
        answer = _jspsych_answer(row)
        shown = _plain(row.get("stimulus", ""))
        tagged = any(row[tag] for tag in tags)
        if answer is not None and (any(map(str.isalnum, shown)) or tagged):
            trial = {"participant": row[who] if who else str(run), "position": row["trial_index"]}
            trial |= {"stimulus": shown, "rating": answer}
            answered.append((tagged, line, trial | _impersonal(row, *_JSPSYCH_OWN, *trial)))
    any_tagged = any(tagged for tagged, _, _ in answered)
    rows = [(line, row) for tagged, line, row in answered if tagged or (row["rating"] and not any_tagged)]
    notes = [
        f"{counted(len(table) - len(rows), 'row')} of instructions, fixation, feedback or forms: left out."
    ]
    if any(re.search("button|likert", kind) for kind in set(table["trial_type"])):
        notes.append(
            "jsPsych numbers buttons and scale points from 0. The ratings are kept as it recorded them."
        )
    return _table(rows, table.notes + notes, table.separator)


def _jspsych_answer(row: dict[str, str]) -> str | None:
    """The answer, empty if none came in time, or None if this row asks for no rating."""
    given = {
        name: row[name] for name in ("response", "button_pressed", "key_press", "responses") if name in row
    }
    name, answer = next(((k, v) for k, v in given.items() if not is_missing(v)), ("", ""))
    if name == "key_press" and answer.isdecimal() and int(answer) < 128:
        answer = chr(int(answer)).lower()
    if answer.startswith("{"):
        try:
            answers = list(json.loads(answer).values())
        except (ValueError, RecursionError):
            return None
        return str(answers[0]) if len(answers) == 1 and "likert" in row["trial_type"] else None
    if not answer and not any(map(str.isalnum, _plain(row.get("stimulus", "")))):
        return None
    return None if answer == " " else answer


def _lrex(table: Table) -> Table:
    rows = [(line, row) for line, row in _numbered(table) if row.pop("is_test_trial", "no").lower() != "yes"]
    tests = len(table) - len(rows)
    notes = [f"{counted(tests, 'rating')} from test trials: left out."] if tests else []
    for _, row in rows:
        row["role"] = _role_in(row["materials"])
    _prefix_shared_items(rows, "materials")
    return _table(rows, table.notes + notes, table.separator)


def _qualtrics(table: Table) -> Table:
    """Three header rows: names, wording and import ids. A question with ratings is a stimulus."""
    (_, wording), (_, ids), *responses = _numbered(table)
    real = [
        (line, row)
        for line, row in responses
        if row.get("Status") not in ("1", "Survey Preview", "8", "Spam")
    ]
    asked = [name for name, cell in ids.items() if re.search(r'"ImportId":\s*"(\d+_)?QID', cell)]
    closed = [name for name in asked if not re.search("_TEXT|_DO|_CLICK|_SUBMIT", ids[name])]
    questions = [
        name for name in closed if any(re.search(r"^-?\d|\d\)?$", row[name]) for _, row in real)
    ] or closed
    who = next(filter(None, map(table.find, ("PROLIFIC_PID", "ResponseId"))), "")
    rows = [
        (
            line,
            {
                "participant": row.get(who) or row.get("ResponseId") or str(line),
                "finished": row.get("Finished", ""),
            }
            | {"item": name, "text": wording[name], "rating": row[name]},
        )
        for line, row in real
        for name in questions
        if row[name]
    ]
    notes = list(table.notes)
    if skipped := [name for name in asked if name not in questions]:
        notes.append(f"Questions without ratings were left out: {', '.join(skipped[:10])}.")
    if unseen := len(real) * len(questions) - len(rows):
        notes.append(f"{counted(unseen, 'empty cell')}, for questions not shown or not answered: left out.")
    if len(real) < len(responses):
        notes.append(f"{counted(len(responses) - len(real), 'preview or spam response')}: left out.")
    return _table(rows, notes, table.separator)


def _mturk(table: Table) -> Table:
    """A row is an assignment. `Input.x__3` and `Answer.y__3` belong to its third trial."""
    trials: dict[int, dict[str, str]] = {}
    shared = {}
    for column in table.columns:
        side, _, name = column.partition(".") if "." in column else ("", "", column)
        side = side.title()
        if side in ("Input", "Answer") or "AssignmentId" not in table.cells:
            numbered = re.fullmatch(r"(.*?)[_ ]*(\d+)", name)
            if numbered:
                trials.setdefault(int(numbered[2]), {})[f"{side}.{numbered[1]}"] = column
            else:
                shared[f"{side}.{name}"] = column
    usual = Counter(stem for trial in trials.values() for stem in trial)
    stems = [stem for stem, times in usual.items() if times > len(trials) / 2]
    if any(stem.startswith("Answer.") for stem in stems) or "AssignmentId" not in table.cells:
        shared = {name: column for name, column in shared.items() if not name.startswith("Answer.")}
    else:  # one trial an assignment
        trials, stems = {1: {}}, []
        shared = {
            column: column for column in table.columns if column.title().startswith(("Input.", "Answer."))
        }
    rows = []
    for line, row in _numbered(table):
        for number, trial in sorted(trials.items()):
            columns = shared | {stem: trial[stem] for stem in stems if stem in trial}
            cells = {name.partition(".")[2]: row[column] for name, column in columns.items()}
            if "WorkerId" in row:
                cells |= {"participant": row["WorkerId"], "position": str(number)}
                cells["included"] = str(row.get("AssignmentStatus") != "Rejected")
            if any(row[trial[stem]] for stem in stems if stem in trial) or not stems:
                rows.append((line, _turkolizer(cells)))
    return _table(rows, list(table.notes), table.separator)


def _turkolizer(cells: dict[str, str]) -> dict[str, str]:
    """Turkolizer calls the text `trial`, and packs experiment, condition and item into `code`."""
    cells = {
        name.lower() if name.lower() in ("trial", "code") else name: cell for name, cell in cells.items()
    }
    if "trial" in cells:
        cells["text"] = cells.pop("trial")
    if code := re.fullmatch(r"([^_]+)_(.+?)_(\d+)(_.*)?", cells.get("code", "")):
        del cells["code"]
        cells |= {"experiment": code[1], "item": f"{code[1]}-{code[3]}", "condition": code[2]}
        cells["role"] = _role_in(code[1])
    return cells


def _composes(table: Table) -> Table:
    """Our own ratings export has a row for each answer, so both directions of a pair are joined again."""
    if any(table["shown"]):
        raise UserError(
            "These are choices among several stimuli. Move such a study with its archive instead."
        )
    asked = table["question"]
    trials = list(zip(table["participant"], table["position"], table["stimulus_id"], strict=True))
    reverse = {trials[i]: table["value"][i] for i, question in enumerate(asked) if question == "reverse"}
    first = {trials[i] for i, question in enumerate(asked) if question == "rating"}
    kept = [i for i, q in enumerate(asked) if q == "rating" or (q == "reverse" and trials[i] not in first)]
    plain = table.take(kept)
    if reverse:
        plain.cells["value"] = [table["value"][i] if asked[i] == "rating" else "" for i in kept]
        plain.cells["reverse"] = [reverse.get(trials[i], "") for i in kept]
    for name in ("question", "shown", "stimulus_id"):
        del plain.cells[name]
    if others := asked.count("comprehension"):
        plain.notes.append(f"{counted(others, 'answer')} to comprehension questions: left out.")
    return plain


def _spelled(table: Table, names: Iterable[str]) -> Table:
    """The table with some columns under a tool's own spelling of their names."""
    usual = {table.find(name): name for name in names}
    return replace(table, cells={usual.get(name, name): cells for name, cells in table.cells.items()})


# A tool, the columns that give it away, the other columns that are read by name, and its reader.
_TOOLS = (
    ("COMPOSES", ("participant", "position", "stimulus_id", "question", "value", "shown"), (), _composes),
    ("jsPsych", ("trial_type", "trial_index", "time_elapsed"), _JSPSYCH_OWN, _jspsych),
    ("L-Rex", ("materials", "item", "condition", "participant"), ("is_test_trial",), _lrex),
    ("MTurk", ("AssignmentId", "WorkerId", "HITId"), ("AssignmentStatus",), _mturk),
    ("Turkolizer", ("list", "trial__1", "trial__2", "code__1"), (), _mturk),
)


def unpack(table: Table) -> tuple[str, Table]:
    """The tool that made a table, if it is one that we know, and the table with one row a rating."""
    if len(table) > 1 and any('"ImportId"' in cells[1] for cells in table.cells.values()):
        return "Qualtrics", _qualtrics(_spelled(table, ("Status", "Finished", "ResponseId")))
    for tool, telling, others, reshape in _TOOLS:
        if all(map(table.find, telling)):
            return tool, reshape(_spelled(table, (*telling, *others)))
    return "", table
