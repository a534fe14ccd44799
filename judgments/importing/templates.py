"""Templates such as `{subject} {verb} {object}`. They name columns and do nothing else."""

import re
from itertools import repeat

from composes_web.errors import UserError
from composes_web.tables import Table, clean_text
from composes_web.tables.table import MAX_BYTES

MAX_TEMPLATE = 1_000
_PART = re.compile(r"(\{\{|\}\})|\{([^{}]+)\}|([^{}]+)|(.)")


def _parts(template: str, table: Table) -> list[tuple[str, bool]]:
    """Each piece, and whether it names a column."""
    if len(template) > MAX_TEMPLATE:
        raise UserError(f"A template has at most {MAX_TEMPLATE:,} characters.")
    if "{" not in template:
        return [(table.require(template), True)]
    parts = []
    for brace, name, words, stray in _PART.findall(template):
        if stray:
            raise UserError(
                f'The template "{template}" has an unmatched {stray}. Write column names as {{name}}, '
                f"and a brace itself as {stray * 2}."
            )
        parts.append((table.require(name), True) if name else (words or brace[0], False))
    return parts


def template_columns(template: str, table: Table) -> list[str]:
    return [name for name, is_column in _parts(template, table) if is_column] if template else []


def fill(template: str, table: Table) -> list[str]:
    """The template's text for each row: empty where all of its columns are. A bare name means that column."""
    parts = _parts(template, table)
    if len(parts) == 1 and parts[0][1]:
        return table[parts[0][0]]
    sizes = {part: sum(map(len, table[part])) for part, is_column in set(parts) if is_column}
    if sum(sizes[part] if is_column else len(part) * len(table) for part, is_column in parts) > MAX_BYTES:
        raise UserError(f"The template would make more than {MAX_BYTES >> 20} MB of text. Shorten it.")
    pieces = [table[part] if is_column else repeat(part, len(table)) for part, is_column in parts]
    blank = "".join(part for part, is_column in parts if not is_column)
    texts = list(map("".join, zip(*pieces, strict=True)))
    tidy = {text: "" if text == blank else clean_text(re.sub("  +", " ", text)) for text in set(texts)}
    return [tidy[text] for text in texts]
