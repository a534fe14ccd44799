"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from composes_web.errors import UserError

from .table import MAX_CELLS, Table, build_table


def read_workbook(data: bytes, *, sheet: str, header: bool, max_bytes: int) -> Table:
    try:
        if data.startswith(b"PK"):
            _check_size(data, max_bytes)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            found.name: book.get_sheet_by_name(found.name, load_merged_cells=True)
            for found in book.sheets_metadata
            if found.typ == SheetTypeEnum.WorkSheet and found.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise UserError(
            "The file is not a workbook that can be opened: it is damaged, has a password, or is another "
            "kind of document. Save the table as .xlsx or CSV."
        ) from None
    sheets = {name: found for name, found in sheets.items() if found.height}
    if not sheets:
        raise UserError("The workbook is empty. Check that the right file was saved.")
    if sheet and sheet not in sheets:
        raise UserError(f'The workbook has no sheet "{sheet}". Its sheets are: {", ".join(sheets)}.')
    chosen = sheets[sheet] if sheet else _main_sheet(list(sheets.values()))
    cells = chosen.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in chosen.merged_cell_ranges or []:  # one item number beside its conditions
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    rows = enumerate(cells, 1)
    table = build_table(((line, list(map(_text, row))) for line, row in rows), header=header, titles=True)
    table.sheets = list(sheets)
    if len(sheets) > 1 and not sheet:
        table.notes.append(f'The workbook has {len(sheets)} sheets. Only "{chosen.name}" was read.')
    return table


def _check_size(data: bytes, max_bytes: int) -> None:
    """Refuse what would exhaust memory: a sheet is loaded as a full rectangle, up to its farthest cell."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > max_bytes:
            raise UserError(f"The workbook unpacks to more than {max_bytes >> 20:,} MB. Save it as CSV.")
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                xml = archive.read(name)
                wide = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml))
                width = max((_column_number(letters) for letters in wide), default=26)
                last = re.match(rb'.*<c r="[A-Z]+(\d+)"[^>/]*>', xml, re.DOTALL)
                if last and width * int(last[1]) > MAX_CELLS:
                    raise UserError(
                        f"A sheet spans more than {MAX_CELLS:,} cells. Delete stray cells far from the table."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _main_sheet(sheets: list[CalamineSheet]) -> CalamineSheet:
    """The first sheet that is more than a page of notes."""
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(s for s in sheets if s.height * s.width >= (largest / 5 if s.width > 1 else largest))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
