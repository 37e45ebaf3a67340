"""What raters are asked, and the answers they can give."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Criterion:
    """A question whose answer is a whole number. `anchors` says what some of the numbers mean."""

    title: str
    question: str
    anchors: Mapping[int, str]

    @property
    def values(self) -> range:
        return range(min(self.anchors), max(self.anchors) + 1)

    @property
    def span(self) -> str:
        return f"{self.values[0]} to {self.values[-1]}"


DIRECT = "direct"
# Error span annotation: whole documents, marked errors, and scores that are not standardized.
ESA = "esa"

_SCORE = Criterion(
    "Score",
    "How well does the translation say what the source says?",
    {
        0: "Nothing of the meaning is left, or it is not translated",
        33: "Some of the meaning is there",
        67: "Most of the meaning, with a few mistakes",
        100: "All of the meaning, with no mistakes",
    },
)

SCALES: dict[str, tuple[Criterion, ...]] = {
    DIRECT: (_SCORE,),
    ESA: (_SCORE,),
    "adequacy-fluency": (
        Criterion(
            "Adequacy",
            "How much of the source's meaning is in the translation?",
            {1: "None, or not translated", 2: "Little", 3: "About half", 4: "Most", 5: "All"},
        ),
        Criterion(
            "Fluency",
            "Whatever it means, how well is the translation written?",
            {1: "Unreadable", 2: "Hard to read", 3: "Awkward", 4: "Good", 5: "Flawless"},
        ),
    ),
}
