"""Templates such as `{subject} {verb} {object}`. They name columns and do nothing else."""

import re
from itertools import repeat

from composes_web.errors import UserError
from composes_web.tables import Table, clean_text

_PART = re.compile(r"(\{\{|\}\})|\{([^{}]+)\}|([^{}]+)|(.)")


def _parts(template: str, table: Table) -> list[tuple[str, bool]]:
    """Each piece, and whether it names a column."""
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
    pieces = [table[part] if is_column else repeat(part, len(table)) for part, is_column in parts]
    blank = "".join(part for part, is_column in parts if not is_column)
    texts = list(map("".join, zip(*pieces, strict=True)))
    tidy = {text: "" if text == blank else clean_text(re.sub("  +", " ", text)) for text in set(texts)}
    return [tidy[text] for text in texts]
