"""What an organizer should know about a track before releasing it. It quotes the references."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Indel

from mtkit.baselines.corpus import ParallelText
from mtkit.baselines.nearest import Nearest, build_index
from mtkit.metrics import Scorer, get_metric, normalize

from ..task import Task, Track
from .cleaning import repeated
from .corpus import ALL_SPLITS, MONO, Corpus, Side
from .leaks import Secrets, Surroundings
from .measures import NO_TEXT, among, key_set, measure
from .record import EXAMPLES, TrackRecord

NEAR_SIMILARITY = 0.8
FLOOR_METRICS = ("sacrebleu", "chrf", "chrf++")

_COUNT_LINES = 5000


@dataclass(frozen=True)
class SideAudit:
    """Words are compared without case, punctuation and Unicode form. Rates are percentages."""

    language: str
    mean_words: float
    max_words: int
    vocabulary: int
    unknown_word_rate: float | None
    repeated_lines: int
    odd_form_lines: int  # Lines that the standard recipe respells.
    mixed_forms: int  # Words that occur in two or more Unicode forms.
    mixed_form_example: list[str]


@dataclass(frozen=True)
class NearDuplicate:
    line: int
    similarity: float
    source: str
    training_source: str


@dataclass
class SplitAudit:
    segments: int
    repeated_pairs: int
    length_correlation: float | None
    sides: list[SideAudit]
    # Segments that share a sentence with: train, test, other tracks (their test sets), released.
    shared_with: dict[str, int] = field(default_factory=dict)
    near_duplicates: int | None = None
    near_examples: list[NearDuplicate] = field(default_factory=list)
    nearest: dict[str, float] = field(default_factory=dict)
    nearest_on_unseen: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class TrackAudit:
    track: str
    record: TrackRecord
    splits: dict[str, SplitAudit]


def audit(task: str | Path | Task, track: str | None = None) -> list[TrackAudit]:
    """Measure the tracks' files as they are now. Only an organizer can."""
    task = Task.open(task)
    return [_audit_track(task, each) for each in task.chosen_tracks(track) or [task.track()]]


def _audit_track(task: Task, track: Track) -> TrackAudit:
    with task.locked() as task:
        corpora = {split: Corpus.load(track, split) for split in ALL_SPLITS if track.has(split)}
        surroundings, record = Surroundings.of(task, track.name), TrackRecord.load(track)
    languages = track.languages
    if "test" in corpora:
        corpora["test"] = corpora["test"].select(corpora["test"].is_scored)
    vocabularies: list[np.ndarray | None] = [None, None]
    splits = {}
    for split, corpus in corpora.items():
        sides = []
        for index, text in zip([1] if split == MONO else [0, 1], corpus.sides, strict=False):
            side, vocabulary = _audit_side(text, languages[index], vocabularies[index])
            sides.append(side)
            if split == "train":
                vocabularies[index] = vocabulary
        repeats = int(repeated(corpus).sum())
        correlation = None if split == MONO else _length_correlation(corpus)
        splits[split] = SplitAudit(len(corpus), repeats, correlation, sides)
        shared = splits[split].shared_with
        if "train" in corpora and split != "train":
            shared["train"] = int(corpus.found_in(corpora["train"].text).sum())
        if split == "test":
            shared["released"] = int(surroundings.public_rows(Secrets(corpus)).sum())
            continue
        if "test" in corpora:
            shared["test"] = int(corpus.holds(corpora["test"].text).sum())
        if surroundings.others:
            others = Side.joined([other.test.text for other in surroundings.others])
            shared["other tracks"] = int(corpus.holds(others).sum())
    if "train" in corpora:
        train = corpora.pop("train")
        # With row numbers for targets, the floor's "translation" says which pair it chose.
        pairs = ParallelText(train.source.lines.tolist(), list(map(str, range(len(train)))))
        nearest = Nearest(build_index(pairs, languages[0]), languages[0])
        for split in corpora.keys() - {MONO}:
            _add_floor(task, track, splits[split], corpora[split], train, nearest)
    return TrackAudit(track.name, record, splits)


