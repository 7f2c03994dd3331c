import datetime
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from niceai.errors import UserError
from niceai.formats import sheets
from niceai.formats.numerals import parse_number
from niceai.formats.questions import ImportAnswers
from niceai.formats.sheets import read_grid
from niceai.formats.spreadsheet import to_csv, to_xlsx
from niceai.formats.tables import read_table, read_tables
from tests.pictures import zipped

SAVED = {
    "plain": "id,size,note\n007,2.5,용종\n008,10,b\n",
    "byte-order mark": "\ufeffid,size,note\r\n007,2.5,용종\r\n008,10,b",
    "semicolons": "id;size;note\n007;2,5;용종\n008;10;b\n",
    "tabs": "id\tsize\tnote\r007\t2,5\t용종\r008\t10\tb\r",
    "stated delimiter": "sep=;\nid;size;note\n007;2,5;용종\n008;10;b\n",
    "titles": "Polyps, 2024, ward 3\n\nid;size;note\n007;2,5;용종\n008;10;b\n",
    "padded title": "Polyps,,\n,,\nid,size,note\n007,2.5,용종\n,,\n\n008,10,b\n",
    "empty columns": ",id,,size,note,\n,007,,2.5,용종,\n,008,,10,b,\n",
    "spaces and quotes": 'id , size, note\n="007", "2,5", 용종 \n"008",10,b\n',
    "header again": "id,size,note\n007,2.5,용종\nid,size,note\n008,10,b\n",
}


def workbook(*grids):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in grids:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def content_of(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way):
    table = read_table(SAVED[way].encode())
    assert table.columns == ("id", "size", "note")
    rows = [(row.cells[0], table.number(row.cells[1]), row.cells[2]) for row in table.rows]
    assert rows == [("007", 2.5, "용종"), ("008", 10, "b")]


def test_rows_keep_the_numbers_that_a_spreadsheet_shows():
    table = read_table(b'Title\n\na,b\n1,"two\nlines"\n\n3,4\n')
    assert [row.number for row in table.rows] == [4, 6]


def test_a_workbook_reads_as_it_looks():
    day = datetime.date(2024, 3, 1)
    rows = [["Title"], [], ["id", "patient", "day", "n"], [7, "p1", day, 3.0], [8, None, None, 0.5]]
    book = workbook([["Read me", "first"]], rows)
    sheet = book.worksheets[1]
    sheet["A4"].number_format = "000"
    sheet.merge_cells("B4:B5")
    table = read_table(content_of(book), known={"id", "patient"}.__contains__)
    assert [row.cells for row in table.rows] == [
        ("007", "p1", "2024-03-01", "3"),
        ("8", "p1", "", "0.5"),
    ]
    assert table.sheet == sheet.title
    with pytest.raises(UserError, match="no sheet Cases"):
        read_table(content_of(book), sheet="Cases")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text("=+-@'\",;\t\n a0용", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_exported_text_comes_back_unchanged(comments):
    frame = pd.DataFrame({"case": "x", "comment": comments})
    for write in (to_csv, to_xlsx):
        assert [row[1] for row in read_grid(write(frame))[1:]] == comments


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("2,5", None, 2.5),
        ("0,125", None, 0.125),
        ("1.234", None, 1.234),
        ("1,234", ",", 1.234),
        ("1,234", ".", 1234),
        ("1.234,5", None, 1234.5),
        ("1 234", None, 1234),
        ("−3", None, -3),
        ("1e-3", None, 0.001),
        ("N/A", None, None),
    ],
)
def test_numbers(cell, mark, value):
    assert parse_number(cell, mark) == value


