"""Aligning the words of two files."""

from pathlib import Path
from typing import Any

from mtkit.baselines.smt.alignment import Alignment, align

from ..base.outputs import check_output
from ..formats.text import drop_surplus_blanks, fit_lines, read_lines, write_lines


def align_files(
    source: Path, target: Path, output: Path | None, lexicon: Path | None, **options: Any
) -> Alignment:
    """Write the links to `output` and the lexicon as TSV. The options are those of `align`."""
    for path, other in ((output, lexicon), (lexicon, output)):
        if path:
            check_output(path, inputs=[source, target, other])
    sources, targets = read_lines(source), read_lines(target)
    sources = drop_surplus_blanks(sources, len(targets))
    fix = "Give one translation for each source line."
    sides = sources, fit_lines(target, targets, source, len(sources), fix)
    result = align(*sides, names=(str(source), str(target)), **options)
    if lexicon:
        write_lines(lexicon, (f"{s}\t{t}\t{share:.6g}\t{n}" for s, t, share, n in result.lexicon))
    if output:
        write_lines(output, result.lines())
    return result
