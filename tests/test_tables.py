import csv
import io
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mtkit.formats.display.table import Column, Table, escape_latex

COLUMNS = [Column("Team"), Column("BLEU", numeric=True)]
awkward = st.text("=+-@|*_`[]()<>&#!\\$~:.\"',aক1", min_size=1, max_size=12)


@given(awkward)
def test_a_name_stays_text_in_markdown(name):
    tokens = MarkdownIt("js-default").parse(Table(COLUMNS, [[name, 1.0]]).render("markdown"))
    cell, score = [token.children for token in tokens if token.type == "inline"][2:]
    assert [(token.type, token.content) for token in cell] == [("text", name)]
    assert score[0].content == "1.00"


@given(awkward)
def test_a_name_is_never_a_formula_and_a_number_stays_one(name):
    _, (cell, score) = csv.reader(io.StringIO(Table(COLUMNS, [[name, -1 / 3]]).render("csv")))
    assert cell[0] not in "=+-@"
    assert cell in (name, f"'{name}")
    assert float(score) == -1 / 3


def test_a_negative_interval_is_left_as_it_is():
    table = Table(COLUMNS, [["-1 to 2", "-0.31 to -0.05"], ["a", "-1+cmd"]])
    assert table.render("csv").splitlines()[1:] == ["'-1 to 2,-0.31 to -0.05", "a,'-1+cmd"]


def test_latex_specials_and_ligatures():
    assert escape_latex(r"\x{a}_50% & [b]--c") == r"\textbackslash{}x\{a\}\_50\% \& {[}b{]}-{}-c"


def test_the_terminal_gets_aligned_columns_and_no_control_codes():
    table = Table(COLUMNS, [["a\x1b[2Jb\nc", 12.345], ["d", None]])
    assert table.render("table") == "Team       BLEU\n--------  -----\na [2Jb c  12.35\nd\n"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_sets_names_in_any_script_from_the_table_alone(tmp_path):
    names = ["தமிழ் அணி", "കേരള_NLP", "اردو ٹیم", "Ελλάδα & co", "\u200d"]
    table = Table(COLUMNS, [[name, 1.0] for name in names], ["বক"], "বক")
    opening = r"\pdfcompresslevel=0\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{opening}\n{table.render('latex')}\\end{{document}}", "utf-8")
    subprocess.run(["pdflatex", "-interaction=batchmode", "a.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "a.pdf").read_bytes().count(b"f Q") == 4
    latin = Table(COLUMNS, [["Café ↑", 1.0]])
    assert latin.render("latex") == latin.tabular()
