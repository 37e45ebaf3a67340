import csv
import shutil
import subprocess
from dataclasses import replace

import pytest

from mtkit.base.errors import InputError
from mtkit.base.fonts import drawable, undrawable
from mtkit.corpora.tracks import add_track
from mtkit.formats.display.table import Column, Table
from mtkit.human.simulation import simulate_round
from mtkit.ranking.standings import standings
from mtkit.render.matrix import Matrix
from mtkit.report.document import Document, Exhibit, Section
from mtkit.report.folder import write_folder
from mtkit.report.latex import latex_files
from mtkit.report.paper import report

# Matplotlib only warns when it draws an empty box.
pytestmark = pytest.mark.filterwarnings("error:Glyph")


def compiled(folder, name="report"):
    """The text of the PDF that pdfLaTeX makes, with nothing running off a page."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex or pdftotext is not installed")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", f"{name}.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / f"{name}.log").read_text(encoding="latin-1")
    assert not [
        sign for sign in ("Overfull", "Missing character", "Float too large") if sign in log
    ]
    command = ["pdftotext", "-layout", f"{name}.pdf", "-"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout


def table(written, name):
    with (written.html.parent / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def rated(original, tmp_path_factory):
    folder = shutil.copytree(original.folder, tmp_path_factory.mktemp("rated") / "river")
    contest = replace(original, folder=folder)
    contest.edit_rules('# ranking_metric = "bleu"', 'ranking_metric = "ter"')
    simulate_round(contest.task, contest.task.track("ta-en"))
    return contest


@pytest.fixture(scope="module")
def written(rated):
    return report(rated.folder)


def test_the_tables_hold_the_leaderboards_numbers(rated, written, teams):
    assert written.html.is_relative_to(rated.task.private)
    ranked = standings(rated.task, rated.task.track("bn-en")).ranked
    rows = table(written, "bn-en-ranking")
    assert [row["Team"].lstrip("'") for row in rows] == teams
    assert [(float(row["TER ↓"]), int(row["Cluster"])) for row in rows] == [
        (entry.scores["ter"], entry.cluster) for entry in ranked
    ]
    assert len(table(written, "bn-en-scores")) == len(teams) + 1
    total = table(written, "participation")[-1]
    assert [total[key] for key in ("Teams", "Test runs", "Contrastive", "Baselines")] == [*"5921"]
    (references,) = rated.task.track("bn-en").references("test")
    assert table(written, "data")[2]["Target words"] == str(len(" ".join(references).split()))


def test_a_lower_error_rate_is_a_win(rated):
    matrix = Matrix.of(standings(rated.task, rated.task.track("bn-en")))
    assert matrix.differences[0, -1] < 0
    assert (matrix.verdicts[0, -1], matrix.verdicts[-1, 0], matrix.verdicts[0, 0]) == (1, -1, 0)


def test_the_page_stands_alone(written, visit, teams, tmp_path):
    page = visit(shutil.copy(written.html, tmp_path / "alone.html"))
    text = page.inner_text("body")
    assert all(team in text for team in teams) and "not published yet" in text
    figures = list(written.html.parent.glob("figures/*.pdf"))
    assert page.locator(".chart, .matrix").count() == len(figures) == 10
    assert not any(b"/Type3" in path.read_bytes() for path in figures)
    captions = page.locator("figcaption", has_text="human score").all_inner_texts()
    assert len(captions) > 4 and all("simulated" in caption for caption in captions)


def test_the_latex_compiles_with_awkward_names(written):
    text = compiled(written.latex.parent)
    for shown in ("R&D_50% #1 $x^2$ {a}~\\input{x}", "<script>", "nrefs:1|recipe"):
        assert shown in text
    assert written.undrawable[-1] == "\U0010fffd" and drawable("\U0010fffd")[0] == "[U+10FFFD]"


def test_a_two_column_paper_can_take_single_exhibits(written):
    paper = r"""\documentclass[twocolumn]{article}
        \newcommand{\mtkitfolder}{report/}\input{report/preamble}
        \begin{document}\input{report/tables/bn-en-ranking}
        \input{report/figures/bn-en-intervals}\end{document}"""
    folder = written.latex.parent.parent
    (folder / "paper.tex").write_text(paper, encoding="utf-8")
    assert "Table 1" in compiled(folder, "paper")


def test_every_latin_letter_and_a_table_of_several_pages_compile(tmp_path):
    letters = [chr(code) for code in (*range(0x21, 0x180), *range(0x2010, 0x2027), 0x20AC)]
    rows = [[" ".join(letters[start : start + 4]), start] for start in range(0, len(letters), 4)]
    listing = Exhibit("long", "Long.", Table([Column("Team"), Column("Cluster", True)], rows))
    write_folder(
        tmp_path, "report", latex_files(Document("নদী", "", [Section("a", "নদী", "", [listing])]))
    )
    text = compiled(tmp_path)
    assert text.count("(Continued.)") == 2 and str(rows[-1][1]) in text


@pytest.mark.parametrize("name", ["বাংলা অনুবাদ", "தமிழ்", "ٹیم لاہور ے", "മലയാളം", "తెలుగు"])
def test_a_name_is_drawn_in_one_font_that_has_all_its_letters(name):
    from matplotlib.font_manager import findfont, get_font

    if undrawable(name):
        pytest.skip("Noto fonts are not installed")
    shown, font = drawable(name)
    assert shown == name
    assert set(map(ord, name)) <= get_font(findfont(font["family"][0])).get_charmap().keys()


def test_a_task_without_runs_has_a_report(original, tmp_path):
    add_track(tmp_path / "new", "bn-en", test=str(original.folder.parent / "bn-en-test"))
    assert "No run was ranked" in compiled(report(tmp_path / "new").latex.parent)


def test_a_report_is_not_written_among_the_public_files(contest):
    with pytest.raises(InputError, match="public files"):
        report(contest.folder, contest.folder / "public" / "findings")


def test_writing_again_spares_the_users_files_and_edits(tmp_path):
    write_folder(tmp_path, "report", {"kept.tex": "1", "old/gone.tex": "1"})
    (tmp_path / "CNAME").write_text("mine")
    write_folder(tmp_path, "report", {"kept.tex": "2"})
    assert not (tmp_path / "old/gone.tex").exists()
    (tmp_path / "kept.tex").write_text("edited")
    for files, message in (({"new": "3", "kept.tex": "3"}, "was edited"), ({}, "was edited")):
        with pytest.raises(InputError, match=message):
            write_folder(tmp_path, "report", files)
    assert not (tmp_path / "new").exists()
    write_folder(tmp_path, "report", {"kept.tex": "3"}, overwrite=True)
    with pytest.raises(InputError, match="holds a report"):
        write_folder(tmp_path, "site", {"index.html": ""}, overwrite=True)
    with pytest.raises(InputError, match="not written by mtkit"):
        write_folder(tmp_path, "report", {"CNAME": "ours"})
    assert [(tmp_path / name).read_text() for name in ("kept.tex", "CNAME")] == ["3", "mine"]
