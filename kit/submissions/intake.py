"""Taking a run: the one path from a file to an acknowledged score, for commands, pages and API."""

import hashlib
import json
import sqlite3
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any

from ..base.errors import InputError, one_of
from ..base.refusals import (
    BadFile,
    NotAllowed,
    PhaseClosed,
    Refusal,
    StaleScores,
    SuspectFile,
    refused_as,
)
from ..formats.display.table import plain
from ..formats.text import read_bytes
from ..formats.translations import read_translations
from ..store.connection import insert, now, reading, stamp, writing
from ..store.queue import Job, pending_json
from ..store.runs import DESCRIPTION_FIELDS, Run
from ..store.scores import StoredScore, save_scores
from ..store.sources import remember
from ..task import Task, Track, access
from ..task.rules import PHASES
from ..task.scoring import TrackScorer
from ..task.teams import (
    Caller,
    clean_name,
    ensure_team,
    name_key,
    present_name,
    require_no_baseline,
    team_runs,
)
from . import description
from .checks import Verdict, check_lines
from .choices import mark_primary, mark_restored, why_not_restorable
from .quota import Quota
from .rescoring import update_versions
from .upload_names import named_roles, named_track, read_path

MAX_UPLOAD_BYTES = 32 * 2**20

# A team's files are taken one at a time. So its quota is known before a file is scored, and it
# cannot fill the processors.
_turns: defaultdict[tuple[Path, str], threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class Upload:
    """A file and what its sender says of it. `None` leaves it to the name, or as it was.

    `team`, `baseline` and `received_at` are the organizer's to set. Without `received_at`, an
    organizer's upload is held to no deadline and no daily quota.
    """

    name: str
    content: bytes
    track: str | None = None
    phase: str | None = None
    primary: bool | None = None
    constrained: bool | None = None
    description: str | None = None
    insist: bool = False
    team: str | None = None
    baseline: bool = False
    received_at: datetime | None = None
    base_model: str | None = None
    parameters: str | None = None
    data_used: str | None = None
    paper: str | None = None


@dataclass(frozen=True)
class Receipt:
    """`scores` holds what the caller may see, which can be nothing. Slow ones are `pending`."""

    run: Run
    duplicate: bool
    visibility: access.Visibility
    scores: dict[str, float]
    signatures: dict[str, str]
    quota: Quota
    remarks: list[str]
    pending: list[Job]

    def to_json(self) -> dict[str, Any]:
        return self.run.to_json() | {
            "sha256": self.run.sha256,
            "duplicate": self.duplicate,
            "visibility": self.visibility,
            "scores": {
                metric: {"score": score, "signature": self.signatures[metric]}
                for metric, score in self.scores.items()
            },
            "pending": pending_json(self.pending)[self.run.id],
            "runs_left": asdict(self.quota),
            "remarks": self.remarks,
        }


def check(upload: Upload, track: Track, split: str) -> Verdict:
    """Read and check a submission without references; raise `BadFile` unless it can be taken."""
    name, content = upload.name, upload.content
    if len(content) > MAX_UPLOAD_BYTES:
        raise BadFile(f"{name} is over the limit of {MAX_UPLOAD_BYTES >> 20} MiB. Send one run.")
    with refused_as(BadFile):
        hypotheses = read_translations(name, content, track.source_text(split))
    verdict = check_lines(name, hypotheses, track, split, baseline=upload.baseline)
    if verdict.errors:
        raise BadFile("\n".join(verdict.errors))
    if verdict.doubts and not upload.insist:
        advice = "If the file is right as it is, send it with `insist=True`, which marks the run."
        raise SuspectFile("\n".join([*verdict.doubts, advice]))
    return verdict


def check_file(
    task: Task | Path | str,
    path: Path | str,
    track: str | None = None,
    phase: str | None = None,
    remark: Callable[[str], object] = warnings.warn,
) -> tuple[Track, str, int]:
    """Check a file as the organizers will. Returns its track, its phase and its number of lines.

    `remark` is told of each fault that does not refuse the file.
    """
    chosen, split = destination(Task.open(task), str(path), track, phase)
    upload = Upload(str(path), read_bytes(Path(path), MAX_UPLOAD_BYTES, unpack=False))
    verdict = check(upload, chosen, split)
    for each in verdict.remarks:
        remark(each)
    return chosen, split, len(verdict.lines)


def destination(
    task: Task, file_name: str, track: str | None, phase: str | None
) -> tuple[Track, str]:
    """The track and the phase that a file is for.

    The file's name can give either. Otherwise the phase is test, or dev until that begins.
    """
    with refused_as():
        named = None
        if track is None and len(task.tracks) > 1:
            named = named_track(read_path(PurePath(file_name).name, task.tracks), task.tracks)
        chosen = named or task.track(track)
        if phase is None:
            has_begun = task.rules.phases.test.has_opened(now()) and chosen.has("test")
            is_practice = not has_begun or "dev" in named_roles(file_name)
            phase = "dev" if task.rules.phases.dev and is_practice else "test"
        phase = one_of("phase", phase, PHASES)
    if not chosen.has(phase):
        raise Refusal(
            f"Track {chosen.name} has no {phase} set here. Name the other with `phase=`, or "
            "download the task again once the organizers have released that set."
        )
    return chosen, phase


def submit(
    task: Task,
    caller: Caller,
    upload: Upload,
    *,
    arrived: datetime | None = None,
    roles: frozenset[str] | None = None,
    renew: bool = True,
) -> Receipt:
    """Check a run, and store it with its quick scores. The same file again adds and costs nothing.

    `arrived` is the server's own clock when the file came, so that its queue makes nobody late.
    `roles` is what a path says of the run, by default the file's name. It speaks once, so that
    sending the file again does not undo what was chosen since. `renew` makes a file that is a run
    already the team's latest again.
    """
    entry = _Entry(task, caller, upload, arrived or now(), roles)
    with _turns[task.folder, name_key(entry.team)]:
        with reading(task) as database:
            if not (earlier := entry.earlier(database)):
                entry.admit(database)
        current = TrackScorer.of(task, entry.track, entry.phase)
        if earlier is None:
            verdict, scores = entry.score(current)
        if (earlier is None or earlier.late) and not entry.is_late():
            update_versions(task, entry.track, entry.phase, current)
        with writing(task) as database:
            # Another process may have spent the quota, or taken this very file, meanwhile.
            if earlier := entry.earlier(database) or earlier:
                run_id = earlier.id
                if entry.is_in_time():
                    entry.amend(database, earlier, renew)
            else:
                entry.admit(database)
                run_id = entry.insert(database, verdict, current.sources)
                save_scores(database, run_id, scores)
        return entry.receipt(run_id, current, duplicate=earlier is not None)


class _Entry:
    """An upload with its team, track, phase and time settled."""

    def __init__(
        self,
        task: Task,
        caller: Caller,
        upload: Upload,
        arrived: datetime,
        roles: frozenset[str] | None,
    ) -> None:
        caller.require("team", "organizer")
        if not caller.is_organizer and (upload.team or upload.baseline or upload.received_at):
            raise NotAllowed("Only an organizer can name the team, a baseline or the time.")
        if caller.is_organizer and not upload.team:
            raise Refusal("Name the team whose run this is, with `team=`.")
        if upload.received_at and upload.received_at > arrived:
            raise Refusal(
                f"{task.rules.show_time(upload.received_at, 'seconds')} is in the future. Give the "
                "time when the file came, or leave out `received_at=`."
            )
        self.task, self.caller, self.upload = task, caller, upload
        self.track, self.phase = destination(task, upload.name, upload.track, upload.phase)
        if upload.primary and self.phase == "dev":
            raise Refusal("Dev runs are for practice and are never primary. Leave out `primary=`.")
        self.team = present_name(task, clean_name(upload.team)) if upload.team else caller.name
        self.moment = upload.received_at or arrived
        self.is_timed = not caller.is_organizer or upload.received_at is not None
        self.sha256 = hashlib.sha256(upload.content).hexdigest()
        self.file_name = plain(PurePath(upload.name).name).strip()[-200:]
        said = description.checked({name: getattr(upload, name) for name in DESCRIPTION_FIELDS})
        self.said = {name: text for name, text in said.items() if text}
        self.roles = named_roles(upload.name) if roles is None else roles
        self.check_remarks: list[str] = []

    def team_runs(self, database: sqlite3.Connection) -> list[Run]:
        return team_runs(database, self.team, self.track.name, self.phase)

    def earlier(self, database: sqlite3.Connection) -> Run | None:
        """The run that this file already is, if any."""
        runs = self.team_runs(database)
        return next((run for run in runs if run.sha256 == self.sha256 and not run.set_aside), None)

    def require_in_time(self) -> None:
        if not self.caller.is_organizer:
            access.require_changeable(self.task, self.track, self.phase, self.moment)
        elif self.is_timed:
            access.require_open(self.task, self.phase, self.moment)

    def is_in_time(self) -> bool:
        try:
            self.require_in_time()
        except PhaseClosed:
            return False
        return True

    def is_late(self) -> bool:
        ended = access.ended_by(self.task, self.track, self.phase, self.moment)
        return bool(ended) and not self.upload.baseline

    def admit(self, database: sqlite3.Connection) -> None:
        """Refuse unless there is time and room for a new run."""
        self.require_in_time()
        if not self.upload.baseline:
            if self.caller.is_organizer:
                require_no_baseline(database, self.team)
            quota = Quota.after(self.team_runs(database), self.task.rules, self.phase, self.moment)
            quota.require_room(self.task.rules, self.track, self.phase, daily=self.is_timed)

    def score(self, current: TrackScorer) -> tuple[Verdict, list[StoredScore]]:
        verdict = check(self.upload, self.track, self.phase)
        self.check_remarks = verdict.remarks
        try:
            return verdict, current.score(verdict.lines, current.rules.quick_metrics)
        except InputError as error:
            raise BadFile(f"{self.upload.name}: {error}") from None

    def insert(self, database: sqlite3.Connection, verdict: Verdict, sources: list[str]) -> int:
        constrained, roles = self.upload.constrained, self.roles
        run = {
            "team_id": ensure_team(database, self.team),
            "track": self.track.name,
            "phase": self.phase,
            "file_name": self.file_name,
            "sha256": self.sha256,
            "received_at": stamp(self.moment),
            "description": "",
            **self.said,
            "constrained": "unconstrained" not in roles if constrained is None else constrained,
            "baseline": self.upload.baseline,
            "late": self.is_late(),
            "doubts": json.dumps(verdict.doubts),
            "chosen": -1 if "contrastive" in roles else 0,
            "source_hash": remember(database, sources),
        }
        run_id = insert(database, "runs", **run)
        segments = json.dumps(verdict.lines, ensure_ascii=False)
        database.execute(
            "INSERT INTO files VALUES (?, ?, ?)", (run_id, self.upload.content, segments)
        )
        if self.upload.primary or (self.upload.primary is None and "primary" in roles):
            mark_primary(database, run_id, by_name=not self.upload.primary)
        return run_id

    def amend(self, database: sqlite3.Connection, run: Run, renew: bool) -> None:
        """A file sent again can correct what was said of it. Its own team also restores it so."""
        upload, moment, is_late = self.upload, stamp(self.moment), self.is_late()
        description.save(database, run.id, self.said)
        database.execute(
            "UPDATE runs SET constrained = coalesce(?, constrained), baseline = baseline OR ? "
            "WHERE id = ?",
            (upload.constrained, upload.baseline, run.id),
        )
        if run.late and not is_late:
            query = "UPDATE runs SET late = 0, received_at = min(received_at, ?) WHERE id = ?"
            database.execute(query, (moment, run.id))
        elif renew and not is_late and "contrastive" not in self.roles:
            database.execute(
                "UPDATE runs SET resent_at = :moment, file_name = :name, chosen = max(chosen, 0) "
                "WHERE id = :id AND coalesce(resent_at, received_at) < :moment",
                {"moment": moment, "name": self.file_name, "id": run.id},
            )
        if not self.caller.is_organizer and not why_not_restorable(self.task, self.caller, run):
            mark_restored(database, run.id)
        if upload.primary:
            mark_primary(database, run.id)

    def receipt(self, run_id: int, current: TrackScorer, *, duplicate: bool) -> Receipt:
        visibility = access.score_visibility(self.task, self.track, self.caller, self.phase)
        with reading(self.task) as database:
            runs = self.team_runs(database)
            run = next(run for run in runs if run.id == run_id)
            origins = current.origins(database)
            scope = current.scope(partial=visibility == "partial")
            scores = {}
            with suppress(StaleScores):  # A file that came again may have been scored long ago.
                if visibility != "hidden":
                    scores = current.scores_in(scope, database, [run], origins)[run_id]
            signatures = {each.metric: each.signature + scope.label for each in origins}
            pending = current.jobs(database, [run])
        quota = Quota.after(runs, self.task.rules, self.phase, self.moment)
        return Receipt(
            run,
            duplicate,
            visibility,
            {metric: scores[metric] for metric in signatures if metric in scores},
            signatures,
            quota,
            self.remarks(run, duplicate) + self.check_remarks,
            pending,
        )

    def remarks(self, run: Run, duplicate: bool) -> list[str]:
        rules = self.task.rules
        phase = rules.phase(self.phase)
        if run.late:
            return [
                "A late run came after its track was published, and is not ranked. If it came in "
                f"time, {rules.organizers} can submit it again with `received_at=`."
            ]
        if reason := why_not_restorable(self.task, self.caller, run):
            return [reason]
        if duplicate and not self.is_in_time():
            return ["The phase is closed, so sending the file again changed nothing."]
        is_excused = not (self.is_timed or run.baseline or self.is_late())
        if is_excused and phase and phase.closes and phase.has_closed(self.moment):
            return [
                f"The deadline has passed ({rules.show_time(phase.closes)}), but an organizer's "
                "import still counts. To apply the deadline, give `received_at=`."
            ]
        return []
