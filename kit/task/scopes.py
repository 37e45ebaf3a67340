"""Scores on a domain, on a part of the test set, or as a mean over domains, whatever the metric.

All come from the stored statistics, so none needs a run to be scored again.
"""

import math
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from mtkit.metrics.scope import Scope

from ..formats.documents import Layout
from ..store.runs import Run
from ..store.scores import Origin, load_score, unpack
from .metrics import ranked_metric
from .rules import Scoring


def scope_of(
    layout: Layout,
    scoring: Scoring,
    *,
    part: Iterable[int] | None = None,
    domain: str | None = None,
    lines: Sequence[int] | None = None,
) -> Scope:
    """For statistics with a row for each of these released `lines`, or for each scored line."""
    documents = [layout.line_documents[line] for line in lines or layout.scored_lines]
    ids, domains = [each.id for each in documents], [each.domain for each in documents]
    if domain:
        rows = (row for row, name in enumerate(domains) if name == domain)
        return replace(Scope.of(ids, rows), label=f"|domain:{domain}")
    return Scope.of(ids, part, domains if scoring.domains == "macro" else ())


def domain_names(layout: Layout) -> list[str]:
    """Those that have scored segments."""
    return sorted({layout.line_documents[line].domain for line in layout.scored_lines} - {""})


def narrow(
    database: sqlite3.Connection,
    runs: Iterable[Run],
    scores: dict[int, dict[str, float]],
    origin: Origin,
    scoring: Scoring,
    scope: Scope,
) -> None:
    """Replace one metric's scores by those in the scope. A run that has none there loses it."""
    metric, known = ranked_metric(origin.metric, scoring), _known(origin, scope)
    for run in runs:
        if metric.name in (own := scores[run.id]):
            if (key := (run.id, run.sha256, own[metric.name])) not in known:
                packed = load_score(database, run.id, metric.name).packed_statistics
                known[key] = metric.score(unpack(packed), scope)
            own[metric.name] = known[key]
            if math.isnan(known[key]):
                del own[metric.name]


@lru_cache(maxsize=512)
def _known(origin: Origin, scope: Scope) -> dict[tuple[int, str, float], float]:
    return {}
