import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.xml.constants import SHARED_STRINGS

from mtkit.base.errors import InputError
from mtkit.formats.table import read_table, sheets, write_table

COLUMNS = {"team": ["team name"], "note": [], "email": []}
ROWS = [["heron", 'said "yes", twice'], ["বক", "a; b"]]


def read(data, name="t.csv"):
    data = data.encode() if isinstance(data, str) else data
    return [[row["team"], row["note"]] for row in read_table(name, data, COLUMNS, ["email"])]


def saved(rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("top", [[], [["Teams, 2030"], ["", ""], []]])
def test_every_way_of_saving_gives_the_same_rows(separator, ending, quoting, top):
    rows = [*top, [" Team Name ", "NOTE", ""], ROWS[0], [], ["", ""], ROWS[1]]
    text = "\ufeff" + saved(rows, delimiter=separator, lineterminator=ending, quoting=quoting)
    assert read(text, "t.csv") == read(text, "t.tsv") == ROWS


def test_files_that_were_joined():
    assert read("\ufeffteam,note\na,b\n\ufeffteam,note\nc,d,\n") == [["a", "b"], ["c", "d"]]


def test_excels_separator_hint():
    assert read("sep=;\r\nteam;note\r\na,b;c\r\n") == [["a,b", "c"]]


@pytest.mark.parametrize(
    "rows",
    [
        [["a", '"Go," he said.'], ["b", '"Stay"']],
        [["a", '"Opens here'], ["b", 'and closes here"']],
        [["a", '"Hello."'], ["b", "Bye"]],
    ],
)
def test_quotes_in_plain_tsv_are_text(rows):
    assert read("team\tnote\n" + "".join("\t".join(row) + "\n" for row in rows), "t.tsv") == rows


def test_lines_count_from_the_top_of_the_file():
    data = b'Title\n\nteam,note\na,"two\nlines"\nb,c\n'
    records = read_table("t.csv", data, COLUMNS, ["email"])
    assert [record.line for record in records] == [4, 6]
    assert "email" not in records[0] and records[0]["email"] == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nc,d\n", "names the columns team, note"),
        ("team,note\na,b\nc,yes, twice\n", "line 3: 3 cells"),
        ("team,note\nc,yes, twice\nd,no, never\n", "line 2: 3 cells"),
        ('team,note\na,b\nc,"open\nd,e\n', "line 3"),
        ("team,note,\na,b,\nc,yes, twice,\nd,e,\n", "line 3: 4 cells"),
        ("team,note,Note\na,b,c\n", "two columns are called"),
    ],
)
def test_what_is_ambiguous_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_workbook_with_a_cover_sheet_and_numbers():
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    for row in (["Teams"], [], [None, "Team", "Note"], [None, 7.0, 2.5], [None, "b", None]):
        sheet.append(row)
    workbook.save(buffer := io.BytesIO())
    assert read(buffer.getvalue(), "t.xlsx") == [["7", "2.5"], ["b", ""]]


def test_a_written_workbook_holds_no_formula(tmp_path):
    write_table(tmp_path / "t.xlsx", [["team", "note"], ["=1+1", "#N/A"]])
    assert [cell.data_type for cell in load_workbook(tmp_path / "t.xlsx").active[2]] == ["s", "s"]
    assert read((tmp_path / "t.xlsx").read_bytes(), "t.xlsx") == [["=1+1", "#N/A"]]


def test_a_small_workbook_cannot_stand_for_a_huge_table(zipped):
    workbook = Workbook()
    for line in range(1, 4):
        workbook.active.cell(line, 1000, "far")
    workbook.save(buffer := io.BytesIO())
    with pytest.raises(InputError, match="line 3: more than the limit of 2,500 cells"):
        sheets("t.xlsx", buffer.getvalue(), max_rows=250)

    archive = zipfile.ZipFile(buffer)
    parts = {name: archive.read(name) for name in archive.namelist()}
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    rows = '<row><c t="s"><v>0</v></c></row>' * 100
    parts["xl/worksheets/sheet1.xml"] = f'<worksheet xmlns="{main}">{rows}</worksheet>'
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{main}"><si><t>{"a" * 10_000}</t></si></sst>'
    kind = f'PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"'
    types = parts["[Content_Types].xml"].decode()
    parts["[Content_Types].xml"] = types.replace("</Types>", f"<Override {kind}/></Types>")
    with pytest.raises(InputError, match=r"line 11: .* 100,000 characters"):
        sheets("t.xlsx", zipped(parts), limit=100_000)


def test_the_row_limit():
    with pytest.raises(InputError, match="limit of 3 lines"):
        list(sheets("t.csv", b"a,b\n" * 4, max_rows=3)[0].rows())


CELL = st.text("ab \"',;|\t\nক", max_size=6).map(str.strip)
# In TSV, a cell with both cannot be told from two rows.
CELL = CELL.filter(lambda cell: "\t" not in cell or "\n" not in cell)


@given(st.lists(st.tuples(CELL.filter(bool), CELL), max_size=4), st.sampled_from(",;\t"))
def test_what_a_csv_writer_saves_is_read_back(rows, separator):
    assert read(saved([["team", "note"], *rows], delimiter=separator)) == list(map(list, rows))
