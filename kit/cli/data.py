"""Data cards, and fetching the corpora that are public."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from .options import output_option

app = Typer()

Card = Annotated[str, Argument(help="A name from `mtkit data list`, or a card's .toml file.")]


@app.command("list")
def list_cards() -> None:
    """List the corpora that have a data card.

    mtkit data list
    """
    from ..corpora.data_cards import card_table

    print(card_table().render("table"), end="")


@app.command()
def show(card: Card) -> None:
    """Show a corpus's source, licence, flaws and scores, and how to make a task of it.

    mtkit data show supara
    """
    from ..corpora.data_cards import load_card

    print(load_card(card).markdown(), end="")


@app.command()
def fetch(
    card: Card,
    output: Annotated[
        Path | None, output_option("DIR", "Where to put it.  [default: the card's name]")
    ] = None,
) -> None:
    """Download a public corpus. A second run resumes, and checksums are verified.

    mtkit data fetch tatoeba
    """
    from ..corpora.data_cards import load_card
    from ..corpora.fetching import fetch
    from ..formats.display.progress import progress_bar

    chosen = load_card(card)
    with progress_bar("Downloading") as progress:
        fetched = fetch(chosen, output, progress)
    for file in fetched:
        state = "downloaded" if file.downloaded else "already there"
        print(f"{file.path}: {state}, {'verified' if file.verified else 'no checksum is known'}")
    print(f"Licence: {chosen.licence}\nTo make a task of it, see `mtkit data show {card}`.")
