import gzip
import io
import math

import openpyxl
import pytest

from composes_web.errors import UserError
from composes_web.tables import read_table, reading
from composes_web.tables.encodings import EncodingError

ROWS = [{"item": "1", "text": "El niño come, creo."}, {"item": "007", "text": "NA"}]
CSV = 'item,text\n1,"El niño come, creo."\n007,NA\n'


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


SHEET = [["item", "text"], [1, "El niño come, creo."], ["007", "NA"]]
SAVED = {
    "plain": CSV.encode(),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16 tabs": "item\ttext\r\n1\tEl niño come, creo.\r\n007\tNA\r\n".encode("utf-16"),
    "semicolons": "item;text\r\n1;El niño come, creo.\r\n007;NA\r\n".encode(),
    "old mac": CSV.replace("\n", "\r").encode(),
    "decomposed accents": CSV.replace("ñ", "n\u0303").encode(),
    "no-break spaces": CSV.replace(" ", "\xa0").encode(),
    "gzip": gzip.compress(CSV.encode()),
    "title": f"My stimuli\n\n{CSV}".encode(),
    "comment": f"# made on Monday, by me\n{CSV}".encode(),
    "sep line": f"sep=,\n{CSV}".encode(),
    "fence": f"```csv\n{CSV}```\n".encode(),
    "padding": 'item , text,\n\n1, "El niño come, creo.",\n,,\n 007 ,NA,\n  \n'.encode(),
    "joined files": CSV.replace("007", "item,text\n007").encode(),
    "json": '[{"item": 1, "text": "El niño come, creo."}, {"text": "NA", "item": "007"}]'.encode(),
    "json lines": '{"item": 1, "text": "El niño come, creo."}\n\n{"item": "007", "text": "NA"}'.encode(),
    "xlsx": workbook(a=SHEET),
    "xlsx after notes": workbook(notes=[["Read me"]], data=[["Title"], [], *SHEET]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_rows(way):
    assert list(read_table(SAVED[way]).rows()) == ROWS


@pytest.mark.parametrize("text", ["¿*Qué?", "ʃʊd ðə kʰæt", "40 ℃, 39 µm, № 23", "λx.∃y→∅", "é", "ÀÉÎÕÜ«»§¶"])
def test_utf8_is_never_taken_for_another_encoding(text):
    assert read_table(f"id\ttext\n1\t{text}".encode())["text"] == [text]


def test_another_encoding_is_refused_until_it_is_named():
    with pytest.raises(UserError, match=r"Line 2 is not in the UTF-8 .* windows-1252"):
        read_table(CSV.encode("cp1252"))
    assert list(read_table(CSV.encode("cp1252"), encoding="windows-1252").rows()) == ROWS


def test_a_cell_merged_down_counts_for_each_row():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["item", "text"], [1, "a"], [None, "b"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(file)
    assert read_table(file.getvalue())["item"] == ["1", "1"]


def test_rows_know_their_lines():
    assert read_table(b'Title\n\na,b\n1,"x\ny"\n\n2,z\n').lines == [4, 7]


@pytest.mark.parametrize(
    "lines",
    [
        ["While she dressed, the baby slept.", "When he left, it rained."],
        ["The cat sat", "The dog ran", "A cow ate"],
        ['"Stop," she said.', "#The rock sang.", '"Go."'],
        ["It rained.", "Yes, it did.", "No, it did not.", "Well, maybe."],
    ],
)
def test_sentences_stay_whole_lines(lines):
    assert read_table("\n".join(lines).encode(), "s.txt", header=False).cells == {"column 1": lines}


def test_spaces_separate_a_table_with_numbers():
    assert read_table(b"who verb input\np1  run 4\np2 eat 5 \n")["input"] == ["4", "5"]
    assert read_table(b'"who" "y"\n"1" "a b" 4\n"2" "c" 5\n')["who"] == ["a b", "c"]


def test_stray_quotes_between_tabs_swallow_no_rows():
    assert read_table(b'a\tb\n1\t"Open\n2\tshut"\n')["b"] == ['"Open', 'shut"']
    assert read_table(b'a\tb\n1\t"Hi," he said\n')["b"] == ['"Hi," he said']


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\x00\x00", "empty"),
        (b"a,b\n1,x\n2,y, z\n3,w\n", "Row 3 has 3 cells"),
        (b'a,b\n1,x\n2,"y\n3,z\n', "Row 3 has a double quote"),
        ("text\nМарина ходила на обед\n".encode("cp1251"), "encoding"),
        (b'{"a": 1}\n{"a": }', "Line 2"),
        (b'{"a":' * 100_000, "nested"),
        (gzip.compress(b"a,b\n1,2")[:-6], "gzip"),
        (b"PK\x03\x04 and no more", "not a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_name_their_cause(data, message):
    with pytest.raises(UserError, match=message):
        read_table(data)


def test_size_is_limited_after_unpacking(monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    with pytest.raises(UserError, match="more than 1 MB"):
        read_table(gzip.compress(b"a" * 2**21))


def test_a_stray_far_cell_is_refused_before_it_fills_memory():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(file)
    with pytest.raises(UserError, match="stray cells"):
        read_table(file.getvalue())


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4,5", "1,234", "NA"], [4.5, 1.234, None]),
        (["4.5", "1,234", ""], [4.5, 1234, None]),
        (["1.234,5", "1 000", "−3"], [1234.5, 1000, -3]),
        (["1e-3", "７", "n/a"], [0.001, 7, None]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    assert read_table("\n".join(["id;x", *(f"a;{cell}" for cell in cells)]).encode()).numbers("x") == numbers


def test_unclear_and_wrong_numbers_name_their_row():
    with pytest.raises(UserError, match='Row 3: "1,234"'):
        read_table(b"id\tx\na\t900\nb\t1,234\n").numbers("x")
    with pytest.raises(UserError, match='Row 2: "about 3"'):
        read_table(b"id,x\na,about 3\n").numbers("x")


def test_typed_frame_converts_numbers_and_marks_missing_cells():
    frame = read_table(b"who;y;id\nNone;4,5;12345678901234567\nNA;NA;12345678901234568\n").typed_frame()
    assert frame.y[2] == 4.5 and math.isnan(frame.y[3])
    assert frame.who.isna().tolist() == [False, True]
    assert frame.id.nunique() == 2


def test_a_refusal_shows_words_that_tell_the_encodings_apart():
    with pytest.raises(
        EncodingError, match=r"Line 2 .* As windows-1252, the file has “Café · øeka”"
    ) as refusal:
        read_table("id;text\r1;Café\r2;Olé\r3;řeka\r".encode("cp1250"))
    assert refusal.value.readings["windows-1250"] == "Café · řeka"
    assert "windows-1254" not in refusal.value.readings  # It reads like windows-1252.


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_never_passes_for_another_encoding(encoding):
    with pytest.raises(UserError, match="encoding"):
        read_table("id,text\n1,кошка\n".encode(encoding))


def test_one_line_in_another_encoding_is_not_taken_for_the_whole_file():
    with pytest.raises(EncodingError, match=r"Line 3 .* type that line again"):
        read_table("text\nÉlan\n".encode() + b"Caf\xe9\n")
