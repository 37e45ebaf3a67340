"""A competition bundle for Codabench, whose scoring program is this package's own code."""

import io
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from ...base.atomic import replacing
from ...base.errors import InputError, one_of, some
from ...base.outputs import check_output
from ...corpora.release import release
from ...formats.display.table import escape_markdown
from ...render.html import track_title
from ...store.connection import now
from ...submissions.codabench import MEAN_KEY, SETTINGS_FILE, BundledTrack, Settings
from ...task import Task, Track, access
from ...task.metrics import ranked_metric
from ...task.rules import PHASES, Phase
from ...task.scoring import TrackScorer
from ...task.teams import PUBLIC
from .scoring_program import program_files

PLACEHOLDER_IMAGE = "your-account/mtkit-scorer:1"
# Codabench would otherwise allow 5 runs a day and 100 in all.
_UNLIMITED = 100_000
_MAX_KEY_LENGTH = 36

_README = """\
# A Codabench bundle made by mtkit

**For the organizers: `reference_data/` holds the references.** Give this zip to Codabench alone.
mtkit's tests run the scoring program in Codabench's folder layout. No such bundle has been tried
on the live service, so send a run of your own before you invite anyone.

1. Build the image from `image/`, and push it to a registry that Codabench's workers can read:
   `docker build -t {image} image && docker push {image}`.
   `docker_image` in `competition.yaml` must name it.
2. Upload the zip under Benchmarks, Management. Replace the terms and the logo there.
3. `public_data.zip` is the task's release. If the test phase had not opened at the export, it has
   no test source: once it opens, put a new `mtkit task release` in its place.
"""
_WAITING = """\
4. Scores are hidden. Codabench tells a participant the scores of their own submissions even when
   the leaderboard is hidden, so automatic running is off and submissions wait unscored. To
   publish, run **only each team's newest submission**, its first on the submissions page, and show
   the leaderboard. If that one fails, run the one before it. Do not run the others: Codabench
   ranks whichever it scored last.
"""
_PARTIAL = """\
4. Scores are on a part of the test set. For the final ones, publish, export again, and replace the
   reference data. Then rerun **only each team's newest submission** that was scored. Do not rerun
   the others: Codabench ranks whichever it scored last.
"""


def export_codabench(
    task: Task | Path | str,
    output: Path | str,
    *,
    track: str | None = None,
    phase: str = "test",
    docker_image: str | None = None,
) -> list[str]:
    """Write the bundle of one phase, and return remarks. Only its owner can read it."""
    task, output, split = Task.open(task), Path(output), one_of("phase", phase, PHASES)
    check_output(output, ".zip")
    tracks = [each for each in task.chosen_tracks(track) if each.has(split)]
    if not tracks:
        raise InputError(f"{task.folder} has no {split} set. Add one with `mtkit task add`.")
    shown = {each: access.score_visibility(task, each, PUBLIC, split) for each in tracks}
    hidden = "hidden" in shown.values()
    settings = _settings(task, split, shown)
    last_step = _WAITING if hidden else _PARTIAL if "partial" in shown.values() else ""
    image = docker_image or PLACEHOLDER_IMAGE
    competition = _competition(task, settings, image, hidden)
    contents: dict[str, str | bytes] = {
        "competition.yaml": yaml.safe_dump(competition, sort_keys=False),
        "README.md": _README.format(image=image) + last_step,
        "logo.png": _logo(),
        "overview.md": _overview(task, tracks, settings, hidden),
        "terms.md": "Submit only your own system's output. Use the data as its cards allow.\n",
        f"reference_data/{SETTINGS_FILE}": settings.model_dump_json(),
        **program_files([each.scoring for each in settings.tracks.values()]),
    }
    for each in tracks:
        for path in (each.source_path(split), each.ids_path(split), *each.reference_paths(split)):
            if path.is_file():
                name = path.relative_to(task.folder).as_posix()
                contents[f"reference_data/{name}"] = path.read_bytes()
    with TemporaryDirectory() as temporary, replacing(output) as scratch:
        scratch.touch(mode=0o600)
        release(task, data := Path(temporary, "public_data.zip"))
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in contents.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
            archive.write(data, data.name, zipfile.ZIP_STORED)
    return [
        *_metric_remarks(task, settings),
        "It needs an image of its own: follow README.md in the zip"
        + ("." if docker_image else ", and export again with `docker_image=`."),
        "Such bundles have not been tried on the live Codabench service.",
    ]


def _metric_remarks(task: Task, settings: Settings) -> list[str]:
    """Where Codabench would not score as the task does."""
    scorings = [task.rules.scoring_of(name) for name in settings.tracks]
    wanted = dict.fromkeys(name for each in scorings for name in (*each.metrics, *each.imports))
    left_out = [name for name in wanted if name not in settings.scoring.metrics]
    remarks = {
        f"It has only fast metrics that all tracks share, so not {some(left_out)}.": left_out,
        f"It ranks by {settings.metric}.": any(s.ranked_by != settings.metric for s in scorings),
    }
    return [remark for remark, holds in remarks.items() if holds]