@pytest.mark.parametrize("cell", ["1,234", "five", "inf", "1e999", "1_000", "3-4", "<5"])
def test_what_is_not_clearly_a_number_is_refused(cell):
    with pytest.raises(ValueError, match=r"could be 1234 or 1\.234|not a number"):
        parse_number(cell)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes(range(256)), "neither text nor a workbook"),
        (b"\xd0\xcf\x11\xe0 and so on", "damaged"),
        pytest.param(b"a,b\n1," + b"x" * 200_000, "row 2: a cell is over the limit", id="long"),
        pytest.param(b'a\n"' + (b"x" * 50_000 + b"\n") * 4, "row 2: a quotation", id="open"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\n,,\n", "is empty"),
        (b'a,b\n1,2\n3,"4\n5,6\n', "row 3: a quotation mark"),
        (b"a\n" * 30, "limit of 20 rows"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, message, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 20)
    with pytest.raises(UserError, match=f"^t.csv.*{message}"):
        read_table(content, "t.csv")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("côlon droit", "cp1252"),
        ("Größe: Müller", "cp1252"),
        ("аденома: восходящая кишка", "cp1251"),
        ("상행결장", "cp949"),
        ("příčný tračník", "cp1250"),
        ("kalın bağırsak", "cp1254"),
        ("乙狀結腸", "cp950"),
        ("上行結腸の過形成性ポリープ", "cp932"),
        ("용종", "utf-16"),
        ("lésion très pâle à revoir", "cp1252"),
        ("≥5 mm ±1 ✓", "utf-8"),
    ],
)
def test_plain_csv_and_unicode_text_as_excel_saves_them(words, encoding):
    table = read_table(f"image;histology;note\r\na.jpg;adenoma;{words}\r\n".encode(encoding))
    assert table.rows[0].cells == ("a.jpg", "adenoma", words)
    shown = "".join(table.notes)
    assert all(letter in shown for letter in words if letter > "~") == ("utf" not in encoding)


def test_a_wrong_guess_at_the_alphabet_can_be_put_right():
    content, answers = "id,note\n1,Yılmaz".encode("cp1254"), ImportAnswers()
    read_tables(content, answers=answers)
    assert "cp1254" in answers.asked["encoding"].choices
    (table,) = read_tables(content, "t.csv", answers=ImportAnswers({"encoding": "cp1254"}))
    assert table.rows[0].cells == ("1", "Yılmaz")
    assert table.notes == ("t.csv was read as Turkish text, which gives the letters ı.",)


def ods(rows):
    spaces = "urn:oasis:names:tc:opendocument:xmlns"
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    lines = ("".join(c if str(c).startswith("<") else cell.format(c) for c in row) for row in rows)
    body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    names = " ".join(f'xmlns:{n}="{spaces}:{n}:1.0"' for n in ("office", "table", "text"))
    content = (
        f"<office:document-content {names}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = b"application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content.encode(), "META-INF/manifest.xml": b""})


def test_libreoffices_own_format():
    assert read_grid(ods([["id", "note"], ["007", "côlon"]])) == [["id", "note"], ["007", "côlon"]]


def test_zeros_that_a_format_shows_are_kept_there_too():
    cell = (
        '<table:table-cell table:number-columns-repeated="2" office:value-type="float" '
        'office:value="71"><text:p>0071</text:p></table:table-cell>'
    )
    assert read_grid(ods([["a", "b", "c"], ["x", cell]]))[1] == ["x", "0071", "0071"]


def test_a_cell_merged_downwards_fills_its_rows_there_too():
    gap, covered = (
        '<table:table-cell table:number-columns-repeated="2"/>',
        "<table:covered-table-cell/>",
    )
    merged = (
        '<table:table-cell table:number-rows-spanned="2" office:value-type="string">'
        "<text:p>L1</text:p></table:table-cell>"
    )
    rows = [["id", "a", "b", "lesion"], ["1", gap, merged], ["2", gap, covered], ["3"]]
    assert [row[3] for row in read_grid(ods(rows))] == ["lesion", "L1", "L1", ""]


def test_a_formatted_empty_cell_is_no_row_and_a_stray_value_is_over_the_limit():
    book = workbook([["id", "n"], ["a", "#REF!"]])
    book.worksheets[0]["CU1048576"].number_format = "000"
    assert read_grid(content_of(book)) == [["id", "n"], ["a", "#REF!"]]
    for corner in ("B1048576", "XFD1048576"):
        book.worksheets[0][corner] = "x"
        with pytest.raises(UserError, match="over the limit"):
            read_grid(content_of(book))


def test_a_far_stray_value_is_refused_before_the_sheet_is_loaded(monkeypatch):
    book = workbook([["id", "n"], ["a", "b"]])
    book.worksheets[0]["CU1000000"] = "x"
    monkeypatch.delattr(sheets.calamine, "load_workbook")
    with pytest.raises(UserError, match="over the limit"):
        read_grid(content_of(book))
