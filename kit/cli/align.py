"""Word alignment."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from .options import output_option

app = Typer()


@app.command()
def align(
    source: Annotated[Path, Argument(help="Source text, one segment a line.")],
    target: Annotated[Path, Argument(help="Its translation, line by line.")],
    output: Annotated[
        Path | None, output_option("PATH", "Write the links here, not to stdout.")
    ] = None,
    lexicon: Annotated[
        Path | None,
        Option(help="Also write source word, target word, probability and count, as TSV."),
    ] = None,
    model: Annotated[str, Option(help="hmm, ibm1, ibm2 or ibm3.")] = "hmm",
    symmetrize: Annotated[
        str, Option(help="grow-diag-final-and, intersection, union, forward or reverse.")
    ] = "grow-diag-final-and",
    iterations: Annotated[int, Option(help="Of EM, for each model in the chain.")] = 5,
) -> None:
    """Align the words of a parallel text.

    Prints a line for each pair, in which i-j links source word i to target word j. Words are
    what spaces set apart, counted from 0.

    mtkit align train.bn train.en -o train.links --lexicon lexicon.tsv
    """
    from mtkit.baselines.smt import alignment
    from mtkit.formats.text import drop_surplus_blanks, join_lines, read_lines, write_lines

    from ..base.outputs import check_output

    for path, other in ((output, lexicon), (lexicon, output)):
        if path:
            check_output(path, inputs=[source, target, other])
    sources, targets = read_lines(source), read_lines(target)
    result = alignment.align(
        drop_surplus_blanks(sources, len(targets)),
        drop_surplus_blanks(targets, len(sources)),
        model=model,
        heuristic=symmetrize,
        iterations=iterations,
        names=(str(source), str(target)),
    )
    if lexicon:
        write_lines(lexicon, (f"{s}\t{t}\t{share:.6g}\t{n}" for s, t, share, n in result.lexicon))
    if output:
        write_lines(output, result.lines())
    else:
        sys.stdout.write(join_lines(result.lines()))
