"""The scoring program of a Codabench bundle. Participants may read all that it prints."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from mtkit.metrics import Scorer, get_metric

from ..base.errors import InputError
from ..base.versions import read_json
from ..formats.archive import is_litter
from ..formats.text import read_limited
from ..task import Track
from ..task.rules import Languages, Scoring
from ..task.scopes import scope_of
from .intake import MAX_UPLOAD_BYTES, Upload, check
from .upload_names import named_track, read_path

FORMAT = 1
SETTINGS_FILE = "bundle.json"
MEAN_KEY = "mean"
_MAX_FILES = 1000


class BundledTrack(Languages):
    """`part` indexes the segments to report on, where that is not all of them."""

    scoring: Scoring
    signatures: dict[str, str]
    part: list[int] | None


class Settings(BaseModel):
    """`skipped_score` is a skipped track's share of the mean; without it none may be skipped."""

    format: int = FORMAT
    split: str
    scoring: Scoring
    metric: str
    skipped_score: float | None
    tracks: dict[str, BundledTrack]
    organizers: str

    def key(self, track: str, metric: str) -> str:
        """A leaderboard column's key, such as `chrfpp` or, among several tracks, `bn_en_chrfpp`."""
        name = f"{track}_{metric}" if len(self.tracks) > 1 else metric
        return re.sub(r"\W", "_", name.replace("+", "p"))


def main(arguments: Sequence[str]) -> None:
    references, submission, output = map(Path, arguments)
    try:
        scores = score_submission(references, submission)
    except InputError as error:
        sys.exit(f"Error: {error}")
    output.mkdir(parents=True, exist_ok=True)
    (output / "scores.json").write_text(json.dumps(scores), encoding="utf-8")
    print("The submission was scored.")


def score_submission(references: Path, submission: Path) -> dict[str, float]:
    settings = read_json(references / SETTINGS_FILE, Settings, FORMAT, "Export the bundle again.")
    try:
        return _scores(settings, references, submission)
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001  Its message or its traceback could quote a reference.
        raise InputError(
            f"The scoring program failed ({type(error).__name__}). Tell {settings.organizers}."
        ) from None


def _scores(settings: Settings, references: Path, submission: Path) -> dict[str, float]:
    tracks = [
        Track(references, name, each.source, each.target) for name, each in settings.tracks.items()
    ]
    scores: dict[str, float] = {}
    files = _files_by_track(submission, tracks)
    skipped = [track.name for track in tracks if track not in files]
    # Codabench would put a row that has no mean in first place.
    if skipped and settings.skipped_score is None:
        raise InputError(f"The zip has no file for {', '.join(skipped)}. Send every track's.")
    shares = [settings.skipped_score or 0.0 for _ in skipped]
    for track, path in files.items():
        name = path.relative_to(submission).as_posix()
        with path.open("rb") as file:
            content = read_limited(file, name, MAX_UPLOAD_BYTES)
        # Codabench has no way to insist, so what is only doubted is scored.
        verdict = check(Upload(name, content, insist=True), track, settings.split)
        for doubt in verdict.doubts + verdict.remarks:
            print(f"Warning: {doubt}", file=sys.stderr)
        measured = _measure(verdict.lines, track, settings)
        scores |= {settings.key(track.name, metric): each for metric, each in measured.items()}
        shares.append(measured[settings.metric])
    if len(tracks) > 1:
        scores[MEAN_KEY] = fmean(shares)
    return scores


def _measure(lines: list[str], track: Track, settings: Settings) -> dict[str, float]:
    bundled = settings.tracks[track.name]
    test = track.test_set(settings.split)
    scorer = Scorer(
        test.scored.references,
        source=test.scored.lines,
        settings=bundled.scoring.settings(track.target_language),
    )
    if scorer.signatures != bundled.signatures:
        raise InputError(
            f"This image would not score as the task does. Ask {settings.organizers} to build it "
            "from the bundle's Dockerfile."
        )
    scope = scope_of(test.layout, bundled.scoring, part=bundled.part)
    return {
        metric: scope.score(score.statistics, get_metric(metric))
        for metric, score in scorer.score(test.scored_only(lines)).scores.items()
    }


def _files_by_track(submission: Path, tracks: Sequence[Track]) -> dict[Track, Path]:
    """Files may lie in any folder. With one track, a lone file needs no particular name."""
    names = []
    for count, path in enumerate(submission.rglob("*")):
        if count > _MAX_FILES:
            raise InputError(f"The zip holds over {_MAX_FILES:,} files. Send translations only.")
        name, lowered = path.relative_to(submission).as_posix(), path.name.lower()
        aside = is_litter(name) or lowered.startswith("readme") or lowered == "metadata"
        if path.is_file() and not path.is_symlink() and not aside:
            names.append(name)
    found: dict[Track, str] = {}
    for name in sorted(names):
        try:
            track = named_track(read_path(name, tracks), tracks)
        except InputError:
            track = None
        if len(names) == len(tracks) == 1:
            track = tracks[0]
        if track in found:
            raise InputError(f"{found[track]} and {name} are both for {track.name}. Send one.")
        if track:
            found[track] = name
    # A file that is ignored could be a track's, which would then count as skipped.
    unplaced = sorted(set(names) - set(found.values()))
    if not found or (unplaced and len(found) < len(tracks)):
        problem = f"{unplaced[0]} names no track" if unplaced else "The zip holds no translation"
        wanted = ", ".join(f"{track.name}.txt" for track in tracks)
        raise InputError(f"{problem}. Name each file after its track: {wanted}.")
    return {track: submission / name for track, name in found.items()}
