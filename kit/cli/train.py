"""Training, translating and aligning."""

import json
import sys
import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import mtkit

from ..base.errors import InputError
from .options import OneTrack, OutputFormat, TaskOption, TheTrack, command_line, output_option, say

app = Typer()

_MODELS = (
    "hybrid, pretrained, transformer-subword, bilstm-attention, stacked-lstm, smt, nearest or copy."
)
Minutes = Annotated[
    float | None, Option(metavar="N", help="Fit each model's training into this time.")
]
Preset = Annotated[
    str, Option(metavar="NAME", help="A paper's system, or the model's tuned default.")
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one setting; repeat for more."),
]
Init = Annotated[
    Path | None,
    Option(metavar="NAME_OR_FOLDER", help="For pretrained, a Hugging Face model."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an existing run once the new one is finished.")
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


def _training(
    preset: str, minutes: float | None, assignments: list[str] | None, overwrite: bool
) -> dict[str, Any]:
    """What every command that trains passes on."""
    overrides = parse_overrides(assignments)
    return {"preset": preset, "minutes": minutes, "overrides": overrides, "overwrite": overwrite}


def _model_names() -> list[str]:
    from mtkit.baselines.registry import MODELS

    return list(MODELS)


Model = Annotated[str, Argument(metavar="MODEL", help=_MODELS, autocompletion=_model_names)]


@app.command()
def train(
    model: Model,
    out: Annotated[Path, Option(metavar="RUN", help="The run folder to write.")],
    task: Annotated[Path | None, Option(metavar="DIR", help="The task to train on.")] = None,
    track: TheTrack = None,
    train_data: Annotated[
        list[Path] | None,
        Option("--train", metavar="DATA", help="A corpus to train on, without a task."),
    ] = None,
    dev_data: Annotated[Path | None, Option("--dev", metavar="DATA", help="Its dev set.")] = None,
    mono: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="More target-language text, beyond the task's own."),
    ] = None,
    preset: Preset = "default",
    minutes: Minutes = None,
    assignments: Assignments = None,
    init: Annotated[
        Path | None,
        Option(
            metavar="NAME_OR_FOLDER",
            help="For pretrained, a Hugging Face model. For a neural model, a run to fine-tune.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a baseline. Repeating the command resumes a run that was stopped.

    mtkit train hybrid --task t --track bn-en --out run --minutes 5
    mtkit train pretrained --init google/flan-t5-small --task t --track bn-en --out run
    mtkit train smt --train corpus/train --dev corpus/dev --track bn-en --out run
    """
    started = time.monotonic()
    from mtkit.baselines.job import is_main_process

    from ..training.tracks import is_constrained, train_corpus, train_track

    options = _training(preset, minutes, assignments, overwrite)
    options |= {"mono": mono or [], "init": init, "started": started}
    if task is not None and not train_data and dev_data is None:
        train_track(model, (opened := mtkit.Task.open(task)).track(track), out, **options)
        if is_main_process() and not is_constrained(opened, out):
            say(f"The task does not allow {init}, so submit this run with --unconstrained.")
    elif task is None and train_data and track is not None:
        train_corpus(model, track, train_data, dev_data, out, **options)
    else:
        raise InputError(
            "Give either --task DIR, or --train DATA with a pair, as in --track bn-en."
        )
    if is_main_process() and sys.stderr.isatty():
        command = command_line("translate", out)
        say(f"Saved {out}. Next: {command} -i FILE -o FILE")


@app.command()
def translate(
    model_dir: Annotated[Path, Argument(metavar="RUN", help="A folder that `train` wrote.")],
    source: Annotated[
        Path, Option("--input", "-i", metavar="FILE", help="Text, a table, WMT XML, SGML or JSONL.")
    ] = Path("-"),
    output: Annotated[
        Path, output_option("FILE", "As its suffix says: txt, tsv, csv, xlsx, xml, sgm or jsonl.")
    ] = Path("-"),
    beam: Annotated[int | None, Option(metavar="N", help="Beam width; 1 is greedy search.")] = None,
    nbest: Annotated[
        int | None,
        Option(metavar="N", help="Write N candidates a line, as: line ||| text ||| score."),
    ] = None,
    attention: Annotated[
        Path | None, Option(metavar="DIR", help="Draw attention maps of the first 20 lines.")
    ] = None,
) -> None:
    """Translate with a trained run: one line out for each line in.

    The file `-` is standard input or output.

    mtkit translate run -i t/public/bn-en/test.bn -o out.txt
    echo 'আমি ভাত খাই।' | mtkit translate run
    """
    from ..formats.text import join_lines
    from ..training import translation

    if str(source) == "-" and sys.stdin.isatty():
        say("Type the lines to translate, then Ctrl-D (Ctrl-Z on Windows).")
    place = None if str(output) == "-" else output
    lines = translation.translate(
        model_dir, source, place, beam=beam, nbest=nbest, attention=attention
    )
    if place is None:
        sys.stdout.write(join_lines(lines))


@app.command()
def combine(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Outputs for one source, or n-best lists.")
    ],
    output: Annotated[
        Path | None, output_option("FILE", "Write the consensus here, not to stdout.")
    ] = None,
    language: Annotated[
        str | None, Option("--language", "-l", help="The outputs' language, or the pair.")
    ] = None,
) -> None:
    """Make one output from several: for each line, the translation that the others agree with most.

    mtkit combine a.txt b.txt c.txt -o combined.txt
    """
    from ..formats.text import join_lines
    from ..training import combination

    lines = combination.combine(files, output, language=language)
    if output is None:
        sys.stdout.write(join_lines(lines))


@app.command()
def baseline(
    models: Annotated[
        list[str], Argument(metavar="MODEL...", help=_MODELS, autocompletion=_model_names)
    ],
    task: TaskOption,
    track: OneTrack = None,
    out: Annotated[Path, Option(metavar="DIR", help="For runs and submissions.")] = Path("runs"),
    minutes: Minutes = None,
    preset: Preset = "default",
    assignments: Assignments = None,
    init: Init = None,
    overwrite: Overwrite = False,
    submit: Annotated[
        bool, Option("--submit", help="For organizers: enter each as a marked baseline.")
    ] = False,
) -> None:
    """Train, translate the test source, and write the submission. Prints each file's path.

    mtkit baseline hybrid --task t --minutes 5
    mtkit baseline copy nearest smt --task t --submit
    """
    from ..training.tracks import can_run, run_baselines

    opened = mtkit.Task.open(task)
    options = _training(preset, minutes, assignments, overwrite)
    for done in run_baselines(
        models, opened, out, track=track, submit=submit, init=init, **options
    ):
        print(done.file, flush=True)
        if done.receipt is not None:
            note = f"Entered {done.model} in {done.track.name} as run {done.receipt.run.id}."
            if done.receipt.run.withdrawn:
                note += " It stays withdrawn until `mtkit submission restore`."
        else:
            where = ["--to", "URL"]
            if opened.is_organizer:
                where = ["--to", str(task), "--team", done.model_dir.name, "--baseline"]
            phase = ["--phase", "dev"] * (done.split == "dev")
            command = command_line("submit", done.file, *where, "--track", done.track.name, *phase)
            note = f"To submit it: {command}"
        say(note)
    for each in opened.chosen_tracks(track):
        if skipped := [model for model in models if not can_run(model, each)]:
            say(f"Skipped in {each.name}, for lack of text: {', '.join(skipped)}.")


@app.command()
def sweep(
    model: Model,
    setting: Annotated[
        str, Argument(metavar="KEY=V1,V2,...", help="A setting, or `preset`, and its values.")
    ],
    task: TaskOption,
    out: Annotated[Path, Option(metavar="DIR", help="Where the runs, sweep.csv and sweep.png go.")],
    track: TheTrack = None,
    preset: Preset = "default",
    minutes: Minutes = None,
    assignments: Assignments = None,
    init: Init = None,
    overwrite: Overwrite = False,
    format: OutputFormat = "table",
) -> None:
    """Train at each value of a setting, and compare the runs on dev in a table and a plot.

    mtkit sweep transformer-subword heads=1,2,4,8 --task t --out heads --set steps=2000
    mtkit sweep stacked-lstm layers=1,2,3,4 --task t --out depth --minutes 5
    """
    from ..training.sweep import sweep_track

    options = _training(preset, minutes, assignments, overwrite)
    table = sweep_track(
        model, setting, mtkit.Task.open(task).track(track), out, init=init, **options
    )
    if format == "json":
        print(json.dumps({"runs": table.records()}, indent=2))
    else:
        sys.stdout.write(table.render(format))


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
    split at spaces, and counted from 0.

    mtkit align train.bn train.en -o train.links --lexicon lexicon.tsv
    """
    from ..training.alignment import align_files

    options = {"model": model, "heuristic": symmetrize, "iterations": iterations}
    result = align_files(source, target, output, lexicon, **options)
    if output is None:
        sys.stdout.writelines(f"{line}\n" for line in result.lines())
