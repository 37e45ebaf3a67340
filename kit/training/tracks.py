"""Baselines on a task's tracks: training them, and turning them into submissions."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtkit import baselines
from mtkit.baselines.corpus import ParallelText
from mtkit.baselines.job import is_main_process
from mtkit.baselines.registry import model_name

from ..base.errors import InputError, reword
from ..base.languages import parse_pair
from ..formats.text import line_by_line, write_lines
from ..task import Task, Track

if TYPE_CHECKING:
    from ..submissions.intake import Receipt


def track_text(track: Track) -> tuple[ParallelText, ParallelText | None]:
    """A track's train and dev text. Dev, if there is one, has each line's first reference."""

    def text(split: str) -> ParallelText:
        return ParallelText(track.sources(split), _first_references(track.references(split)))

    return text("train"), text("dev") if track.has("dev") else None


def _first_references(references: Sequence[Sequence[str]]) -> Sequence[str]:
    """A blank line in one of several references means that this translator skipped it."""
    if len(references) == 1:
        return references[0]
    return [next(filter(str.strip, lines), "") for lines in zip(*references, strict=True)]


def _monolingual(files: Sequence[Path], language: str) -> list[str]:
    if not files:
        return []
    from ..corpora.reading import read_monolingual

    return read_monolingual(files, language).source.lines.tolist()


def _learns(model: str, track: Track) -> bool:
    """`pretrained` can be used as it is, on a track that has no training text."""
    name = model_name(model)
    return name != "copy" and (name != "pretrained" or track.has("train"))


def is_constrained(task: Task, model_dir: Path) -> bool:
    """False if the model started from a pretrained one that the task does not allow."""
    record = baselines.read_record(model_dir)
    return record.model != "pretrained" or task.rules.allows_model(record.data["init"])


def train_track(
    model: str, track: Track, out: Path, *, mono: Sequence[Path] = (), **options: Any
) -> None:
    """Train on a track's public text, and on any further monolingual files.

    The options are those of `mtkit.baselines.train`.
    """
    options.setdefault("started", time.monotonic())
    needs_text = _learns(model, track)
    train, dev = track_text(track) if needs_text else (ParallelText([], []), None)
    options |= {"source_language": track.source_language, "target_language": track.target_language}
    lines = track.monolingual() + _monolingual(mono, track.target_language)
    baselines.train(model, train, dev, out, mono=lines, **options)


def train_corpus(
    model: str,
    pair: str,
    train: Sequence[Path],
    dev: Path | None,
    out: Path,
    *,
    mono: Sequence[Path] = (),
    **options: Any,
) -> None:
    """Train on corpora in any form that `task add` reads. They are used as they are, uncleaned."""
    from ..corpora.cleaning import require_scripts
    from ..corpora.corpus import Corpus
    from ..corpora.reading import read_corpus

    options.setdefault("started", time.monotonic())
    model, languages = model_name(model), parse_pair(pair)

    def text(data: Sequence[Path], split: str) -> ParallelText:
        try:
            corpora = [read_corpus(each, languages, split) for each in data]
            for corpus in corpora:
                require_scripts(corpus, languages)
        except InputError as error:
            raise InputError(reword(str(error), _of_task_add)) from None
        corpus = Corpus.pairs(corpora) if split == "train" else corpora[0]
        references = [side.lines.tolist() for side in corpus.references]
        return ParallelText(corpus.source.lines.tolist(), _first_references(references))

    texts = text(train, "train"), None if dev is None else text([dev], "dev")
    options |= {"source_language": languages[0], "target_language": languages[1]}
    baselines.train(model, *texts, out, mono=_monolingual(mono, languages[1]), **options)


def _of_task_add(option: str, value: str) -> str:
    return f"`{option}={value}` (an option of `mtkit task add`: make a task, and train on that)"


@dataclass(frozen=True)
class Baseline:
    """One model on one track. `split` is `dev` only while the track has no test source."""

    model: str
    track: Track
    split: str
    model_dir: Path
    file: Path
    receipt: "Receipt | None" = None


def can_run(model: str, track: Track) -> bool:
    has_source = track.has("test") or track.has("dev")
    return has_source and (not _learns(model, track) or track.has("train"))


def run_baselines(
    models: Sequence[str],
    task: Task | Path | str,
    out: Path,
    *,
    track: str | None = None,
    preset: str = "default",
    submit: bool = False,
    init: Path | str | None = None,
    **options: Any,
) -> Iterator[Baseline]:
    """Train each model on each track that it can run on, and write its submission.

    The options are those of `mtkit.baselines.train`. Models go to `out/TRACK/MODEL`, where one that
    was finished for the same request is used again, and submissions to `out/submissions`. With
    `submit`, an organizer enters each as a marked baseline, under the model's name. `init` is for
    `pretrained`.
    """
    started = time.monotonic()
    task = Task.open(task)
    names = list(dict.fromkeys(map(model_name, models)))
    tracks = task.chosen_tracks(track) or [task.track()]
    for model in names:
        if not any(can_run(model, each) for each in tracks):
            raise InputError(
                f"{model} needs training text and a test or dev source, and "
                f"{', '.join(each.name for each in tracks)} in {task.folder} lacks one of these. "
                "Choose another track, or add the text with `mtkit task add`."
            )
    if init is not None and "pretrained" not in names:
        raise InputError("`init=` is only for the model pretrained. Leave it out.")
    systems = {model: model if preset == "default" else f"{model}-{preset}" for model in names}
    if submit:
        _require_free_names(task, list(systems.values()))
    for each in tracks:
        for model in filter(lambda model: can_run(model, each), names):
            model_dir = out / each.name / systems[model]
            options |= {"preset": preset, "reuse": True, "started": started}
            start = init if model == "pretrained" else None
            train_track(model, each, model_dir, init=start, **options)
            if is_main_process():
                split = "test" if each.has("test") else "dev"
                ending = ".txt" if split == "test" else ".dev.txt"
                if not is_constrained(task, model_dir):  # A submission's name declares this.
                    ending = f".unconstrained{ending}"
                file = out / "submissions" / f"{systems[model]}_{each.name}{ending}"
                translate = baselines.load(model_dir).translate
                write_lines(file, line_by_line(translate, each.source_text(split).texts))
                receipt = _enter(task, each, split, systems[model], file) if submit else None
                yield Baseline(model, each, split, model_dir, file, receipt)
            started = time.monotonic()


def _require_free_names(task: Task, systems: list[str]) -> None:
    """A baseline entered under a participant's name would become that team's primary run."""
    from ..store.connection import reading
    from ..store.runs import select_runs
    from ..task.teams import find_team

    with reading(task) as database:
        for system in systems:
            team_id = find_team(database, system)
            runs = select_runs(database, team_id=team_id) if team_id else []
            if any(run.counts and not run.baseline for run in runs):
                raise InputError(
                    f"The team '{system}' has runs that are not baselines. Leave out "
                    "`submit=True`, and use `mtkit submit` with `baseline=True` and a new `team=`."
                )


def _enter(task: Task, track: Track, split: str, system: str, file: Path) -> "Receipt":
    from ..submissions.intake import Upload, submit
    from ..task.teams import ORGANIZER

    # A model that has learned nothing can look shuffled or foreign, but its file is right.
    upload = Upload(
        str(file), file.read_bytes(), track.name, split, insist=True, team=system, baseline=True
    )
    return submit(task, ORGANIZER, upload)
