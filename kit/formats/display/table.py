"""One table, written for a terminal, a spreadsheet, Markdown or LaTeX. Text in it stays text."""

import csv
import io
import json
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeVar

from ...base.errors import one_of

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("table", "json", "csv", "markdown", "latex")

Cell = str | int | float | None
_Key = TypeVar("_Key", bound=tuple[str, ...])

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBERS = re.compile(r"-?[\d.]+( to -?[\d.]+)?")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as options of the preceding `\\`.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "→": r"$\rightarrow$",
        "±": r"$\pm$",
    }
)


def escape_latex(text: str) -> str:
    return re.sub(r"([-`',])(?=\1)|([!?])(?=`)", r"\g<0>{}", plain(text).translate(_LATEX))


def escape_markdown(text: str) -> str:
    """Also covers what GitHub and Streamlit add: maths, `:emoji:`, `:red[…]` and bare links."""
    return re.sub(r"[\\`*_\[\]<>|#~$&!:@]|(?<=www)\.|^[-+]", r"\\\g<0>", plain(text))


def escape_spreadsheet(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def plain(text: str) -> str:
    """Without the control characters that move a cursor, end a row or reverse the line."""
    return _CONTROL.sub(" ", text)


def as_json(content: object) -> str:
    return json.dumps(content, ensure_ascii=False, indent=2) + "\n"


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False
    decimals: int = 2

    def show(self, cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.{self.decimals}f}"
        return "" if cell is None else plain(str(cell))

    def in_spreadsheet(self, cell: Cell) -> Cell:
        safe = not isinstance(cell, str) or (self.numeric and _NUMBERS.fullmatch(cell))
        return cell if safe else escape_spreadsheet(plain(str(cell)))


@dataclass(frozen=True)
class Table:
    """Numbers are rounded for reading, and left whole in CSV, which has no title or notes."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    title: str = ""

    @classmethod
    def of(
        cls, cells: Mapping[Column, Sequence[Cell]], notes: Sequence[str] = (), title: str = ""
    ) -> Self:
        return cls(list(cells), list(zip(*cells.values(), strict=True)), notes, title)

    def render(self, format: str) -> str:
        writers = {
            "table": self._terminal,
            "json": lambda: as_json(self.records()),
            "csv": self._csv,
            "markdown": self._markdown,
            "latex": self._latex,
        }
        return writers[one_of("format", format, FORMATS)]()

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        # Objects first, so that a column of ranks with gaps stays whole numbers.
        titles = [column.title for column in self.columns]
        frame = pd.DataFrame(list(self.rows), columns=titles, dtype=object)
        return frame.apply(lambda cells: pd.array(cells.tolist())) if self.rows else frame

    def records(self) -> list[dict[str, Cell]]:
        keys = [column.title.lower().replace(" ", "_") for column in self.columns]
        return [dict(zip(keys, row, strict=True)) for row in self.rows]

    def shown(self) -> list[list[str]]:
        """The header and the rows, as text."""
        return [[plain(column.title) for column in self.columns]] + [
            [column.show(cell) for column, cell in zip(self.columns, row, strict=True)]
            for row in self.rows
        ]

    def cluster_starts(self) -> list[int]:
        """The rows, after the first, at which a new cluster begins."""
        titles = [column.title for column in self.columns]
        seen = [row[titles.index("Cluster")] for row in self.rows] if "Cluster" in titles else []
        return [row for row, cluster in enumerate(seen) if cluster not in (None, 1, *seen[:row])]

    def _terminal(self) -> str:
        from rich.cells import cell_len

        rows = self.shown()
        widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])

        def pad(cell: str, index: int) -> str:
            space = " " * (widths[index] - cell_len(cell))
            return space + cell if self.columns[index].numeric else cell + space

        blocks = [
            "\n".join("  ".join(pad(row[index], index) for index in block).rstrip() for row in rows)
            for block in self._column_blocks(widths)
        ]
        parts = [plain(self.title), *blocks, "\n".join(map(plain, self.notes))]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _column_blocks(self, widths: Sequence[int]) -> list[list[int]]:
        """Columns in groups that fit the terminal, each led by the first column of text."""
        room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
        label = next((i for i, column in enumerate(self.columns) if not column.numeric), 0)
        blocks: list[list[int]] = [[]]
        for index, width in enumerate(widths):
            if index > label + 1 and sum(widths[i] + 2 for i in blocks[-1]) + width > room:
                blocks.append([label])
            blocks[-1].append(index)
        return blocks

    def _csv(self) -> str:
        output = io.StringIO()
        csv.writer(output, lineterminator="\n").writerows(
            map(Column.in_spreadsheet, self.columns, row)
            for row in [[column.title for column in self.columns], *self.rows]
        )
        return output.getvalue()

    def _markdown(self) -> str:
        rows = [self._escaped(row, escape_markdown) for row in self.shown()]
        rows.insert(1, ["---:" if column.numeric else "---" for column in self.columns])
        parts = [
            self.title and f"**{escape_markdown(self.title)}**",
            "\n".join(f"| {' | '.join(row)} |" for row in rows),
            "\n".join(f"- {escape_markdown(note)}" for note in self.notes),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _latex(self) -> str:
        from .outlines import Outlines

        outlines = Outlines()
        body = outlines.drawn(self.tabular())
        return outlines.definitions() + body

    def tabular(self) -> str:
        """For booktabs, with the title and the notes as comments, and every script as it is."""
        header, *rows = (
            " & ".join(self._escaped(row, escape_latex)) + r" \\" for row in self.shown()
        )
        alignment = "".join("r" if column.numeric else "l" for column in self.columns)
        lines = [
            *([f"% {plain(self.title)}"] if self.title else []),
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            header,
            r"\midrule",
            *(row.replace("(", "{(}", 1) if row.startswith("(") else row for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            *(f"% {plain(note)}" for note in self.notes),
        ]
        return "\n".join(lines) + "\n"

    @staticmethod
    def _escaped(row: Sequence[str], escape: Callable[[str], str]) -> list[str]:
        return [cell if _NUMBERS.fullmatch(cell) else escape(cell) for cell in row]


def stack(key_titles: Sequence[str], tables: Mapping[_Key, Table]) -> Table:
    """Several tables as one, each row led by its table's key."""
    widest_first = sorted(tables.values(), key=lambda table: -len(table.columns))
    columns = list(dict.fromkeys(column for table in widest_first for column in table.columns))
    rows = [
        [*key, *map(dict(zip(table.columns, row, strict=True)).get, columns)]
        for key, table in tables.items()
        for row in table.rows
    ]
    return Table([*map(Column, key_titles), *columns], rows)
