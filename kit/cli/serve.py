"""The leaderboard, and the demo that ends in it."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import mtkit

from .options import Port, command_line, say

app = Typer()


@app.command()
def demo(
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="A new folder, or an earlier demo's.")
    ] = Path("mtkit-demo"),
    no_serve: Annotated[
        bool, Option("--no-serve", help="Stop after printing the ranking.")
    ] = False,
    minutes: Annotated[
        float, Option(metavar="N", help="Training time that the models with a network share.")
    ] = 1.6,
    port: Port = None,
) -> None:
    """See it all work: build a small task, train every baseline, rank them, open the leaderboard.

    It needs no network and no files, and takes about two minutes on two cores.

    mtkit demo
    mtkit demo quick --no-serve --minutes 0.5
    """
    from ..demo.flow import TRACK, build_demo
    from ..ranking.domains import domain_table
    from ..task.teams import ORGANIZER

    task = build_demo(folder, minutes, say)
    board = mtkit.results(task, TRACK, primary_only=True).tracks[0]
    tables = filter(None, [board.table(), domain_table(task, board, ORGANIZER)])
    print("\n".join(table.render("table") for table in tables), end="", flush=True)
    run = folder / "runs" / TRACK / "transformer-subword"
    say("\nNext steps:")
    if os.name == "nt":  # Its shells turn piped Bangla into question marks.
        say(f"  {command_line('translate', run, '-i', task.track(TRACK).source_path('dev'))}")
    else:
        say(f"  echo 'আমি একটি বই পড়ছি।' | {command_line('translate', run)}")
    say(f"  {command_line('team', 'add', folder, 'heron')}")
    say(f"  {command_line('serve', folder)}")
    if not no_serve:
        mtkit.serve(task, port=port, open_browser=sys.stdout.isatty())


@app.command()
def serve(
    folder: Annotated[Path, Argument(metavar="DIR", help="The organizer's copy of a task.")],
    host: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 opens it to the network.")
    ] = "127.0.0.1",
    port: Port = None,
    open_browser: Annotated[bool, Option("--open", help="Open a browser on it.")] = False,
    no_worker: Annotated[
        bool, Option("--no-worker", help="Leave slow scores to `mtkit task rescore`.")
    ] = False,
) -> None:
    """Serve the leaderboard and its HTTP API.

    mtkit serve my-task --port 8501
    """
    mtkit.serve(folder, host, port, open_browser, not no_worker)