def _audit_side(
    side: Side, language: str, known: np.ndarray | None
) -> tuple[SideAudit, np.ndarray]:
    """The side's figures, and its vocabulary as a `key_set`."""
    counts: Counter[str] = Counter()
    for start in range(0, len(side.lines), _COUNT_LINES):
        counts.update(" ".join(side.lines[start : start + _COUNT_LINES]).split())
    keys = measure(list(counts))["key"]
    vocabulary = key_set(keys)
    rate = None
    if known is not None:
        occurrences = np.fromiter(counts.values(), int, len(counts)) * (keys != NO_TEXT)
        rate = float(100 * occurrences[~among(keys, known)].sum() / max(1, occurrences.sum()))

    forms = defaultdict(list)
    for word in counts:
        if (standard := normalize(word, language)) != word:
            forms[standard].append(word)
    odd = {word for words in forms.values() for word in words}
    spellings = ([standard] * (standard in counts) + words for standard, words in forms.items())
    mixed = [words for words in spellings if len(words) > 1]
    words, lines = side.measures["words"], side.keys[side.keys != NO_TEXT]
    return SideAudit(
        language=language,
        mean_words=float(words.mean()),
        max_words=int(words.max()),
        vocabulary=len(vocabulary),
        unknown_word_rate=rate,
        repeated_lines=len(lines) - len(key_set(lines)),
        odd_form_lines=sum(not odd.isdisjoint(line.split()) for line in side.lines) if odd else 0,
        mixed_forms=len(mixed),
        mixed_form_example=max(mixed, key=lambda words: counts[words[1]], default=[])[:2],
    ), vocabulary


def _length_correlation(corpus: Corpus) -> float | None:
    source, target = (side.measures["length"] for side in corpus.sides[:2])
    return float(np.corrcoef(source, target)[0, 1]) if source.std() and target.std() else None


def _add_floor(
    task: Task, track: Track, result: SplitAudit, corpus: Corpus, train: Corpus, nearest: Nearest
) -> None:
    def folded(line: str) -> str:
        return normalize(line, track.source_language).casefold()

    sources = corpus.source.lines.tolist()
    hypotheses, similarities, twins = [], np.zeros(len(corpus)), []
    for number, found in enumerate(nearest.translate(sources)):
        rows = list(map(int, found.split()))
        hypotheses.append(" ".join(train.references[0].lines[rows]))
        twins.append(" ".join(train.source.lines[rows]))
        if rows:
            similarities[number] = Indel.normalized_similarity(
                folded(sources[number]), folded(twins[-1])
            )
    similar = similarities >= NEAR_SIMILARITY
    near = similar | corpus.found_in(train.text)
    result.near_duplicates = int(near.sum())
    shown = similar & (similarities < 1) if (similarities[similar] < 1).any() else similar
    ranked = np.flatnonzero(shown)[np.argsort(-similarities[shown], kind="stable")]
    # Examples span the range, since the closest pairs alone would overstate it.
    for row in ranked[:: max(1, len(ranked) // EXAMPLES)][:EXAMPLES].tolist():
        example = NearDuplicate(
            int(corpus.line_numbers[row]), float(similarities[row]), sources[row], twins[row]
        )
        result.near_examples.append(example)

    references = [side.lines.tolist() for side in corpus.references]
    settings = task.rules.scoring_of(track.name).settings(track.target_language)
    scorer = Scorer(references, settings=settings, metrics=FLOOR_METRICS)
    for name, score in scorer.score(hypotheses).scores.items():
        result.nearest[name] = score.score
        if not near.all():
            sums = score.statistics[~near].sum(axis=0)
            result.nearest_on_unseen[name] = float(get_metric(name).reduce(sums))
