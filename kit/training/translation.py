"""Translating a file with a trained model."""

import tempfile
from functools import partial
from pathlib import Path

from mtkit import baselines
from mtkit.baselines.translator import Translator, check_beam

from ..base.errors import InputError
from ..base.outputs import check_output, check_place
from ..formats.detection import format_by_name
from ..formats.text import line_by_line, one_line, write_lines
from ..formats.translations import check_output_name, translate_file

MAX_ATTENTION_MAPS = 20


def translate(
    model_dir: Path,
    source: Path,
    output: Path | None = None,
    *,
    beam: int | None = None,
    nbest: int | None = None,
    attention: Path | None = None,
) -> list[str]:
    """Translate `source` (`-` is standard input), in any format, and return the lines.

    They are also written to `output`, in the format that its suffix names. With `nbest`, a line is
    `number ||| translation ||| score`, numbered from 0 as in Moses. `attention` is a folder for
    pictures of the first `MAX_ATTENTION_MAPS` lines.
    """
    check_beam(beam)
    check_beam(nbest, "nbest")
    if output is not None:
        _check_output(output, source, nbest)
    translator = baselines.load(model_dir)
    record = baselines.read_record(model_dir)
    result: list[str] = []

    def work(lines: list[str]) -> list[str]:
        if attention is not None:
            _draw(translator, lines, attention)
        if nbest is None:
            translations = line_by_line(partial(translator.translate, beam=beam), lines)
            result.extend(map(one_line, translations))
            return translations
        for number, candidates in enumerate(translator.nbest(lines, nbest, beam)):
            result.extend(f"{number} ||| {text} ||| {score:.4f}" for text, score in candidates)
        return lines

    with tempfile.TemporaryDirectory() as scratch:
        place = output if output is not None and nbest is None else Path(scratch, "unused.txt")
        languages = record.target_language, record.source_language
        translate_file(source, place, work, record.model, *languages)
    if output is not None and nbest is not None:
        write_lines(output, result)
    return result


def _check_output(output: Path, source: Path, nbest: int | None) -> None:
    check_output(output, inputs=[source])
    check_output_name(output)
    if nbest is not None and format_by_name(output.name) != "text":
        raise InputError(f"{output}: an n-best list is plain text. Name a file such as nbest.txt.")


def _draw(translator: Translator, lines: list[str], folder: Path) -> None:
    check_place(folder)
    numbered = [(number, line) for number, line in enumerate(lines, 1) if translator.segments(line)]
    for number, line in numbered[:MAX_ATTENTION_MAPS]:
        translator.draw_attention(line, folder / f"line-{number}.png")
