"""Text in, scores out.

Names load on first use, so that importing one light part does not load NumPy or Numba.
"""

from typing import TYPE_CHECKING

from mtkit.base.lazy import lazy_names

if TYPE_CHECKING:
    from .base import Metric as Metric
    from .batch import Batch as Batch
    from .normalization import normalize as normalize
    from .pairs import pairwise as pairwise
    from .recipes import RECIPES as RECIPES
    from .registry import get_metric as get_metric
    from .registry import metric_names as metric_names
    from .results import Result as Result
    from .results import Score as Score
    from .results import to_frame as to_frame
    from .scorer import Scorer as Scorer
    from .scorer import score as score
    from .segments import MAX_HYPOTHESIS_CHARACTERS as MAX_HYPOTHESIS_CHARACTERS
    from .segments import MAX_SEGMENT_CHARACTERS as MAX_SEGMENT_CHARACTERS
    from .settings import Settings as Settings
    from .significance import Comparison as Comparison
    from .significance import compare as compare
    from .significance import rank_ranges as rank_ranges
    from .trainers import compute_metrics as compute_metrics

__all__, __getattr__, __dir__ = lazy_names(__name__, __file__)
