import csv
import io
import json

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from composes_web.tables import FORMATS, clean_text, read_table, write_table

AWKWARD = ['a, b; "c"\nd', "Größe 猫 😀 שלום", "=1+1", "'=1", "-3", "007", "NA", "<r>&</r>", "_x000D_", "# x"]
texts = (st.text() | st.text(alphabet="=+-@'\",;\t\n a1")).map(clean_text)


def written(rows, format):
    return b"".join(write_table(["id", "text"], rows, format))


@pytest.mark.parametrize("format", FORMATS)
@given(cells=st.lists(texts, min_size=1, max_size=5))
@example(cells=AWKWARD)
def test_what_is_written_reads_back_unchanged(format, cells):
    assert read_table(written(enumerate(cells), format))["text"] == cells


def test_a_standard_reader_gets_one_unchanged_cell():
    text = written([(1, AWKWARD[0])], "csv").decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["id", "text"], ["1", AWKWARD[0]]]


def test_only_the_spreadsheet_variant_has_a_byte_order_mark():
    assert written([(1, "José")], "csv") == "id,text\r\n1,José\r\n".encode()
    assert written([(1, "José")], "csv-excel") == "id,text\r\n1,José\r\n".encode("utf-8-sig")


def test_formulas_are_inert_and_negative_numbers_stay_numbers():
    rows = [(-1, "=SUM(A1)"), (-2.5, "@x")]
    assert written(rows, "csv") == b"id,text\r\n-1,'=SUM(A1)\r\n-2.5,'@x\r\n"
    sheet = openpyxl.load_workbook(io.BytesIO(written(rows, "xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [(-1, "n"), ("=SUM(A1)", "s")]


def test_json_is_a_list_of_rows_with_null_for_missing():
    assert json.loads(written([(float("nan"), "a")] * 501, "json")) == [{"id": None, "text": "a"}] * 501
    assert json.loads(written([], "json")) == []
