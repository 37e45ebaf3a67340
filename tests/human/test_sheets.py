import csv
import json
import zipfile

import pytest
from openpyxl import load_workbook

from mtkit.base.errors import InputError
from mtkit.human.scores import close_round
from mtkit.human.sheets import export_sheets, import_sheets

BANGLA_DIGITS = str.maketrans("0123456789", "০১২৩৪৫৬৭৮৯")


@pytest.fixture
def round(study):
    return study.start("a", "b", segments=10)


def answers(study, round, rater="a"):
    return [item.answer for item in study.items(round, rater)]


def filled(study, round, rater="a"):
    items = study.items(round, rater)
    rows = [[i.code, i.source, i.translation, str(study.quality(i))] for i in items]
    return [["Item", "Source", "Translation", "Score"], *rows]


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return [path]


def test_a_round_goes_out_and_comes_back_by_command(study, cli, tmp_path):
    options = ["--segments", 12, "--scale", "adequacy-fluency", "--simulated"]
    assert "no token" in cli("human", "start", study.folder, "--rater", "a/b", *options).stdout
    path = cli("human", "export", study.folder, "-o", tmp_path / "out").stdout.strip()
    workbook = load_workbook(path)
    for _, source, translation, adequacy, fluency in workbook.active.iter_rows(min_row=5):
        reference = study.references[study.sources.index(source.value)].split()
        right = len(set(reference) & set(translation.value.split()))
        adequacy.value, fluency.value = 1 + 5 * right // len(reference), 3
    workbook.save(path)
    assert "48 new, 0 changed, 0 still" in cli("human", "import", study.folder, path).stdout
    assert "passed" in cli("human", "close", study.folder).stdout
    systems = json.loads(cli("results", study.folder, "--format", "json").stdout)["systems"]
    human = [system["scores"]["human"]["score"] for system in systems]
    assert human == sorted(human, reverse=True)


def test_sheets_hold_text_as_text_and_nothing_secret(study, tmp_path):
    hostile = ["=1+1", "+SUM(A1)", "@x", "-2", "007", "", "a\x07b\uffff", '"q", <b>&']
    study.enter("ibis", hostile + study.output(0.2, 3)[len(hostile) :])
    round = study.start("a", segments=60)
    (workbook,) = export_sheets(study.task, round, tmp_path)
    (table,) = export_sheets(study.task, round, tmp_path, "csv")
    cells = [row[2] for row in load_workbook(workbook).active.iter_rows(min_row=4)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {*hostile[:5], hostile[-1], "(empty)", "a b"} <= {cell.value for cell in cells}
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell[:1] in tuple("=+-@")]
    with zipfile.ZipFile(workbook) as archive:
        unpacked = "".join(archive.read(name).decode() for name in archive.namelist())
    values = " ".join(cell.value for cell in cells)
    for content in unpacked + values, table.read_text("utf-8"):
        assert not [text for text in [*study.runs, "ibis", *study.references] if text in content]
    assert [each.new for each in import_sheets(study.task, [workbook, table])] == [0, 0]
    with pytest.raises(InputError, match="may hold answers"):
        export_sheets(study.task, round, tmp_path)


@pytest.mark.parametrize(
    "change, options",
    [
        (lambda rows: rows, {"encoding": "utf-8-sig", "delimiter": ";"}),
        (lambda rows: rows, {"encoding": "ascii"}),
        (lambda rows: [["My ratings"], [], rows[0], *sorted(rows[1:]), []], {"delimiter": "\t"}),
        (lambda rows: [[row[3], row[0].upper()] for row in rows], {}),
        (lambda rows: [[*row[:3], row[3].translate(BANGLA_DIGITS)] for row in rows], {}),
        (lambda rows: [rows[0]] + [[*row[:3], f" {row[3]},00"] for row in rows[1:]], {}),
        (lambda rows: [rows[0]] + [[*row[:3], f"{int(row[3]):.2E}"] for row in rows[1:]], {}),
        (lambda rows: [[*rows[0], "Remarks"], *rows[1:], ["Mean", "", "", "51.3", "done"]], {}),
    ],
)
def test_a_sheet_comes_back_however_it_was_saved(study, round, tmp_path, change, options):
    rows = filled(study, round)
    import_sheets(study.task, save(tmp_path / "a.csv", change(rows), **options))
    assert answers(study, round) == [(int(row[3]),) for row in rows[1:]]


@pytest.mark.parametrize(
    "column, value, message",
    [
        (3, "101", "line 6: Score is '101'"),
        (3, "0.85", "line 6: Score is '0.85'"),
        (3, "good", "line 6: Score is 'good'"),
        (0, "bcdfg", "line 6: 'bcdfg' is not an item"),
        (0, "", "line 6: '' is not an item"),
        (2, None, "line 6: this translation belongs to another item"),
    ],
)
def test_one_mistake_stores_nothing(study, round, tmp_path, column, value, message):
    rows = filled(study, round)
    rows[5][column] = rows[6][column] if value is None else value
    files = save(tmp_path / "b.csv", filled(study, round, "b")) + save(tmp_path / "a.csv", rows)
    with pytest.raises(InputError, match=message):
        import_sheets(study.task, files)
    assert not any(answers(study, round) + answers(study, round, "b"))


def test_a_mistyped_code_is_noticed_without_the_text_columns(study, round, tmp_path):
    rows = [[row[0], row[3]] for row in filled(study, round)]
    rows[5][0] = rows[5][0][1:]
    with pytest.raises(InputError, match="line 6"):
        import_sheets(study.task, save(tmp_path / "a.csv", rows))


def test_a_sheet_adds_to_earlier_answers_and_overrules_them_only_if_told(study, round, tmp_path):
    study.answer(round, "a", limit=3)
    rows = filled(study, round)
    rows[1][3] = rows[-1][3] = ""
    files = save(tmp_path / "a.csv", rows)
    (first,), (again,) = (import_sheets(study.task, files) for _ in range(2))
    assert (first.new, first.remaining, again.new, again.remaining) == (36, 1, 0, 1)
    rows[2][3] = "100"
    newer = save(tmp_path / "newer.csv", rows)
    with pytest.raises(InputError, match=r"line 3: a answered .* `replace=True`"):
        import_sheets(study.task, newer)
    with pytest.raises(InputError, match="another answer"):
        import_sheets(study.task, files + newer, replace=True)
    assert import_sheets(study.task, newer, replace=True)[0].changed == 1
    assert answers(study, round)[0] and answers(study, round)[1] == (100,)
    close_round(study.task, round)
    with pytest.raises(InputError, match="reopen"):
        import_sheets(study.task, files, replace=True)
