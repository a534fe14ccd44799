"""What the readers of all tools' exports share."""

import html
import re
from collections.abc import Iterable

from composes_web.errors import UserError
from composes_web.tables import Table, build_table, name_key
from composes_web.tables.table import check_size
from judgments.importing import vocabulary as words

Row = tuple[int, dict[str, str]]


def table_of(rows: Iterable[Row], notes: list[str], separator: str = "") -> Table:
    rows = list(rows)
    if not rows:
        raise UserError("The export holds no ratings. " + " ".join(notes))
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    check_size(rows=len(rows), columns=len(names), cells=len(rows) * len(names))
    table = build_table([(0, names), *((line, [row.get(name, "") for name in names]) for line, row in rows)])
    table.notes, table.separator = notes, separator
    return table


def numbered(table: Table) -> Iterable[Row]:
    return zip(table.lines, table.rows(), strict=True)


def plain(markup: str) -> str:
    """What an HTML fragment shows."""
    text = re.sub(r"(?i)<br\s*/?>|</p>|</div>", "\n", markup)
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text)).strip()


def role_in(label: str) -> str:
    roles = (words.ROLES.get(word) for word in re.findall(r"[^\W\d_]+", label.lower()))
    return next((role for role in roles if role and role != "target"), "target")


def impersonal(row: dict[str, str], *dropped: str) -> dict[str, str]:
    return {
        k: cell for k, cell in row.items() if k not in dropped and name_key(k) not in words.PERSONAL_NAMES
    }


def prefix_shared_items(rows: list[Row], group: str) -> None:
    """Item 1 of the fillers is not item 1 of the targets, and L-Rex numbers each set of materials anew."""
    name = next((name for _, row in rows[:1] for name in row if name_key(name) == "item"), None)
    if name:
        for _, row in rows:
            if row.get(name) and (group == "materials" or row["role"] != "target"):
                row[name] = f"{row[group]}-{row[name]}"
