"""The one reader and the one writer of users' tables."""

from .encodings import decode
from .numbers import is_missing, parse_number
from .reading import load_bytes, read_table
from .table import Table, build_table, clean_text, name_key
from .writing import FORMATS, format_for, save_pieces, save_table, write_table

__all__ = [
    "FORMATS",
    "Table",
    "build_table",
    "clean_text",
    "decode",
    "format_for",
    "is_missing",
    "load_bytes",
    "name_key",
    "parse_number",
    "read_table",
    "save_pieces",
    "save_table",
    "write_table",
]
