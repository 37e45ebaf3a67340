"""Closing a round, which stores a score for each run as any other scorer does."""

import json
import sqlite3
from dataclasses import replace

import numpy as np

from mtkit.metrics.ratings import mean_ratings

from ..base.errors import InputError
from ..base.hashing import digest
from ..store.connection import reading, writing
from ..store.runs import Run, primary_runs
from ..store.scores import Origin, StoredScore, pack, save_scores, select_scores
from ..task import Task, Track
from ..task.rules import HUMAN
from .ratings import Ratings, select_ratings
from .rounds import Round, counting_round, select_round

# Raise this when the same ratings would give other scores.
METHOD_VERSION = 1
SIMULATED_NOTE = "The human scores are simulated: no person gave these ratings."


def close_round(task: Task, round: Round, *, keep_failed: bool = False) -> None:
    """Take no more answers, and give the scores to the leaderboard."""
    with writing(task) as database:
        round = select_round(database, round.id)
        # A discarded round comes back as it was.
        keep_failed = keep_failed or (round.state == "discarded" and round.keep_failed)
        store_scores(task, database, round, keep_failed)


def store_scores(
    task: Task, database: sqlite3.Connection, round: Round, keep_failed: bool = False
) -> Round:
    """A run has one human score, so a track has one round with an `outcome`: the last stored."""
    round.require_fit(task, database)
    ratings = select_ratings(database, round, keep_failed)
    run_ids, scores = ratings.scored_runs()
    if len(run_ids) < len(ratings.runs):
        raise InputError(
            f"Round {round.id} has too few ratings that count to score every run. "
            "`mtkit human results` shows whose answers are missing or left out, and why."
        )
    outcome = signature(round, ratings, keep_failed), digest([scores.tobytes()])
    domains = domain_numbers(round, scores.shape[1])
    for run_id, mean, row in zip(run_ids, mean_ratings(scores, domains), scores, strict=True):
        statistics = pack(np.stack([row, domains], axis=1))
        save_scores(database, run_id, [StoredScore(HUMAN, *outcome, float(mean), None, statistics)])
    database.execute("UPDATE human_rounds SET outcome = NULL WHERE track = ?", (round.track,))
    database.execute(
        "UPDATE human_rounds SET state = 'closed', keep_failed = ?, outcome = ? WHERE id = ?",
        (keep_failed, json.dumps(outcome), round.id),
    )
    return select_round(database, round.id)


def domain_numbers(round: Round, segments: int) -> np.ndarray:
    """For each of the round's segments, which of the equally weighted parts it is in."""
    return np.unique(round.domains or [""] * segments, return_inverse=True)[1]


def human_origin(task: Task, track: Track) -> Origin | None:
    """Which stored human scores the leaderboard shows, if a closed round counts."""
    round = counting_round(task, track)
    if round and not round.outcome:  # Another round's scores, or an older mtkit's, took its place.
        with writing(task) as database:
            round = select_round(database, round.id)
            if round.state == "closed":
                round = store_scores(task, database, round, round.keep_failed)
    if not round or not round.outcome:
        return None
    signature, basis = json.loads(round.outcome)
    origin = Origin(HUMAN, signature, (basis,))
    primary = primary_runs(task, track.name)
    with reading(task) as database:
        scores = select_scores(database, primary, [origin])
    unrated = [run for run in primary if not scores[run.id]]
    return replace(origin, notes=notes(round, unrated)) if unrated != primary else None


def notes(round: Round, unrated: list[Run]) -> tuple[str, ...]:
    """For any table of the scores. A run never inherits the ratings of the one that it replaced."""
    teams = ", ".join(run.team for run in unrated)
    lines = {
        SIMULATED_NOTE: round.simulated,
        f"No human score, as the primary run was not rated: {teams}.": unrated,
    }
    return tuple(line for line, holds in lines.items() if holds)


def signature(round: Round, ratings: Ratings, keep_failed: bool) -> str:
    kind = "imported" if round.imported_from else "real"
    parts = {
        "ratings": "simulated" if round.simulated else kind,
        "scale": round.scale,
        "score": "raw" if round.is_esa else "z",
        "domains": round.domains and len(set(round.domains)),
        "round": round.id,
        "segments": int((~np.isnan(ratings.scored_runs()[1])).any(axis=0).sum()),
        "raters": sum(rater.counted for rater in ratings.raters) or None,
        "failed": "kept" if keep_failed else None,
        "test": "signed-rank",
        "version": METHOD_VERSION,
    }
    return "|".join(f"{key}:{value}" for key, value in parts.items() if value is not None)
