"""Vega-Lite charts. Names go in as data, never into a field name or an expression."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import pandas as pd
import streamlit as st

from mtkit.ranking.standings import Standings, metric_heading, metric_sign, metric_title
from mtkit.report.analysis import Breakdown
from mtkit.task import Task

from .. import markup

# More would hide each other, and slow the browser at each change of a filter.
MAX_DOTS = 200
_LEGEND = {"orient": "top", "title": None, "labelLimit": 260}


def progress(task: Task, board: Standings, teams: Sequence[str] = ()) -> None:
    """Every run by its time, under the line of the best so far. `teams` are told apart."""
    entries = [entry for entry in board.entries if board.metric in entry.scores]
    if len(entries) < 2:
        return
    entries.sort(key=lambda entry: entry.run.received_at)
    others = "other teams" if teams else "a run"
    runs = pd.DataFrame(
        {
            # Drawn on a UTC scale, the task's wall-clock time shows whatever the browser's zone.
            "time": [
                f"{entry.run.received_at.astimezone(task.rules.zone):%Y-%m-%dT%H:%M:%S.%f}"[:-3]
                + "Z"
                for entry in entries
            ],
            "team": [entry.run.team for entry in entries],
            "run": [entry.run.id for entry in entries],
            "score": [entry.scores[board.metric] for entry in entries],
        }
    )
    runs["best"] = runs.score.cummax() if metric_sign(board.metric) > 0 else runs.score.cummin()
    runs["group"] = runs.team.where(runs.team.isin(teams), others)
    lead = "Each dot is a run, and the line follows the best score so far."
    if len(runs) > MAX_DOTS:
        telling = (runs.best != runs.best.shift()) | runs.team.isin(teams)
        runs = runs[telling | (runs.index >= len(runs) - MAX_DOTS)]
        lead += f" Of the runs that set no record, the latest {MAX_DOTS} are drawn."
    heading = metric_heading(board.metric)
    y = {
        "type": "quantitative",
        "title": metric_title(board.metric),
        "scale": {"zero": False, "padding": 12},
    }
    points: dict[str, Any] = {
        "y": y | {"field": "score"},
        "tooltip": [
            {"field": "team", "title": "Team"},
            {"field": "run", "title": "Run"},
            {"field": "score", "title": heading, "format": ".2f"},
        ],
    }
    if teams:
        domain = [*dict.fromkeys(teams), others]
        points["color"] = {"field": "group", "scale": {"domain": domain}, "legend": _LEGEND}
    time: dict[str, Any] = {
        "field": "time",
        "type": "temporal",
        "scale": {"type": "utc", "padding": 12},
    }
    span = entries[-1].run.received_at - entries[0].run.received_at
    time["axis"] = {"tickCount": 5, "format": "%-d %b" if span.days > 4 else "%-d %b %H:%M"}
    if span < timedelta(minutes=10):
        time["axis"]["format"] = "%H:%M:%S"
    line = {"type": "line", "interpolate": "step-after", "color": "#8a9592", "strokeWidth": 1.5}
    spec = {
        "encoding": {"x": time | {"title": f"Received ({task.rules.zone_name})"}},
        "layer": [
            {"mark": line, "encoding": {"y": y | {"field": "best"}}},
            {"mark": {"type": "circle", "size": 80, "opacity": 0.85}, "encoding": points},
        ],
    }
    markup.section("Progress", lead)
    st.vega_lite_chart(runs, spec, height=280, alt=f"{heading} of each run by its time")


def breakdown(found: Breakdown, names: Sequence[str]) -> None:
    rows = [
        {"system": name, "bucket": label, "value": value, "count": count}
        for name, values in zip(names, found.values.tolist(), strict=True)
        for label, value, count in zip(found.labels, values, found.counts, strict=True)
    ]
    bucket = {"field": "bucket", "title": found.bucket_title}
    spec = {
        "mark": {"type": "line", "point": {"size": 70}},
        "encoding": {
            "x": bucket | {"type": "ordinal", "sort": found.labels, "axis": {"labelAngle": 0}},
            "y": {
                "field": "value",
                "type": "quantitative",
                "title": None,
                "scale": {"zero": False},
            },
            "color": {"field": "system", "scale": {"domain": list(names)}, "legend": _LEGEND},
            "tooltip": [
                {"field": "system", "title": "System"},
                bucket,
                {"field": "value", "title": "Score", "format": ".1f"},
                {"field": "count", "title": found.count_title, "format": ","},
            ],
        },
    }
    markup.section(found.title)
    st.vega_lite_chart(pd.DataFrame(rows), spec, height=320, alt=found.title)
