"""From a file or pasted text to a table, whatever the format."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

import webencodings

from composes_web.errors import UserError

from .delimited import read_delimited
from .table import Table, build_table
from .workbooks import read_workbook

MAX_BYTES = 256 * 2**20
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
        table = read_workbook(data, sheet=sheet, header=header, max_bytes=4 * MAX_BYTES)
    else:
        text = decode(data, encoding)
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
        if not separator and (suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text)):
            table = _read_json(text)
        else:
            table = read_delimited(text, suffix=suffix, header=header, separator=separator)
    return table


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


def decode(data: bytes, encoding: str = "") -> str:
    """UTF-8, unless a byte-order mark or the user says otherwise. Guessing would garble short texts."""
    try:
        return webencodings.decode(data, encoding or "utf-8", errors="strict")[0]
    except LookupError:
        raise UserError(f'There is no encoding "{encoding}". Try windows-1252 or utf-16.') from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"Line {line} is not in the {encoding or 'UTF-8'} text encoding. Save the file as "
            '"CSV UTF-8" or .xlsx, or name its encoding (Excel on Windows mostly uses windows-1252).'
        ) from None


def _read_json(text: str) -> Table:
    values = list(_json_values(text))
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
