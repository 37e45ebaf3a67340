"""Training pairs from monolingual text (Sennrich et al. 2016), made by `smt` in reverse.

On little data `smt` translates better than a network, and it is ready in seconds.
"""

import logging
import math
import time
from random import Random

from mtkit.base.atomic import remove, write_text

from . import trained
from .corpus import ParallelText
from .job import Job
from .translator import Translator

logger = logging.getLogger(__name__)

_FOLDER_NAME = "back-translation"
_LEARNING_SHARE, _WHOLE_SHARE = 0.12, 0.25  # of the minutes
_QUICK = {"beam": "4", "tuning_rounds": "3", "tuning_pairs": "300"}  # A wider beam gains nothing.
_CHUNK = 1000


def add_pairs(job: Job) -> ParallelText:
    """The job's pairs, and one more for each monolingual line that there is time for.

    Call it once the job has begun. The work stays in the job's folder until `discard`, so that a
    resumed job goes on from where it stopped, and gets the same pairs once they were complete.
    """
    folder, lines = job.out / _FOLDER_NAME, list(job.mono)
    Random(0).shuffle(lines)
    deadline = time.monotonic() + 60 * _WHOLE_SHARE * (job.minutes or math.inf)
    sources: list[str] = []
    translator = None
    while len(sources) < len(lines):
        if not (path := folder / f"{len(sources)}.txt").exists():
            if (folder / "done").exists() or (sources and time.monotonic() > deadline):
                break
            translator = translator or _reverse_model(job)
            chunk = translator.translate(lines[len(sources) : len(sources) + _CHUNK])
            write_text(path, "\n".join(chunk))
        sources += path.read_bytes().decode("utf-8").split("\n")
    write_text(folder / "done", "")
    if len(sources) < len(lines):
        logger.warning(
            "There is time to back-translate %s of the %s monolingual lines.",
            f"{len(sources):,}",
            f"{len(lines):,}",
        )
    return ParallelText(
        [*job.train.sources, *sources], [*job.train.targets, *lines[: len(sources)]]
    )


def discard(job: Job) -> None:
    if (job.out / _FOLDER_NAME).exists():
        remove(job.out / _FOLDER_NAME)


def _reverse_model(job: Job) -> Translator:
    reverse = Job(
        "smt",
        ParallelText(job.train.targets, job.train.sources),
        job.dev and ParallelText(job.dev.targets, job.dev.sources),
        job.target_language,
        job.source_language,
        job.out / _FOLDER_NAME / "smt",
        overrides=_QUICK,
        minutes=job.minutes and _LEARNING_SHARE * job.minutes,
    )
    trained.complete(reverse)
    return trained.load(reverse.out)
