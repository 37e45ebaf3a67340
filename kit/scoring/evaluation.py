"""Scored systems, with any tests and checks made on them, as JSON, tables or a data frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from mtkit.metrics import Comparison, Result, Scorer, compare, get_metric, to_frame
from mtkit.metrics.scope import Scope
from mtkit.metrics.significance import DEFAULT_SEED, check_test

from ..formats.display.table import Cell, Column, Table, as_json, escape_markdown, stack

if TYPE_CHECKING:
    import pandas as pd

    from mtkit.metrics.verify import Verification

_COUNTS = ("length", "edits", "substitutions", "deletions", "insertions")
_DETAIL_TITLES = {
    **{f"bleu_{order}": f"BLEU-{order}" for order in range(1, 5)},
    **{f"precision_{order}": f"P{order}" for order in range(1, 5)},
    "brevity_penalty": "BP",
}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Scored systems. It prints as a table, and `to_frame` gives the numbers.

    `hypotheses` and `results` have an entry for each system, in the order given.
    """

    scorer: Scorer
    hypotheses: Sequence[list[str]]
    results: Sequence[Result]
    warnings: Sequence[str] = ()
    comparisons: dict[str, Comparison] = field(default_factory=dict)
    test: dict[str, Any] = field(default_factory=dict)
    verification: Verification | None = None
    line_numbers: Sequence[int] = ()  # Each segment's, where the files have lines not scored.
    documents: Sequence[str] = ()  # Each segment's, where the files give them.

    @property
    def scope(self) -> Scope:
        return Scope.of(self.documents or range(len(self.hypotheses[0])))

    def compared(
        self, test: str = "bootstrap", samples: int | None = None, seed: int = DEFAULT_SEED
    ) -> Evaluation:
        """With 95% intervals, paired tests and rank ranges for every metric.

        `test` is "bootstrap" or "randomization". Tables show the p-value against the first system.
        """
        settings: dict[str, Any] = {
            "test": test,
            "samples": check_test(test, samples, seed),
            "seed": seed,
        }
        comparisons = {
            name: compare(self.results, name, documents=self.documents or None, **settings)
            for name in self.scorer.metrics
        }
        unit = {"unit": "document"} if self.scope.unit == "document" else {}
        return replace(self, comparisons=comparisons, test=settings | unit)

    def verified(self) -> Evaluation:
        """With every score recomputed by its reference library."""
        from mtkit.metrics.verify import Verification, verify

        systems = zip(self.hypotheses, self.results, strict=True)
        checks = [(result.name, verify(self.scorer, lines, result)) for lines, result in systems]
        return replace(self, verification=Verification(checks, self.scorer.metrics))

    def verdict(self) -> str:
        """What `verified` found, in one line."""
        return str(self.verification or "")

    def to_frame(self, *, segments: bool = False) -> pd.DataFrame:
        """A row for each system, or with `segments` for each system and segment.

        Once `compared`, a metric such as `bleu` also has `bleu_low` and `bleu_high`, its interval,
        and `bleu_p`, against the first system.
        """
        import pandas as pd

        if segments:
            frames = [result.to_frame(segments=True) for result in self.results]
            names = [result.name for result in self.results]
            return pd.concat(frames, keys=names, names=["system"])
        frame = to_frame(self.results)
        for name, comparison in self.comparisons.items():
            frame[[f"{name}_low", f"{name}_high"]] = comparison.intervals
            frame[f"{name}_p"] = [float("nan"), *comparison.p_values[0, 1:]]
        return frame

    def p_values(self, metric: str) -> pd.DataFrame:
        """The two-sided p-value of each pair of systems, from `compared` or with its defaults."""
        import pandas as pd

        comparison = self.comparisons.get(get_metric(metric).name)
        comparison = comparison or compare(self.results, metric, documents=self.documents or None)
        names = [result.name for result in self.results]
        return pd.DataFrame(comparison.p_values, names, names)

    def __repr__(self) -> str:
        return "".join(f"Warning: {each}\n" for each in self.warnings) + self.render().rstrip()

    def _repr_markdown_(self) -> str:
        warnings = (f"**Warning:** {escape_markdown(each)}\n\n" for each in self.warnings)
        return "".join(warnings) + self.render("markdown")

    def to_json(self, *, segments: bool = False) -> dict[str, Any]:
        systems = [
            {"name": result.name, "scores": dict(self._scores_json(index, segments))}
            for index, result in enumerate(self.results)
        ]
        return {"systems": systems} | ({"comparison": self.test} if self.test else {})

    def render(
        self, format: str = "table", *, segments: bool = False, details: bool = False
    ) -> str:
        """JSON always has the details. In a table, they and comparisons go metric by metric."""
        if format.lower() == "json":
            return as_json(self.to_json(segments=segments))
        if segments:
            tables = [self._segment_table(format)]
        elif details or self.comparisons:
            by_metric = {(name,): self._metric_table(name, details) for name in self.scorer.metrics}
            csv = format.lower() == "csv"
            tables = [stack(["Metric"], by_metric)] if csv else list(by_metric.values())
        else:
            rows: list[list[Cell]] = [
                [result.name, *result.to_dict().values()] for result in self.results
            ]
            tables = [Table([Column("System"), *self._score_columns(format)], rows)]
        tables[-1] = replace(tables[-1], notes=list(self._notes()))
        return "\n".join(table.render(format) for table in tables)

    def numbers(self, *, segments: bool = False) -> str:
        """Bare scores: a line for each system or segment, with tabs between metrics."""
        tables = (r.segment_scores() if segments else r.to_dict() for r in self.results)
        rows = (row for table in tables for row in np.column_stack(list(table.values())))
        return "".join("\t".join(f"{score:.2f}" for score in row) + "\n" for row in rows)

    def _scores_json(self, system: int, segments: bool) -> Iterator[tuple[str, dict[str, Any]]]:
        checks = self.verification.systems[system][1] if self.verification else ()
        for name, score in self.results[system].scores.items():
            entry = {"score": score.score, "signature": score.signature, "details": score.details}
            if comparison := self.comparisons.get(name):
                entry["interval"] = comparison.intervals[system].tolist()
                if system:
                    entry["p_value"] = comparison.p_values[system, 0].item()
                entry["p_values"] = comparison.p_values[system].tolist()
                entry["rank_range"] = comparison.rank_ranges[system].tolist()
                entry["cluster"] = comparison.clusters[system].item()
            if check := next((each for each in checks if each.metric == name), None):
                entry["verification"] = {
                    "library": check.library,
                    "score": check.expected,
                    "passed": check.passed,
                }
            if segments:
                entry["segments"] = get_metric(name).segment_scores(score.statistics).tolist()
            yield name, entry

    def _title(self, name: str) -> str:
        metric = self.scorer.metrics[name]
        return metric.title + ("" if metric.higher_is_better else " ↓")

    def _score_columns(self, format: str) -> list[Column]:
        """CSV is for programs, so it names metrics as JSON does."""
        csv = format.lower() == "csv"
        return [Column(name if csv else self._title(name), True) for name in self.scorer.metrics]

    def _segment_table(self, format: str) -> Table:
        rows: list[list[Cell]] = []
        for result in self.results:
            scores = zip(
                *(column.tolist() for column in result.segment_scores().values()), strict=True
            )
            numbered = zip(self.line_numbers or count(1), scores, strict=False)
            rows += ([result.name, line, *cells] for line, cells in numbered)
        return Table([Column("System"), Column("Line", True), *self._score_columns(format)], rows)

    def _metric_table(self, name: str, details: bool) -> Table:
        scores = [result.scores[name] for result in self.results]
        cells: dict[Column, Sequence[Cell]] = {
            Column("System"): [result.name for result in self.results],
            Column("Score", True): [score.score for score in scores],
        }
        if comparison := self.comparisons.get(name):
            low, high = comparison.intervals.T.tolist()
            cells |= {Column("95% low", True): low, Column("95% high", True): high}
            if len(scores) > 1:
                best, worst = comparison.rank_ranges.T.tolist()
                cells |= {
                    Column("p", True, 4): [None, *comparison.p_values[0, 1:].tolist()],
                    Column("Best rank", True): best,
                    Column("Worst rank", True): worst,
                    Column("Cluster", True): comparison.clusters.tolist(),
                }
        for key in scores[0].details if details else ():
            title = _DETAIL_TITLES.get(key, key.replace("_", " ").capitalize())
            decimals = 0 if key.endswith(_COUNTS) else 3 if key == "brevity_penalty" else 2
            cells[Column(title, True, decimals)] = [score.details.get(key) for score in scores]
        return Table.of(cells, title=self._title(name))

    def _notes(self) -> Iterator[str]:
        if not all(metric.higher_is_better for metric in self.scorer.metrics.values()):
            yield "↓ Lower is better."
        if self.test:
            drawn = " of whole documents" * ("unit" in self.test)
            sampling = f"{self.test['samples']:,} samples{drawn}, seed {self.test['seed']}"
            if len(self.results) > 1:
                test, first = self.test["test"], self.results[0].name
                yield f"p: paired {test} test against {first}; {sampling}."
                yield "Ranks and clusters come from testing every pair, at p < 0.05."
            else:
                yield f"Bootstrap intervals; {sampling}."
        yield from self.scorer.signatures.values()
        if self.verification:
            yield self.verdict()
