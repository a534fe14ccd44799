"""jsPsych's data, as CSV or JSON."""

import json
import math
import re

from composes_web.counting import counted
from composes_web.tables import Table, is_missing, name_key
from judgments.importing import vocabulary as words
from judgments.importing.tools.rows import impersonal, numbered, plain, table_of

_JSPSYCH_IDS = "prolific_pid participant participant_id subject_id worker_id uid run_id subject".split()
JSPSYCH_OWN = (
    *("trial_type", "trial_index", "time_elapsed", "internal_node_id", "stimulus", "timestamp", "correct"),
    *("response", "responses", "key_press", "button_pressed", "run_id", "plugin_version"),
)


def read_jspsych(table: Table) -> Table:
    """Fixation crosses, feedback and instructions have rows too. Trials are told by their tags."""
    who = next((c for c in map(table.find, _JSPSYCH_IDS) if c and any(table[c])), None)
    tags = [
        c for c in table.columns if name_key(c) in ("condition", *words.STIMULUS_USES["item"][1].split()[:-1])
    ]
    answered, run, last = [], 0, math.inf
    for line, row in numbered(table):
        index = float(row["trial_index"]) if row["trial_index"].isdecimal() else last + 1
        run, last = run + (index <= last), index
        answer = _jspsych_answer(row)
        shown = plain(row.get("stimulus", ""))
        tagged = any(row[tag] for tag in tags)
        if answer is not None and (any(map(str.isalnum, shown)) or tagged):
            trial = {"participant": row[who] if who else str(run), "position": row["trial_index"]}
            trial |= {"stimulus": shown, "rating": answer}
            answered.append((tagged, line, trial | impersonal(row, *JSPSYCH_OWN, *trial)))
    any_tagged = any(tagged for tagged, _, _ in answered)
    rows = [(line, row) for tagged, line, row in answered if tagged or (row["rating"] and not any_tagged)]
    notes = [
        f"{counted(len(table) - len(rows), 'row')} of instructions, fixation, feedback or forms: left out."
    ]
    if any(re.search("button|likert", kind) for kind in set(table["trial_type"])):
        notes.append(
            "jsPsych numbers buttons and scale points from 0. The ratings are kept as it recorded them."
        )
    return table_of(rows, table.notes + notes, table.separator)


def _jspsych_answer(row: dict[str, str]) -> str | None:
    """The answer, empty if none came in time, or None if this row asks for no rating."""
    given = {
        name: row[name] for name in ("response", "button_pressed", "key_press", "responses") if name in row
    }
    name, answer = next(((k, v) for k, v in given.items() if not is_missing(v)), ("", ""))
    if name == "key_press" and answer.isdecimal() and float(answer) < 128:
        answer = chr(int(float(answer))).lower()
    if answer.startswith("{"):
        try:
            answers = list(json.loads(answer).values())
        except (ValueError, RecursionError):
            return None
        return str(answers[0]) if len(answers) == 1 and "likert" in row["trial_type"] else None
    if not answer and not any(map(str.isalnum, plain(row.get("stimulus", "")))):
        return None
    return None if answer == " " else answer
