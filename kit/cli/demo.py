"""The demo."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import command_line

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or an earlier demo's.")
    ] = Path("mtkit-demo"),
    no_serve: Annotated[
        bool, typer.Option("--no-serve", help="Stop after printing the ranking.")
    ] = False,
    minutes: Annotated[
        float, typer.Option(metavar="N", help="Training time that the three neural models share.")
    ] = 1.75,
    port: Annotated[
        int | None, typer.Option(metavar="P", min=1, max=65535, show_default="8501, or a free one")
    ] = None,
) -> None:
    """See it all work: build a small task, train every baseline, rank them, open the leaderboard.

    It needs no network and no files, and takes about two minutes on two cores.

    \b
    Examples:
      mtkit demo
      mtkit demo quick --no-serve --minutes 0.5
    """
    from ..demo.flow import TRACK, build_demo
    from ..ranking.results import results
    from ..serving import serve

    def say(text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    task = build_demo(folder, minutes, say)
    print(results(task, primary_only=True).render("table"), end="", flush=True)
    run = folder / "runs" / TRACK / "transformer-subword"
    say("\nTo go on from here:")
    if os.name == "nt":  # Its shells turn piped Bangla into question marks.
        say(f"  {command_line('translate', run, '-i', task.track(TRACK).source_path('dev'))}")
    else:
        say(f"  echo 'আমি একটি বই পড়ছি।' | {command_line('translate', run)}")
    say(f"  {command_line('team', 'add', folder, 'heron')}")
    say(f"  {command_line('serve', folder)}")
    if not no_serve:
        serve(task, port=port, open_browser=sys.stdout.isatty())
