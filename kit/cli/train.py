"""Training and translating."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from ..base.errors import InputError
from .options import command_line

app = typer.Typer()

_MODELS = "stacked-lstm, bilstm-attention, transformer-subword, smt, nearest or copy."
Pair = Annotated[
    str | None, typer.Option(metavar="PAIR", help="Such as bn-en. A lone track needs no name.")
]
Preset = Annotated[
    str, typer.Option(metavar="NAME", help="A paper's system, or the model's tuned default.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; repeat for more."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an existing run once the new one is finished.")
]


def parse_overrides(assignments: list[str] | None) -> dict[str, str]:
    """`["layers=2"]` as `{"layers": "2"}`. Of two values for one key, the later holds."""
    from mtkit.baselines.settings import setting_key

    overrides = {}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in --set dropout=0.2.")
        overrides[setting_key(key)] = value.strip()
    return overrides


def _model_names() -> list[str]:
    from mtkit.baselines.registry import MODELS

    return list(MODELS)


Model = Annotated[str, typer.Argument(metavar="MODEL", help=_MODELS, autocompletion=_model_names)]


@app.command()
def train(
    model: Model,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    task: Annotated[Path | None, typer.Option(metavar="DIR", help="The task to train on.")] = None,
    track: Pair = None,
    train_data: Annotated[
        list[Path] | None,
        typer.Option("--train", metavar="DATA", help="A corpus to train on, without a task."),
    ] = None,
    dev_data: Annotated[
        Path | None, typer.Option("--dev", metavar="DATA", help="Its dev set.")
    ] = None,
    mono: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="More target-language text, beyond the task's own."),
    ] = None,
    preset: Preset = "default",
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="Fit the whole command into this time.")
    ] = None,
    assignments: Assignments = None,
    init: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Fine-tune this neural run.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a baseline. Repeating the command resumes a run that was stopped.

    \b
    Examples:
      mtkit train transformer-subword --task t --track bn-en --out run --minutes 5
      mtkit train smt --train corpus/train --dev corpus/dev --track bn-en --out run
    """
    started = time.monotonic()
    from mtkit.baselines.job import is_main_process

    from ..task import Task
    from ..training.tracks import train_corpus, train_track

    options = {
        "mono": mono or [],
        "preset": preset,
        "overrides": parse_overrides(assignments),
        "minutes": minutes,
        "init": init,
        "overwrite": overwrite,
        "started": started,
    }
    if task is not None and not train_data and dev_data is None:
        train_track(model, Task.open(task).track(track), out, **options)
    elif task is None and train_data and track is not None:
        train_corpus(model, track, train_data, dev_data, out, **options)
    else:
        raise InputError(
            "Give either --task DIR, or --train DATA with a pair, as in --track bn-en."
        )
    if is_main_process() and sys.stderr.isatty():
        command = command_line("translate", out)
        print(f"Saved {out}. Next: {command} -i FILE -o FILE", file=sys.stderr)


@app.command()
def translate(
    model_dir: Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `train` wrote.")],
    source: Annotated[
        Path,
        typer.Option(
            "--input",
            "-i",
            metavar="FILE",
            help="Text, a table, WMT XML, SGML or JSONL.",
            show_default="standard input",
        ),
    ] = Path("-"),
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The suffix picks the format: .txt, .tsv, .csv, .xlsx, .xml, .sgm or .jsonl.",
            show_default="standard output",
        ),
    ] = Path("-"),
    beam: Annotated[
        int | None, typer.Option(metavar="N", help="Beam width; 1 is greedy search.")
    ] = None,
    nbest: Annotated[
        int | None,
        typer.Option(metavar="N", help="Write N candidates a line, as: line ||| text ||| score."),
    ] = None,
    attention: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw attention maps of the first 20 lines.")
    ] = None,
) -> None:
    """Translate with a trained run: one line out for each line in.

    \b
    Examples:
      mtkit translate run -i t/public/bn-en/test.bn -o out.txt
      echo 'আমি ভাত খাই।' | mtkit translate run
    """
    from ..formats.text import join_lines
    from ..training import translation

    if str(source) == "-" and sys.stdin.isatty():
        print("Type the lines to translate, then Ctrl-D (Ctrl-Z on Windows).", file=sys.stderr)
    place = None if str(output) == "-" else output
    lines = translation.translate(
        model_dir, source, place, beam=beam, nbest=nbest, attention=attention
    )
    if place is None:
        sys.stdout.write(join_lines(lines))


@app.command()
def baseline(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help=_MODELS, autocompletion=_model_names)
    ],
    task: Annotated[Path, typer.Option(metavar="DIR", help="The task's folder.")],
    track: Annotated[
        str | None, typer.Option(metavar="PAIR", help="One track.", show_default="every track")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where runs and submissions go.")] = Path(
        "runs"
    ),
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="Training time for each model and track.")
    ] = None,
    preset: Preset = "default",
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    submit: Annotated[
        bool, typer.Option("--submit", help="For organizers: enter each as a marked baseline.")
    ] = False,
) -> None:
    """Train, translate the test source, and write the submission. Prints each file's path.

    \b
    Examples:
      mtkit baseline transformer-subword --task t --minutes 5
      mtkit baseline copy nearest smt --task t --submit
    """
    from ..task import Task
    from ..training.tracks import can_run, run_baselines

    opened = Task.open(task)
    for done in run_baselines(
        models,
        opened,
        out,
        track=track,
        minutes=minutes,
        preset=preset,
        overrides=parse_overrides(assignments),
        overwrite=overwrite,
        submit=submit,
    ):
        print(done.file, flush=True)
        if done.receipt is not None:
            note = f"Entered {done.model} in {done.track.name} as run {done.receipt.run.id}."
        else:
            where = ["--to", "URL"]
            if opened.is_organizer:
                where = ["--to", str(task), "--team", done.model_dir.name, "--baseline"]
            phase = ["--phase", "dev"] * (done.split == "dev")
            command = command_line("submit", done.file, *where, "--track", done.track.name, *phase)
            note = f"To submit it: {command}"
        print(note, file=sys.stderr)
    for each in opened.chosen_tracks(track):
        if skipped := [model for model in models if not can_run(model, each)]:
            print(
                f"Skipped in {each.name}, for lack of text: {', '.join(skipped)}.", file=sys.stderr
            )
