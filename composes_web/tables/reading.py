"""From a file or pasted text to a table, whatever the format."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any

from composes_web.errors import UserError

from .delimited import read_delimited
from .encodings import decode
from .table import MAX_BYTES, MAX_ROWS, Table, build_table, check_size
from .workbooks import read_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FENCED = re.compile(r"\s*```\w*(?=[\r\n])(.*)```\s*", re.DOTALL)
_JSON = re.compile(r'\s*(\[\s*(\{\s*"|\]\s*$)|\{\s*")')


def read_table(
    source: Path | bytes,
    name: str = "",
    *,
    header: bool = True,
    sheet: str = "",
    separator: str = "",
    encoding: str = "",
) -> Table:
    """Read CSV, TSV, space-separated text, plain lines, JSON, JSON Lines or a workbook, gzipped or not.

    The content decides the format. A `separator` of "\\n" makes each line one cell.
    """
    name = name or (source.name if isinstance(source, Path) else "")
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    data = load_bytes(source)
    if data.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(data, sheet=sheet, header=header)
    text = decode(data, encoding)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    if not separator and (suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text)):
        return _read_json(text)
    return read_delimited(text, suffix=suffix, header=header, separator=separator)


def load_bytes(source: Path | bytes) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {source!s}: {error.strerror}.") from None
    if data.startswith(b"\x1f\x8b") and len(data) <= MAX_BYTES:
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise UserError("The gzip file is damaged or cut short. Download or pack it again.") from None
    if len(data) > MAX_BYTES:
        raise UserError(f"The file holds more than {MAX_BYTES >> 20} MB. Remove columns, or split it.")
    return data


def _read_json(text: str) -> Table:
    check_size(rows=max(text.count("{"), text.count("[")) - 1, cells=text.count(","))
    values = list(islice(_json_values(text), MAX_ROWS + 1))
    check_size(rows=len(values))
    if len(values) == 1:
        whole = values[0][1]
        if isinstance(whole, dict):  # {"data": [{...}, ...]}
            lists = [v for v in whole.values() if v and isinstance(v, list) and isinstance(v[0], dict)]
            whole = lists[0] if len(lists) == 1 else [whole]
        values = list(enumerate(whole if isinstance(whole, list) else [whole], 1))
    elif all(isinstance(value, list) for _, value in values):  # several files, joined
        values = list(enumerate(chain.from_iterable(value for _, value in values), 1))
    rows = []
    for number, value in values:
        if not isinstance(value, dict | str):
            raise UserError(f'Row {number} of the JSON is not an object such as {{"text": "..."}}.')
        rows.append((number, value if isinstance(value, dict) else {"text": value}))
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    check_size(rows=len(rows), columns=len(names), cells=len(rows) * len(names))
    records = ((number, [_json_cell(row.get(name)) for name in names]) for number, row in rows)
    return build_table(chain([(0, names)], records))


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line: one for JSON, many for JSON Lines. Numbers stay as written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    filled = re.compile(r"\S")
    line, counted, end = 1, 0, 0
    while start := filled.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise UserError(
                f"Line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}."
            ) from None
        except RecursionError:
            raise UserError(f"The JSON from line {line} is nested too deeply to be a table.") from None
        yield line, value


def _json_cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
