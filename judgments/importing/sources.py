"""Opening a researcher's file for either importer."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from composes_web.errors import UserError
from composes_web.tables import Table, decode, load_bytes, name_key, read_table
from composes_web.tables.numbers import is_number

from . import tools
from .mapping import is_phrase
from .tools.pcibex import PCIBEX_SIGNATURE, read_pcibex
from .vocabulary import KNOWN_NAMES


@dataclass
class Source:
    table: Table
    tool: str = ""


def open_source(
    source: Path | bytes,
    name: str = "",
    *,
    header: bool | None = None,
    sheet: str = "",
    separator: str = "",
    encoding: str = "",
) -> Source:
    """Read a table, or another tool's export. With `header` None, judge whether the first row is one."""
    name = name or (source.name if isinstance(source, Path) else "")
    data = load_bytes(source)
    if PCIBEX_SIGNATURE in data[:10_000]:
        return Source(read_pcibex(decode(data, encoding)), "PCIbex")
    read = partial(read_table, data, name, sheet=sheet, separator=separator, encoding=encoding)
    table = read(header=header is not False)
    if header is None and _starts_with_data(table):
        table = read(header=False)
        table.notes.append("The first row names no columns, so it was read like the others.")
    tool, table = tools.unpack(table)
    return Source(table, tool)


def join_files(files: list[tuple[str, bytes]]) -> bytes:
    """One file from several, as jsPsych saves one for each participant."""
    texts = []
    for name, data in files:
        try:
            texts.append(decode(data).rstrip("\r\n"))
        except UserError:
            raise UserError(
                f'"{name}" is not Unicode text. Upload it alone, or save it as "CSV UTF-8".'
            ) from None
    headers = [text.partition("\n")[0].strip() for text in texts]
    for (name, _), header in zip(files, headers, strict=True):
        if header != headers[0] and not header.startswith(("[", "{")):
            raise UserError(
                f'"{name}" has other columns than "{files[0][0]}". Give them the same header row.'
            )
    return "\n".join(texts).encode()


def _starts_with_data(table: Table) -> bool:
    if any(name_key(name) in KNOWN_NAMES for name in table.columns):
        return False
    if len(table.columns) == 1:
        return True
    for name, cells in table.cells.items():
        below = cells[0] if cells else name
        sentence = is_phrase(name) and is_phrase(below) and (name[-1] in ".?!。" or len(name.split()) > 3)
        if sentence or (is_number(name) and not name.isdigit() and is_number(below)):
            return True
    return False
