"""Reports and exports."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .flags import with_flags
from .options import Folder

app = typer.Typer()

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that you edited or put there.")
]


@app.command()
def report(
    folder: Folder,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The folder to write. [default: DIR/private/report]"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write an overview paper's tables and figures, as one HTML file and as LaTeX.

    \b
    Example:
      mtkit task report task -o findings
    """
    from mtkit.report.paper import report

    written = report(folder, output, overwrite=overwrite)
    print(written.html, written.latex, sep="\n")
    if written.undrawable:
        print(
            f"No installed font has {' '.join(written.undrawable[:20])}, so PDFs and figures show "
            "code points instead. Install Noto fonts for them, and clear Matplotlib's font cache.",
            file=sys.stderr,
        )


@app.command()
def export(
    folder: Folder,
    to: Annotated[str, typer.Option(metavar="site|codabench|wmt", help="What to export.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder; for codabench, a .zip file.")
    ],
    track: Annotated[
        str | None, typer.Option(help="For codabench and wmt: only this track.")
    ] = None,
    phase: Annotated[
        str | None, typer.Option(help="For codabench: test, or dev for practice. [default: test]")
    ] = None,
    docker_image: Annotated[
        str | None, typer.Option(help="For codabench: the name that you will push the image as.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Export a static leaderboard, a Codabench bundle or WMT XML.

    The site holds only what is published. The other two hold the references, and are for the
    organizer.

    \b
    Example:
      mtkit task export task --to site -o site
    """
    from mtkit.report.export import export

    remarks = export(
        folder, to, output, track=track, phase=phase, docker_image=docker_image, overwrite=overwrite
    )
    print(output)
    print(*map(with_flags, remarks), sep="\n", file=sys.stderr)
