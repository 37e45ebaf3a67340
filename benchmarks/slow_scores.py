"""A served task with `bertscore`: what each further run encodes, and uploads beside the worker.

    python benchmarks/slow_scores.py

LAYERS=4 compares an earlier layer than the ninth, which is quicker.
"""

import os
import time
from statistics import median

import httpx
from harness import DATA, wmt_files, work_folder
from serving_harness import Server

import mtkit
from mtkit.formats.text import join_lines, read_lines, write_lines
from mtkit.task.teams import ORGANIZER, add_token

WORK = work_folder("slow-scores", fresh=True)
METRIC = f"bertscore:FacebookAI/xlm-roberta-base#{os.environ.get('LAYERS', 9)}"
SOURCE = DATA / "wmt21-bn-hi/sources/florestest2021.hi-bn.src.hi"
REFERENCE, *SYSTEMS = wmt_files("wmt21-bn-hi", "hi-bn")
# Python runs this as the worker starts. It writes a byte for each text that reaches the network.
COUNTER = """
import sys
if "mtkit.submissions.worker" in sys.orig_argv:
    from mtkit.metrics.learned.encoder import Encoder
    encode, log = Encoder._encode, open(sys.orig_argv[-1] + ".encoded", "ab", buffering=0)
    Encoder._encode = lambda self, batch: log.write(b"." * len(batch)) and encode(self, batch)
"""


def main():
    mtkit.add_track(WORK / "task", "hi-bn", test=f"{SOURCE},{REFERENCE}")
    task = mtkit.Task.open(WORK / "task")
    task = task.with_rule(("scoring", "metrics"), [*task.rules.scoring.metrics, METRIC])
    headers = {"Authorization": f"Bearer {add_token(task, ORGANIZER, 'heron')}"}
    write_lines(WORK / "sitecustomize.py", COUNTER.split("\n"))
    os.environ["PYTHONPATH"] = str(WORK)
    (encoded := WORK / "task.encoded").touch()
    first, second, *others = map(read_lines, SYSTEMS)
    runs = {"first run": first, "another system": second}
    runs["that one with ten lines changed"] = others[0][:10] + second[10:]

    with Server(task.folder, WORK / "log") as server:
        client = httpx.Client(base_url=f"{server.url}/api/v1/", headers=headers, timeout=60)

        def upload(lines):
            begun = time.perf_counter()
            client.post("runs", files={"file": ("run.txt", join_lines(lines))}).raise_for_status()
            return time.perf_counter() - begun

        def states():
            runs = client.get("status").raise_for_status().json()["runs"]
            return [each["state"] for run in runs for each in run["pending"].values()]

        seen = set()
        for name, lines in runs.items():
            texts = {*lines, *read_lines(REFERENCE)}
            begun, before, taken = time.perf_counter(), encoded.stat().st_size, upload(lines)
            while waiting := states():
                assert "failed" not in waiting, server.log.read_text("utf-8")
                time.sleep(0.5)
            scored, count = time.perf_counter() - begun, encoded.stat().st_size - before
            print(f"{name}: acknowledged in {taken:.2f} s, scored in {scored:.1f} s")
            print(f"  {count} texts encoded, {len(texts - seen)} new")
            seen |= texts

        upload(others[0])
        while "scoring" not in states():
            time.sleep(0.2)
        times = [upload(lines[:n] + first[n:]) for lines in others for n in (200, 300, 400)]
        assert states()
        print(
            f"{len(times)} uploads beside the busy worker: "
            f"median {median(times):.2f} s, slowest {max(times):.2f} s"
        )


if __name__ == "__main__":
    main()
