"""Scoring, training and the commands that need no task, for `interfaces.py`."""

import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from threading import Thread
from types import SimpleNamespace

from harness import mtkit as untimed
from harness import spliced
from interfaces_inputs import LONG

from mtkit import analyze, baselines, metrics, score_files, score_systems
from mtkit.baselines.smt.alignment import align
from mtkit.formats.text import read_lines

SYSTEMS, NBEST = 5, 20
FEW_STEPS = "--set=steps=5", "--set=evaluations=1", "--set=beam=1"


def start(size):
    """These have no size, but for `data fetch`."""
    if size.name == "small":
        untimed("--help")
        size.command("--help")
        size.command("--version")
        size.command("data list")
        size.command("data show", "bible")
        size.command("demo", "--no-serve", "--minutes=0.05", note="`--minutes 0.05`")

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    file = size.text(LONG, "train")[1]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=file.parent)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        texts = ("title", "size", "domain", "licence", "source", "access")
        card = [f'{key} = "-"' for key in texts]
        card += [f"{key} = []" for key in ("languages", "flaws", "commands")]
        card += [
            f'[[files]]\nname = "{file.name}"',
            f'url = "http://127.0.0.1:{server.server_port}/{file.name}"',
            f'sha256 = "{hashlib.sha256(file.read_bytes()).hexdigest()}"',
        ]
        (size.scratch / "card.toml").write_text("\n".join(card), "utf-8")
        size.command("data fetch", "card.toml", "-o", "fetched", note="over loopback")
        server.shutdown()


def scoring(size):
    source, reference = size.text(LONG, "test")
    paths, several = size.outputs(SYSTEMS), f"{SYSTEMS} systems"
    references, *systems = map(read_lines, [reference, *paths])
    common = f"--ref={reference}", f"--language={LONG}"
    size.command("score", paths[0], *common, "--metric=ribes", note="RIBES")
    size.command("score", paths[0], *common, "--tokenize=char", note="`--tokenize char`")
    documents = f"--documents={size.corpus(LONG)['documents']}"
    size.command("score", *paths, *common, "--compare", documents, note=f"{several} by document")

    metrics.score(systems[0][:50], references[:50], language=LONG)  # loads the kernels
    scorer = size.call(metrics.Scorer, references, language=LONG)
    results = [scorer.score(lines) for lines in systems[1:]]
    results.append(size.call(scorer.score, systems[0]))
    statistics = [result["chrf++"].statistics for result in results]
    compared = size.call(metrics.compare, statistics, "chrf++", note=several)
    size.call(metrics.rank_ranges, compared.scores, compared.p_values, note=several)
    size.call(metrics.to_frame, results, note=several)
    size.call(results[0].to_frame, segments=True, note="every segment")
    size.call(results[0].segment_scores)
    size.time("call", "normalize", "every line", lambda: list(map(metrics.normalize, references)))
    size.call(metrics.metric_names)
    size.call(metrics.get_metric, "ter")
    named = {path.stem: lines for path, lines in zip(paths, systems, strict=True)}
    size.call(score_systems, named, references, language=LONG, note=several)
    size.call(score_files, paths[:1], [reference], language=LONG, note="one system")
    size.call(analyze, paths, [reference], size.scratch / "page.html", source=source, note=several)

    # A trainer's tokenizer, for which an id stands for a whole line.
    tokenizer = SimpleNamespace(batch_decode=lambda rows, **_: [systems[0][n] for (n,) in rows])
    compute = metrics.compute_metrics(tokenizer, references, language=LONG)
    evaluation = SimpleNamespace(predictions=[[n] for n in range(len(references))])
    size.time("call", "compute_metrics", "one evaluation", compute, evaluation)


def candidates(size):
    """Each segment's candidates are what the made-up systems give for it."""
    segments = list(zip(*islice(size.systems(LONG), NBEST), strict=True))
    rows = (f"{n} ||| {line} ||| 0" for n, lines in enumerate(segments) for line in lines)
    size.command("combine", size.write("nbest.txt", rows), note=f"a {NBEST}-best list")
    metrics.pairwise(segments[0])  # loads the kernels
    lines = list(spliced(segments[0], 100 * size.scale))
    size.call(metrics.pairwise, lines, note="a tenth as many candidates as lines")


def training(size):
    track = "--task", size.task, "--track", LONG
    source = size.text(LONG, "test")[0]
    size.command("train", "nearest", *track, "--out=nearest", note="`nearest`")
    size.command("translate", "nearest", "-i", source, "-o", "out.txt", note="`nearest`")
    size.command("train", "smt", *track, "--out=smt", "--minutes=0.25", note="`smt --minutes 0.25`")
    size.command("translate", "smt", "-i", source, "-o", "out.txt", note="that `smt`")
    size.command("translate", "smt", "-i", source, f"--nbest={NBEST}", note=f"its {NBEST} best")
    neural, note = ("transformer-subword", *track, *FEW_STEPS), "`transformer-subword`, 5 steps"
    size.command("train", *neural, "--out=neural", note=note)
    size.command("baseline", "copy", *track, note="`copy`")
    persian = "--task", size.task, "--track=fa-en", *FEW_STEPS
    note = "`stacked-lstm` on fa-en, 2 values, 5 steps"
    size.command("sweep", "stacked-lstm", "layers=1,2", *persian, "--out=sweep", note=note)

    run, languages = size.scratch / "own", {"source_language": "en", "target_language": "ml"}
    pairs = baselines.ParallelText(*map(read_lines, size.text(LONG, "train")))
    size.call(baselines.train, "nearest", pairs, None, run, **languages, note="`nearest`")
    size.call(baselines.read_record, run)
    translator = size.call(baselines.load, run, note="`nearest`")
    size.call(translator.translate, read_lines(source)[::10], note="`nearest`, 100 lines")
    size.call(align, *map(read_lines, size.text(LONG, "test")), note="the test set")