def _settings(task: Task, split: str, shown: dict[Track, access.Visibility]) -> Settings:
    scoring = task.rules.scoring_of(*(track.name for track in shown))
    if not scoring.quick_metrics:
        raise InputError(
            "Codabench computes no slow metric. Give all tracks a quick one, such as chrf++."
        )
    metric = scoring.automatic_metric
    shared = {"metrics": scoring.quick_metrics, "ranking_metric": metric}
    scoring = scoring.model_copy(update=shared)
    tracks = {}
    for track, visibility in shown.items():
        current = TrackScorer.of(task, track, split)
        tracks[track.name] = BundledTrack(
            source=track.source_language,
            target=track.target_language,
            scoring=current.rules.model_copy(update=shared),
            signatures=current.scorer(scoring.metrics).signatures,
            part=current.part.tolist() if visibility == "partial" else None,
        )
    skipped = ranked_metric(metric, scoring).empty if scoring.skipped_tracks == "zero" else None
    return Settings(
        split=split,
        scoring=scoring,
        metric=metric,
        skipped_score=skipped,
        tracks=tracks,
        organizers=task.rules.organizers,
    )


def _competition(task: Task, settings: Settings, image: str, hidden: bool) -> dict[str, Any]:
    phase = task.rules.phase(settings.split) or Phase()
    start = phase.opens or min(now(), phase.closes or now()) - timedelta(days=1)
    title = settings.split.title()
    return {
        "version": 2,
        "title": task.rules.name,
        "image": "logo.png",
        "terms": "terms.md",
        "docker_image": image,
        "auto_run_submissions": not hidden,
        "can_participants_make_submissions_public": False,
        "pages": [{"title": "Overview", "file": "overview.md"}],
        "tasks": [
            {
                "index": 0,
                "name": f"{title} set",
                "description": f"Translate {', '.join(settings.tracks)}",
                "scoring_program": "scoring_program/",
                "reference_data": "reference_data/",
            }
        ],
        "phases": [
            {
                "index": 0,
                "name": title,
                "description": "Official runs" if settings.split == "test" else "Practice runs",
                "start": _utc(start),
                **({"end": _utc(phase.closes)} if phase.closes else {}),
                "max_submissions": phase.runs_per_team or _UNLIMITED,
                "max_submissions_per_day": phase.runs_per_day or _UNLIMITED,
                "hide_output": hidden,
                "hide_score_output": hidden,
                "public_data": "public_data.zip",
                "tasks": [0],
            }
        ],
        "leaderboards": [
            {
                "title": "Ranking",
                "key": "ranking",
                "hidden": hidden,
                "submission_rule": "Force_Last",
                "columns": _columns(settings),
            }
        ],
    }


def _columns(settings: Settings) -> list[dict[str, Any]]:
    """The first column decides the rank."""
    several, scoring = len(settings.tracks) > 1, settings.scoring
    metrics = {name: ranked_metric(name, scoring) for name in scoring.metrics}
    mean = (f"Mean {metrics[settings.metric].title}", MEAN_KEY, settings.metric)
    columns = [mean] if several else []
    for metric in sorted(settings.scoring.metrics, key=lambda name: name != settings.metric):
        for track in settings.tracks:
            title = f"{track} {metrics[metric].title}" if several else metrics[metric].title
            columns.append((title, settings.key(track, metric), metric))
    for _, key, _ in columns:
        if len(key) > _MAX_KEY_LENGTH:
            raise InputError(f"'{key}' is too long for Codabench. Export each `track=` on its own.")
    return [
        {
            "title": title[:_MAX_KEY_LENGTH],
            "key": key,
            "index": index,
            "sorting": "desc" if metrics[metric].sign > 0 else "asc",
        }
        for index, (title, key, metric) in enumerate(columns)
    ]


def _utc(moment: datetime) -> str:
    """Text, which YAML quotes. Codabench takes a bare timestamp for the start of its day."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _overview(task: Task, tracks: Sequence[Track], settings: Settings, hidden: bool) -> str:
    names = "\n".join(f"- {track_title(track)}: `{track.name}.txt`" for track in tracks)
    metric = escape_markdown(ranked_metric(settings.metric, settings.scoring).title)
    ranking = f"Your latest submission is ranked, by {metric}."
    if len(tracks) > 1:
        skipped = settings.skipped_score
        ranking = (
            f"Your latest submission is ranked, by its mean {metric} over the tracks, so put all "
            "your tracks in one zip. "
            + ("It needs them all." if skipped is None else f"A skipped one counts as {skipped:g}.")
        )
    if hidden:
        ranking += " Submissions wait unscored until the organizers publish the results."
    else:
        ranking += " Let each be scored before you send the next."
    if any(each.part for each in settings.tracks.values()):
        ranking += " Scores are on a part of the test set."
    parts = [
        f"# {escape_markdown(task.rules.name)}",
        task.rules.description,
        "## Submitting",
        f"Translate the {settings.split} source in the public data, one UTF-8 line for each line. "
        "Check it with `mtkit check`, and send it in a zip under its track's name:",
        names,
        ranking,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _logo() -> bytes:
    """Three bars, as of a ranking. Codabench takes no bundle without a logo."""
    from PIL import Image, ImageDraw

    logo, output = Image.new("RGB", (256, 256), "#0b7568"), io.BytesIO()
    for row, right in enumerate((208, 168, 120)):
        ImageDraw.Draw(logo).rounded_rectangle(
            (48, 62 + 50 * row, right, 94 + 50 * row), 8, "white"
        )
    logo.save(output, "PNG")
    return output.getvalue()
