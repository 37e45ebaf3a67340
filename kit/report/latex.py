"""A report as LaTeX that pdfLaTeX compiles, with each table and figure in a file of its own."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

import regex

from ..formats.display.outlines import Outlines
from ..formats.display.table import Cell, Table, escape_latex, plain
from .document import Document, Exhibit

_PAGE_LINES = 34
_CELL_CHARACTERS = 44
_CROWDED_CELL_CHARACTERS = 24
_CROWDED_COLUMNS = 10

_MACROS = r"""% What the tables and figures need. In a paper, \input this file in the preamble.
\usepackage[T1]{fontenc}
\usepackage{booktabs}
\usepackage{graphicx}
% Where these files are, as seen from the paper: \newcommand{\mtkitfolder}{report/}
\providecommand{\mtkitfolder}{}
% A table, made smaller only if it is wider than the text.
\newsavebox{\mtkitbox}
\newcommand{\mtkitfit}[1]{\sbox{\mtkitbox}{\small\setlength{\tabcolsep}{4pt}#1}%
  \ifdim\wd\mtkitbox>\linewidth\resizebox{\linewidth}{!}{\usebox{\mtkitbox}}\else\usebox{\mtkitbox}\fi}
\newcommand{\mtkitnotes}[1]{\par\smallskip{\scriptsize\raggedright#1\par}}
"""
_OPENING = r"""\documentclass[10pt,a4paper]{article}
\usepackage[margin=2.5cm]{geometry}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\input{preamble}
\setlength{\belowcaptionskip}{5pt}
\usepackage{float}
\floatplacement{table}{H}
\floatplacement{figure}{H}
\sloppy
"""


def latex_files(document: Document) -> dict[str, str]:
    """All but the figures' PDFs."""
    files = {}
    body = [
        rf"\title{{{escape_latex(document.title)}}}\author{{}}\date{{}}",
        r"\begin{document}",
        r"\maketitle",
        rf"\noindent {escape_latex(document.summary)}",
    ]
    for section in document.sections:
        body += ["", rf"\section{{{escape_latex(section.title)}}}", escape_latex(section.text)]
        for exhibit in section.exhibits:
            if not isinstance(exhibit.content, Table):
                files[name := f"figures/{exhibit.name}.tex"] = _figure(exhibit)
            elif exhibit.shown:
                files[name := f"tables/{exhibit.name}.tex"] = "".join(
                    _tables(exhibit, exhibit.content)
                )
            else:
                continue
            body.append(rf"\input{{{name}}}")
    files["report.tex"] = _OPENING + "\n".join([*body, r"\end{document}", ""])
    outlines = Outlines()
    files = {name: outlines.drawn(latex) for name, latex in files.items()}
    return files | {"preamble.tex": _MACROS + outlines.definitions()}


def _figure(picture: Exhibit) -> str:
    return (
        "\\begin{figure}\n\\centering\n"
        f"\\includegraphics[width=\\linewidth]{{\\mtkitfolder figures/{picture.name}.pdf}}\n"
        f"\\caption{{{escape_latex(picture.caption)}}}\n\\label{{fig:{picture.name}}}\n"
        "\\end{figure}\n"
    )


def _tables(listing: Exhibit, table: Table) -> Iterator[str]:
    """A float for each page of the table. Not a longtable, which two columns cannot hold."""
    table = _wrapped(table)
    # A signature is one long word, which may break after any bar.
    notes = "\\par\n".join(map(escape_latex, table.notes))
    notes = notes.replace(r"\textbar{}", r"\textbar\allowbreak{}")
    for first in range(0, max(1, len(table.rows)), _PAGE_LINES):
        rows = table.rows[first : first + _PAGE_LINES]
        lines = Table(table.columns, rows).tabular().splitlines()
        top = lines.index(r"\midrule") + 1
        for start in reversed(table.cluster_starts()):
            if first < start < first + len(rows):
                lines.insert(top + start - first, r"\midrule")
        last = first + _PAGE_LINES >= len(table.rows)
        yield "\n".join(
            [
                "\\begin{table}\n\\centering",
                rf"\caption{{{escape_latex(listing.caption)}{' (Continued.)' if first else ''}}}",
                *([] if first else [rf"\label{{tab:{listing.name}}}"]),
                r"\mtkitfit{%",
                "\n".join(lines) + "}",
                *([rf"\mtkitnotes{{{notes}}}"] if notes and last else []),
                "\\end{table}\n",
            ]
        )


def _wrapped(table: Table) -> Table:
    """Long text goes on in the rows below, so that one long name does not shrink a whole table."""
    width = _CROWDED_CELL_CHARACTERS if len(table.columns) > _CROWDED_COLUMNS else _CELL_CHARACTERS
    rows: list[list[Cell]] = []
    for row in table.rows:
        cells: list[list[Cell]] = [
            [*_lines(cell, width)] if isinstance(cell, str) else [cell] for cell in row
        ]
        for line in range(max(1, *map(len, cells))):
            rows.append([cell[line] if line < len(cell) else None for cell in cells])
    return replace(table, rows=rows)


def _lines(text: str, width: int) -> list[str]:
    """Only a very long word is cut, and never inside a letter with its marks."""
    spaced = regex.sub(rf"(?:(?=\S)\X){{{_CELL_CHARACTERS}}}(?=\S)", r"\g<0> ", plain(text))
    return textwrap.wrap(spaced, width, break_long_words=False)
