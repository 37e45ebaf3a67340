"""The experiments of docs/papers.md. Their budgets are steps or epochs, so any machine will do.

MTKIT_TEST_DATA=DIR python benchmarks/neural_papers.py [heads] [depth] [units] [persian] [arabic]
"""

import re
from functools import partial

import sacrebleu
from harness import DATA, HERE, chosen, mtkit, read, work_folder

from mtkit import baselines
from mtkit.metrics import normalize

ONE_THREAD = {"OMP_NUM_THREADS": "1"}  # Sums, and so the weights, vary with the number of threads.


def sweep(name):
    """Run the page's command that writes to `name`, on a Tatoeba task."""
    page = (HERE.parent / "docs" / "papers.md").read_text("utf-8").replace("\\\n", " ")
    command = re.search(f"^mtkit (sweep .* --out {name} .*)", page, re.MULTILINE)[1]
    folder = work_folder(f"papers/{name}", fresh=True)
    splits = [f"--{split}={DATA / 'tatoeba-bn-en' / split}" for split in ("train", "dev", "test")]
    mtkit("task", "add", "t", "bn-en", *splits, cwd=folder)
    print(mtkit(*command.split(), cwd=folder, env=ONE_THREAD).output)


def print_test_scores(translator, corpus, language):
    """On the whole test set, and on the lines whose source is not in train."""
    sources, targets = read(f"{corpus}/test.{language}"), read(f"{corpus}/test.en")
    seen = set(read(f"{corpus}/train.{language}"))
    unseen = [row for row, source in enumerate(sources) if source not in seen]
    hypotheses, scores = translator.translate(sources), {}
    for name, rows in (("test", range(len(sources))), ("unseen", unseen)):
        output = [hypotheses[row] for row in rows]
        references = [[normalize(targets[row], "en") for row in rows]]
        bleu = sacrebleu.corpus_bleu(output, references, force=True).score
        chrf = sacrebleu.corpus_chrf(output, references).score
        print(f"  {name:<7}{len(rows):>6} lines  BLEU {bleu:.2f}  chrF {chrf:.2f}")
        scores[name] = {"BLEU": bleu, "chrF": chrf}
    return scores["test"]


def whole_set(language):
    """The Urdu paper's Persian or Arabic set. neural_gpu.py trains the Transformer on them."""
    corpus = f"israr-{language}-en"
    data = [f"--{split}={DATA / corpus / split}" for split in ("train", "dev")]
    for model in ("nearest", "smt"):
        run = work_folder("papers") / f"{language}-{model}"
        options = [f"--track={language}-en", f"--out={run}", "--overwrite"]
        print(corpus, model, mtkit("train", model, *data, *options))
        print_test_scores(baselines.load(run), corpus, language)


if __name__ == "__main__":
    parts = {name: partial(sweep, name) for name in ("heads", "depth", "units")}
    parts["persian"] = partial(whole_set, "fa")
    parts["arabic"] = partial(whole_set, "ar")
    for part in chosen(parts):
        part()
