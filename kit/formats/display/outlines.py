"""Words that LaTeX's usual fonts lack, drawn in the LaTeX itself so that it needs no other file."""

from functools import lru_cache
from hashlib import sha256

import numpy as np
import regex

# What T1 fonts have, and the signs that `escape_latex` turns into commands.
_SETTABLE = r"[\x00-\x7f\xa1-\xff\u0100-\u017f–—‘’“”…€↑↓→]--[ĦħĸĿŀŉŦŧſ]"
_FOREIGN = rf"[^[{_SETTABLE}]]"
_LETTER = r"[\p{L}\p{M}\p{N}]"
# A whole word, with any such words that follow it: one drawing keeps Urdu's word order.
_WORD = rf"(?:(?<![\p{{L}}\\]){_LETTER}*?)?{_FOREIGN}(?:{_FOREIGN}|{_LETTER})*"
_PHRASE = regex.compile(rf"(?V1){_WORD}(?: +(?:\d+ +)?{_WORD}){{0,5}}")

_SIZE = 0.95  # Of the type around it.
_FINENESS = 5  # Coordinates are whole numbers, this many to each of Matplotlib's units.
_STEPS_PER_LINE = 64
_PREFACE = r"""% LaTeX's usual fonts lack these scripts, so such words are drawn.
% With fonts of your own for them, first say \newcommand{\mtkitword}[2]{#2}.
\ifdefined\mtkitword\else\protected\def\mtkitword#1#2{\csname mtkitword#1\endcsname}\fi
\def\mtkitsize{\csname f@size\endcsname\space}%
\def\mtkitdraw#1#2{\leavevmode\hbox to#1\dimexpr\mtkitsize bp\relax{%
  \ifdefined\pdfliteral\pdfliteral{#2}\else
  \ifdefined\pdfextension\pdfextension literal{#2}\else\special{pdf:content #2}\fi\fi\hss}}%
"""


class Outlines:
    """Gathers the foreign phrases of some LaTeX, whose `definitions` must then come before it."""

    def __init__(self) -> None:
        self._keys: dict[str, str] = {}

    def drawn(self, latex: str) -> str:
        """The same LaTeX, with each foreign phrase outside a comment as a macro that draws it."""
        return "".join(
            line if line.startswith("%") else _PHRASE.sub(self._macro, line)
            for line in latex.splitlines(keepends=True)
        )

    def definitions(self) -> str:
        macros = "".join(
            rf"\expandafter\def\csname mtkitword{key}\endcsname{{{_drawing(text)}}}%" + "\n"
            for text, key in self._keys.items()
        )
        return macros and _PREFACE + macros

    def _macro(self, phrase: regex.Match[str]) -> str:
        # The key is the same in every file, so one paper can take tables from several.
        key = self._keys[phrase[0]] = sha256(phrase[0].encode()).hexdigest()[:12]
        return rf"\mtkitword{{{key}}}{{{phrase[0]}}}"


@lru_cache(maxsize=1024)
def _drawing(text: str) -> str:
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import text_to_path

    from ...base.fonts import drawable

    shown, font = drawable(text, "Serif")
    vertices, codes = text_to_path.get_text_path(FontProperties(family=font["family"]), shown)
    if not len(vertices):
        return ""
    scale = _SIZE / text_to_path.FONT_SCALE / _FINENESS
    steps = []
    pen = np.zeros(2)
    for flat, code in Path(vertices, codes).iter_segments(simplify=False):
        points = flat.reshape(-1, 2) * _FINENESS
        if code == Path.CURVE3:  # PDF has cubic curves only.
            control, end = points
            points = np.array([(pen + 2 * control) / 3, (2 * control + end) / 3, end])
        if code != Path.CLOSEPOLY:  # Filling closes each contour.
            operator = "m" if code == Path.MOVETO else "l" if code == Path.LINETO else "c"
            steps.append(" ".join([*map(str, points.round().astype(int).flat), operator]))
            pen = points[-1]
    lines = [
        " ".join(steps[first : first + _STEPS_PER_LINE])
        for first in range(0, len(steps), _STEPS_PER_LINE)
    ]
    width = scale * _FINENESS * max(x for x, _ in vertices) + 0.03
    sized = rf"q \mtkitsize 0 0 \mtkitsize 0 0 cm {scale:g} 0 0 {scale:g} 0 0 cm"
    operations = "\n".join([sized, *lines, "f Q"])
    return rf"\mtkitdraw{{{width:.2f}}}{{{operations}}}"
