"""The results of L-Rex and of Qualtrics."""

import re

from composes_web.counting import counted
from composes_web.tables import Table
from judgments.importing.tools.rows import numbered, prefix_shared_items, role_in, table_of


def read_lrex(table: Table) -> Table:
    rows = [(line, row) for line, row in numbered(table) if row.pop("is_test_trial", "no").lower() != "yes"]
    tests = len(table) - len(rows)
    notes = [f"{counted(tests, 'rating')} from test trials: left out."] if tests else []
    for _, row in rows:
        row["role"] = role_in(row["materials"])
    prefix_shared_items(rows, "materials")
    return table_of(rows, table.notes + notes, table.separator)


def read_qualtrics(table: Table) -> Table:
    """Three header rows: names, wording and import ids. A question with ratings is a stimulus."""
    (_, wording), (_, ids), *responses = numbered(table)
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
    return table_of(rows, notes, table.separator)
