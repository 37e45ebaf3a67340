"""How long one team waits for its upload while another sends the costliest files that are allowed.

    MTKIT_TEST_DATA=… python benchmarks/fairness.py [alone] [loops] [shuffled] [noise] [xml] [jsonl]

A real server on loopback, with WMT23 Chinese-English. It exits non-zero after a wait of 2 s.
"""

import gzip
import json
import string
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

from harness import chosen, seconds
from load import TEAMS, WORK, as_upload, blend, fresh_task, spread
from serving_harness import Server

from mtkit.base.refusals import BadFile
from mtkit.client import Client
from mtkit.formats.translations import MAX_RUN_BYTES, MAX_RUN_SEGMENTS
from mtkit.metrics import MAX_HYPOTHESIS_CHARACTERS
from mtkit.submissions.checks import size_limit
from mtkit.submissions.intake import Upload

PARALLEL = 4
UPLOADS = 4
task, tokens = fresh_task("fairness")
(REFERENCES,) = task.track().references("test")
LIMIT = size_limit(task.track().sources("test"))


def longest_lines(seed, word):
    """All that the limit allows, in the longest lines, against the longest references."""
    chance, lines = Random(seed), [""] * len(REFERENCES)
    longest = sorted(range(len(lines)), key=lambda i: -len(REFERENCES[i]))
    for i in longest[: LIMIT // MAX_HYPOTHESIS_CHARACTERS]:
        own = REFERENCES[i].split()
        words = (word(chance, own) for _ in range(MAX_HYPOTHESIS_CHARACTERS // 2))
        lines[i] = " ".join(words)[:MAX_HYPOTHESIS_CHARACTERS]
    return as_upload(lines)


def loops(seed):
    return longest_lines(seed, lambda chance, own: chance.choice("a,"))


def shuffled(seed):
    return longest_lines(seed, lambda chance, own: chance.choice(own))


def noise(seed):
    """Words that the scorer has never seen."""
    return longest_lines(seed, lambda chance, _: "".join(chance.choices(string.ascii_letters, k=4)))


def packed(name, pieces):
    """A small file that unpacks to nearly the limit, and is read whole before it is refused."""
    return Upload(f"{name}.gz", gzip.compress("".join(pieces).encode(), 1), insist=True)


def xml(seed):
    text = "word " * (MAX_RUN_BYTES // MAX_RUN_SEGMENTS // 5 - 20)
    document = '<doc id="{}"><hyp system="s" lang="en"><p><seg id="1">{}</seg></p></hyp></doc>'
    documents = (document.format(number, text) for number in range(MAX_RUN_SEGMENTS - 1))
    return packed("run.xml", [f'<dataset id="{seed}">', *documents, "</dataset>"])


def jsonl(seed):
    text = "word " * (MAX_RUN_BYTES // MAX_RUN_SEGMENTS // 5 - 10)
    rows = ({"doc_id": f"{seed}-{n}", "hypothesis": text} for n in range(MAX_RUN_SEGMENTS - 1))
    return packed("run.jsonl", (json.dumps(row) + "\n" for row in rows))


def waits(url, make, seeds):
    """The times of the costly uploads, sent all at once, and of another team's meanwhile."""
    heavy, other = (tokens[TEAMS[next(seeds) % len(TEAMS)]] for _ in range(2))
    files = [make(next(seeds)) for _ in range(PARALLEL)] if make else []
    client, times = Client(url, other), []

    def send(upload):
        began = time.perf_counter()
        try:
            Client(url, heavy).submit(upload)
        except BadFile:
            if not upload.name.endswith(".gz"):
                raise
        return time.perf_counter() - began

    with ThreadPoolExecutor(PARALLEL) as pool:
        sending = [pool.submit(send, each) for each in files]
        while len(times) < UPLOADS or not all(each.done() for each in sending):
            time.sleep(0.5)
            times.append(seconds(client.submit, as_upload(blend(next(seeds)))))
    return [each.result() for each in sending], times


if __name__ == "__main__":
    kinds = {"alone": None} | {each.__name__: each for each in (loops, shuffled, noise, xml, jsonl)}
    seeds, slowest = count(), 0
    with Server(task.folder, WORK / "log") as server:
        for make in chosen(kinds):
            costly, times = waits(server.url, make, seeds)
            slowest = max(slowest, *times)
            behind = (
                f"behind {len(costly)} of {make.__name__} ({max(costly):.1f} s)" if make else ""
            )
            print(f"{behind or 'alone'}: {spread(times)}")
    sys.exit(slowest >= 2)
