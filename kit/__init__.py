"""Run a machine-translation shared task.

    mtkit.score(hypotheses, references, language="bn-en")
    mtkit.score_systems({"baseline": baseline, "mine": mine}, references).compared()
    mtkit.score_files(["baseline.en", "mine.en"], "test.en").to_frame()

Names load on first use, so that scoring never waits for torch or Streamlit.
"""

from typing import TYPE_CHECKING

from .base.lazy import lazy_names

if TYPE_CHECKING:
    from mtkit.metrics import Scorer as Scorer
    from mtkit.metrics import compute_metrics as compute_metrics
    from mtkit.metrics import pairwise as pairwise
    from mtkit.metrics import score as score

    from .base.errors import InputError as InputError
    from .client import submit_files as submit_files
    from .corpora.audit import audit as audit
    from .corpora.release import release as release
    from .corpora.tracks import add_track as add_track
    from .ranking.results import results as results
    from .report.analyze import analyze as analyze
    from .scoring.systems import score_files as score_files
    from .scoring.systems import score_systems as score_systems
    from .serving import serve as serve
    from .submissions.imported_scores import import_scores as import_scores
    from .submissions.intake import check_file as check_file
    from .submissions.rescoring import rescore as rescore
    from .submissions.rescoring import verify as verify
    from .task import Task as Task
    from .task.backups import backup as backup

__all__, __getattr__, __dir__ = lazy_names(__name__, __file__)
