"""A report as LaTeX that pdfLaTeX compiles, with each table and figure in a file of its own."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

import regex

from ..formats.display.fonts import text_picture
from ..formats.display.outlines import FOREIGN_PHRASE
from ..formats.display.table import Cell, Table, escape_latex, plain
from .document import Document, Listing, Picture
from .pages import cluster_starts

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
% pdfLaTeX cannot set scripts such as Bangla, Tamil or Urdu, so such words come ready-set.
% The arguments are the file, its height and its depth below the baseline.
\DeclareRobustCommand{\mtkittext}[3]{%
  \raisebox{-#3}[.8em][.3em]{\includegraphics[height=#2]{\mtkitfolder text/#1}}}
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


def latex_files(document: Document) -> dict[str, str | bytes]:
    setter = _Setter()
    body = [
        rf"\title{{{setter.text(document.title)}}}\author{{}}\date{{}}",
        r"\begin{document}",
        r"\maketitle",
        rf"\noindent {setter.text(document.summary)}",
    ]
    for section in document.sections:
        body += ["", rf"\section{{{setter.text(section.title)}}}", setter.text(section.text)]
        for exhibit in section.exhibits:
            if isinstance(exhibit, Picture):
                setter.files[f"figures/{exhibit.name}.pdf"] = exhibit.pdf
                setter.files[f"figures/{exhibit.name}.tex"] = setter.figure(exhibit)
                body.append(rf"\input{{figures/{exhibit.name}.tex}}")
            elif exhibit.shown:
                setter.files[f"tables/{exhibit.name}.tex"] = "".join(setter.tables(exhibit))
                body.append(rf"\input{{tables/{exhibit.name}.tex}}")
    main = _OPENING + "\n".join([*body, r"\end{document}", ""])
    return {"report.tex": main, "preamble.tex": _MACROS, **setter.files}


class _Setter:
    """Turns exhibits into LaTeX, and gathers the files that they need."""

    def __init__(self) -> None:
        self.files: dict[str, str | bytes] = {}
        self._pictures: dict[str, str] = {}

    def text(self, text: str) -> str:
        return self._with_pictures(escape_latex(text))

    def figure(self, picture: Picture) -> str:
        return (
            "\\begin{figure}\n\\centering\n"
            f"\\includegraphics[width=\\linewidth]{{\\mtkitfolder figures/{picture.name}.pdf}}\n"
            f"\\caption{{{self.text(picture.caption)}}}\n\\label{{fig:{picture.name}}}\n"
            "\\end{figure}\n"
        )

    def tables(self, listing: Listing) -> Iterator[str]:
        """A float for each page of the table. Not a longtable, which two columns cannot hold."""
        table = _wrapped(listing.table)
        starts = cluster_starts(table)
        for first in range(0, max(1, len(table.rows)), _PAGE_LINES):
            rows = table.rows[first : first + _PAGE_LINES]
            lines = Table(table.columns, rows).tabular().splitlines()
            top = lines.index(r"\midrule") + 1
            for start in reversed(starts):
                if first < start < first + len(rows):
                    lines.insert(top + start - first, r"\midrule")
            caption = self.text(listing.caption + (" (Continued.)" if first else ""))
            last = first + _PAGE_LINES >= len(table.rows)
            # A signature is one long word, which may break after any bar.
            notes = [
                self.text(note).replace(r"\textbar{}", r"\textbar\allowbreak{}")
                for note in table.notes
            ]
            yield "\n".join(
                [
                    "\\begin{table}\n\\centering",
                    rf"\caption{{{caption}}}",
                    *([] if first else [rf"\label{{tab:{listing.name}}}"]),
                    r"\mtkitfit{%",
                    self._with_pictures("\n".join(lines)) + "}",
                    *(["\\mtkitnotes{" + "\\par\n".join(notes) + "}"] if notes and last else []),
                    "\\end{table}\n",
                ]
            )

    def _with_pictures(self, latex: str) -> str:
        return FOREIGN_PHRASE.sub(lambda match: self._picture(match[0]), latex)

    def _picture(self, text: str) -> str:
        if text not in self._pictures:
            name = f"{len(self._pictures) + 1}.pdf"
            self.files[f"text/{name}"], height, depth = text_picture(text)
            self._pictures[text] = (
                rf"\mtkittext{{{name}}}{{{height / 10:.3f}em}}{{{depth / 10:.3f}em}}"
            )
        return self._pictures[text]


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
