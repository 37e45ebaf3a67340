"""Giving runs segment scores that were computed elsewhere, such as MetricX's or an LLM's."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, groupby
from pathlib import Path

import numpy as np

from mtkit.metrics.registry import metric_key

from ..base.errors import InputError, counted, some, unknown
from ..formats.documents import Layout, may_be
from ..formats.scores import SegmentScore, read_scores
from ..store.connection import reading, writing
from ..store.runs import Run, select_runs
from ..store.scores import StoredScore, save_scores
from ..task import RULES_FILE, Task, Track
from ..task.rules import AUTORANK, HUMAN
from ..task.scoring import TrackScorer
from ..task.teams import by_team_name, name_key

_METRIC_NAME = re.compile(r"\w[\w .+/@()-]{0,59}")

# By metric, and by the system as it is named.
_Scores = dict[tuple[str, str], list[SegmentScore]]


@dataclass(frozen=True)
class ImportedScores:
    """`runs` holds the runs that got scores, by track and metric."""

    runs: dict[tuple[str, str], list[Run]]
    remarks: list[str]

    def __str__(self) -> str:
        lines = [
            f"{track}: {metric} scores of {counted(len(runs), 'run')}."
            for (track, metric), runs in self.runs.items()
        ]
        return "\n".join(lines + self.remarks)


def import_scores(
    task: Task | Path | str,
    files: Iterable[Path | str] | Path | str,
    *,
    track: str | None = None,
    metric: str | None = None,
    lower_is_better: bool | None = None,
    primary: bool = False,
) -> ImportedScores:
    """Store the scores of all the files, or of none, and list their metrics in the task's rules.

    `metric` names the scores of a file that names none, and else picks one of its metrics. A system
    is a team or `run N`. `primary` confirms that, of a team's several runs, the primary one was
    scored. Importing again replaces a run's scores.
    """
    paths = [Path(files)] if isinstance(files, Path | str) else list(map(Path, files))
    with Task.open(task).locked() as task:
        found, remarks = _by_track(task, paths, track, metric)
        titles = {metric_key(title): title for each in found.values() for title, _ in each}
        titles |= {
            name: title for name, title in task.rules.scoring.imports.items() if name in titles
        }
        if lower_is_better and len(titles) > 1:
            raise InputError(
                f"The files have several metrics: {some(titles.values())}. "
                "Use `metric=` to name the one for which lower is better."
            )
        scores = [
            each for key in found for each in _stored(task, key, found[key], primary, remarks)
        ]
        if not scores:
            raise InputError(" ".join(["No run got a score.", *remarks, "Check the files."]))
        listed = dict(task.rules.scoring.imported)
        for title in titles.values():
            if title not in listed or lower_is_better is not None:
                listed[title] = "lower" if lower_is_better else "higher"
            remarks.append(f"{title}: {listed[title]} is better.")
        if listed != task.rules.scoring.imported:
            task = task.with_rule(("scoring", "imported"), listed)
        runs = defaultdict(list)
        with writing(task) as database:
            for run, score in scores:
                save_scores(database, run.id, [score])
                runs[run.track, titles[score.metric]].append(run)
    for each in found:
        remarks += _lacking(task, each, titles)
    return ImportedScores(dict(runs), remarks)


def _by_track(
    task: Task, paths: list[Path], track: str | None, metric: str | None
) -> tuple[dict[Track, _Scores], list[str]]:
    """The scores that were asked for, and a remark on any others."""
    found: dict[Track, _Scores] = defaultdict(lambda: defaultdict(list))
    track_of, key = cache(partial(_track, task, track)), cache(metric_key)
    pairs, metrics = set(), set()
    for row in (row for path in paths for row in read_scores(path)):
        if not (title := row.metric or (metric or "").strip()):
            raise InputError(f"{row.place}: the file names no metric. Name it with `metric=`.")
        if metric and key(title) != key(metric):
            metrics.add(title)
        elif chosen := track_of(row.pair):
            found[chosen][title, row.system].append(row)
        else:
            pairs.add(row.pair)
    remarks = [f"Scores for other tracks were skipped: {some(sorted(pairs))}."] if pairs else []
    if metric and metrics and not found and not pairs:
        raise unknown("metric", metric, sorted(metrics))
    if not found:
        raise InputError(" ".join(["The files hold no scores for this task.", *remarks]))
    return found, remarks


def _track(task: Task, chosen: str | None, pair: str) -> Track | None:
    """WMT names a pair with its regions, as in en-bn_BD."""
    if not pair:
        return task.track(chosen)
    tracks, languages = task.chosen_tracks(chosen), pair.partition("-")[::2]
    fitting = [each for each in tracks if each.name == pair.lower()] or [
        each for each in tracks if all(map(may_be, languages, each.languages))
    ]
    if len(fitting) > 1:
        raise InputError(f"'{pair}' fits {some(t.name for t in fitting)}. Name one with `track=`.")
    return next(iter(fitting), None)


def _stored(
    task: Task, track: Track, given: _Scores, primary: bool, remarks: list[str]
) -> list[tuple[Run, StoredScore]]:
    scorer = TrackScorer.of(task, track, "test")
    with reading(task) as database:
        every = select_runs(database, track.name, "test")
        scorer.complete_scores(database, runs := [run for run in every if run.counts])
        held = scorer.valid_scores(database, every)
    numbered = {
        name_key(n): run for run in every for n in (f"run {run.id}", f"{run.team} (run {run.id})")
    }
    teams = by_team_name(task, every)
    rows: dict[tuple[str, Run], list[SegmentScore]] = defaultdict(list)
    unranked = set()
    for (title, system), each in given.items():
        _check_name(task, title, each[0].place)
        if not (run := teams.get(key := name_key(system)) or numbered.get(key)):
            error = unknown("system", system, [run.label for run in runs])
            raise InputError(f"{each[0].place}, for {track.name}: {error}")
        if run.primary if key in teams else not run.set_aside:
            rows[metric_key(title), run] += each
        else:
            unranked.add(system)
    stored, nulls, lines = [], 0, _document_lines(scorer.test.layout)
    for (metric, run), each in rows.items():
        scores = _in_order(each, scorer.test.layout, lines)
        nulls += int(np.isnan(scores).sum())
        if np.isnan(scores).all():
            continue
        stored.append((run, score := scorer.imported(metric, run, scores)))
        if name_key(each[0].system) in teams and held[run.id].get(metric) != score.score:
            others = {
                other.id: held[other.id].get(metric) == score.score
                for other in every
                if other.team_id == run.team_id
                and not other.set_aside
                and (metric, other) not in rows
            }
            _require_no_other(run, others, primary, each[0].place)
    if unranked:
        remarks.append(f"{track.name}: skipped teams with no ranked run: {some(sorted(unranked))}.")
    if nulls:
        remarks.append(f"{track.name}: null scores, which are left out of the means: {nulls:,}.")
    return stored


def _require_no_other(run: Run, others: dict[int, bool], primary: bool, place: str) -> None:
    """A team's name does not say which of its runs was scored, and the primary one can change.

    `others` tells, for each of its runs that the files do not name, if it has these very scores.
    """
    if same := [number for number, has_them in others.items() if has_them]:
        raise InputError(
            f"{place}: these are the scores of run {same[0]}, but the primary run of "
            f"{run.team} is now {run.id}. Score that one, or name the system 'run {same[0]}'."
        )
    if others and not primary:
        raise InputError(
            f"{place}: which run of {run.team} was scored? It has runs "
            f"{some(sorted([run.id, *others]))} in {run.track}. Name the system like "
            f"'run {run.id}', or add `primary=True` if you scored the runs that are primary now."
        )


def _check_name(task: Task, title: str, place: str) -> None:
    if not _METRIC_NAME.fullmatch(title):
        fix = "Use up to 60 letters, digits, spaces and .+-_/@()."
        raise InputError(f"{place}: '{title[:80]}' cannot name a metric. {fix}")
    # Imported metrics are listed for the whole task.
    own = (name for track in task.rules.tracks.values() for name in track.metrics or ())
    if metric_key(title) in (*task.rules.scoring.metrics, *own, HUMAN, AUTORANK):
        raise InputError(
            f"{place}: the task computes '{title}' itself. Give these scores another name, or "
            f"take it out of `metrics` in {RULES_FILE}."
        )


def _document_lines(layout: Layout) -> dict[str, list[int]]:
    """Each document's lines, from 0. WMT25's scores shorten `pair_#_domain_#_vid_X` to `X`."""
    whole, short, numbers = {}, defaultdict(list), count()
    for document in layout.documents:
        whole[document.id] = [next(numbers) for _ in document.keys]
        name = document.id.rpartition("_#_")[2]
        for each in {name, name.removeprefix("vid_")}:
            short[each].append(whole[document.id])
    return {name: lines[0] for name, lines in short.items() if len(lines) == 1} | whole


def _in_order(rows: list[SegmentScore], layout: Layout, lines: dict[str, list[int]]) -> np.ndarray:
    """One system's score for each scored segment. Scores of the other segments are passed over."""
    every = range(len(layout.is_scored))
    found: dict[int, SegmentScore] = {}
    surplus = []
    for row in rows:
        span = lines.get(row.document, []) if row.document else every
        if not 1 <= row.number <= len(span):
            surplus.append(row)
        elif (first := found.setdefault(span[row.number - 1], row)) is not row:
            raise InputError(
                f"{row.place}: {row.system} has a second score for {_segment(row)}. "
                f"The first is in {first.place}. Keep one."
            )
    problems = []
    if surplus:
        fix = (
            "Check that the track was added with its documents' ids"
            if surplus[0].document
            else f"Its lines are 1 to {len(every):,}"
        )
        problems.append(
            f"{surplus[0].place}: {rows[0].system} has scores for segments not in the test set: "
            f"{some(map(_segment, surplus), 5)}. {fix}."
        )
    if missing := [line for line in layout.scored_lines if line not in found]:
        problems.append(
            f"{rows[0].place.rpartition(', line')[0]}: {rows[0].system} has no "
            f"{rows[0].metric or 'score'} for {_spans(missing, layout)}. "
            "Add a score for each segment, or null."
        )
    if problems:
        raise InputError("\n".join(problems))
    return np.array([found[line].score for line in layout.scored_lines])


def _segment(row: SegmentScore) -> str:
    return f"paragraph {row.number} of '{row.document}'" if row.document else f"line {row.number}"


def _spans(lines: list[int], layout: Layout) -> str:
    """Neighbours in one document are named together."""
    names, is_flat = [], layout.is_flat

    def document(line: int) -> str:
        return "" if is_flat else f" (document '{layout.line_documents[line].id}')"

    for (_, name), group in groupby(enumerate(lines), lambda at: (at[1] - at[0], document(at[1]))):
        first, *rest = (line + 1 for _, line in group)
        names.append((f"lines {first} to {rest[-1]}" if rest else f"line {first}") + name)
    return some(names, 5)


def _lacking(task: Task, track: Track, titles: dict[str, str]) -> list[str]:
    with reading(task) as database:
        runs = [run for run in select_runs(database, track.name, "test") if run.primary]
        scores = TrackScorer.of(task, track, "test").valid_scores(database, runs)
    return [
        f"{track.name}: these primary runs have no {title} score: {some(teams)}."
        for name, title in titles.items()
        if (teams := [run.team for run in runs if name not in scores[run.id]])
    ]
