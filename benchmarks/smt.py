"""Speed, memory and quality of the statistical baseline.

    MTKIT_TEST_DATA=... python benchmarks/smt.py [em] [decode] [train] [scale] [quality] [ablation]

With no argument it runs them all. `em` and `decode` install Thot under benchmarks/.peers/.
"""

import json
import random
import time

from harness import HERE, chosen, mtkit, peer, read, run, work_folder

from mtkit import baselines
from mtkit.baselines.corpus import ParallelText
from mtkit.baselines.smt.bitext import make_bitext
from mtkit.baselines.smt.fertility import Model3
from mtkit.baselines.smt.ibm import Model1, Model2
from mtkit.baselines.smt.sentences import encode
from mtkit.baselines.smt.settings import UddinSettings
from mtkit.baselines.tokens import fold, tokenize
from mtkit.formats.text import read_lines, write_lines
from mtkit.metrics import normalize, score

WORK = work_folder("smt")
EM_ITERATIONS = (5, 5, 2)  # Thot's Model 3 is slow
DECODE_EVERY = 4  # both decoders learn from every fourth pair, since Thot trains for long
DECODE_SENTENCES = 500


def parallel(corpus, split, pair):
    return ParallelText(*(read(f"{corpus}/{split}.{language}") for language in pair.split("-")))


def tokenized(name, lines):
    """A file of lower-case tokens, so that both sides see the same words."""
    tokens = (map(fold, tokenize(normalize(line))) for line in lines)
    write_lines(WORK / name, map(" ".join, tokens))
    return WORK / name


def thot(*arguments):
    python = peer("thot", "sil-thot==3.5.4 sil-machine==1.9.3") / "python"
    return json.loads(run(python, HERE / "smt_peers.py", *arguments).output.splitlines()[-1])


def trained(model, pair, train, dev, **options):
    source, target = pair.split("-")
    languages = {"source_language": source, "target_language": target}
    baselines.train(model, train, dev, WORK / "run", **languages, overwrite=True, **options)
    return baselines.load(WORK / "run")


def scores(hypotheses, references, pair, **options):
    result = score(hypotheses, references, language=pair, metrics=["chrf", "sacrebleu"], **options)
    return "chrF {:.1f}, BLEU {:.1f}".format(*(value.score for value in result.scores.values()))


def em_seconds(sources, targets):
    model, seconds = None, []
    for kind, iterations in zip((Model1, Model2, Model3), EM_ITERATIONS, strict=True):
        began = time.perf_counter()
        model = kind(model or make_bitext(encode(sources)[0], encode(targets)[0]))
        for _ in range(iterations):
            model.step()
        seconds.append(time.perf_counter() - began)
    return seconds


def em():
    """One direction, from lists of tokens in memory; each model's set-up counts."""
    files = [tokenized(f"em.{side}", read(f"bible/train.{side}")) for side in ("bn", "en")]
    sources, targets = ([line.split() for line in read_lines(file)] for file in files)
    em_seconds(sources[:50], targets[:50])  # loads the kernels
    rows = zip(
        EM_ITERATIONS, em_seconds(sources, targets), thot("em", *files, *EM_ITERATIONS), strict=True
    )
    for model, (iterations, ours, theirs) in enumerate(rows, 1):
        print(
            f"Model {model}, {iterations} iterations: {ours:.2f} s, Thot {theirs:.2f} s, "
            f"{theirs / ours:.1f}x"
        )


def decode():
    """Both untuned, with their default search settings and their models already loaded."""
    whole, test = parallel("bible", "train", "bn-en"), parallel("bible", "test", "bn-en")
    train = ParallelText(whole.sources[::DECODE_EVERY], whole.targets[::DECODE_EVERY])
    sources, references = test.sources[:DECODE_SENTENCES], test.targets[:DECODE_SENTENCES]
    if not (WORK / "thot" / "tm" / "src_trg.trgsegmlentable").exists():  # the last file it writes
        files = tokenized("train.bn", train.sources), tokenized("train.en", train.targets)
        thot("train", *files, WORK / "thot")
    theirs, their_lines = thot("translate", tokenized("test.bn", sources), WORK / "thot")
    translator = trained("smt", "bn-en", train, None)
    translator.translate(train.sources[:2])
    began = time.perf_counter()
    lines = translator.translate(sources)
    ours = time.perf_counter() - began
    lines, references = (read_lines(tokenized("scored", text)) for text in (lines, references))
    for name, seconds, hypotheses in (("mtkit", ours, lines), ("Thot", theirs, their_lines)):
        quality = scores(hypotheses, references, "bn-en")
        print(f"{name}: {len(sources) / seconds:.0f} sentences a second; tokenized {quality}")
    print(f"Decoding: {theirs / ours:.1f}x")


def train_command(text, *options, env=None):
    for split, pairs in (("train", text), ("dev", parallel("bible", "dev", "bn-en"))):
        write_lines(WORK / "text" / f"{split}.bn", pairs.sources)
        write_lines(WORK / "text" / f"{split}.en", pairs.targets)
    data = ["--train", WORK / "text" / "train", "--dev", WORK / "text" / "dev", "--track", "bn-en"]
    return mtkit("train", "smt", *data, "--out", WORK / "run", "--overwrite", *options, env=env)


def train():
    """The commands as users type them, start-up included."""
    text = parallel("bible", "train", "bn-en")
    print(f"Train and tune, {len(text):,} pairs: {train_command(text)}")
    test = read("bible/test.bn")
    for lines in (test[:1], test):
        write_lines(WORK / "input", lines)
        cost = mtkit("translate", WORK / "run", "-i", WORK / "input", "-o", WORK / "output")
        print(f"Translate {len(lines):,} lines: {cost}")


def scale():
    """Copies of the corpus, in each of which a quarter of the words are respelled.

    Plain copies would add no new words, phrases or n-grams, and so would flatter the model.
    """

    def copies(lines, count, letters):
        words = sorted({word for line in lines for word in line.split()})
        yield from lines
        for copy in range(count - 1):
            respelled = random.Random(copy).sample(words, len(words) // 4)
            new = {word: word[:1] + letters[copy] + word[1:] for word in respelled}
            yield from (" ".join(new.get(word, word) for word in line.split()) for line in lines)

    text = parallel("bible", "train", "bn-en")
    for count in (1, 10):
        sides = copies(text.sources, count, "কখগঘচছজঝট"), copies(text.targets, count, "bcdfgjkqz")
        larger = ParallelText(*map(list, sides))
        cost = train_command(larger, "--set", "tuning_rounds=0", env={"NUMBA_NUM_THREADS": "1"})
        print(f"Train without tuning, one thread, {len(larger):,} pairs: {cost}")


def quality():
    pairs = ("bn-en", "ta-en", "te-en", "ml-en", "en-ta")
    for corpus, pair in (("tatoeba-bn-en", "bn-en"), *(("bible", pair) for pair in pairs)):
        train, dev, test = (parallel(corpus, split, pair) for split in ("train", "dev", "test"))
        for model in ("smt", "nearest"):
            hypotheses = trained(model, pair, train, dev).translate(test.sources)
            print(f"{corpus} {pair} {model}: {scores(hypotheses, test.targets, pair)}")


def ablation():
    """The uddin preset without each parameter, tuned anew each time."""
    every = [name for name, value in UddinSettings() if value is True]
    new = ["bi_occurred", "bi_distribution", "absent_distribution", "subject_check"]
    for corpus, switches in (("tatoeba-bn-en", every), ("bible", new)):
        train, dev, test = (parallel(corpus, split, "bn-en") for split in ("train", "dev", "test"))
        for overrides in ({}, *({name: False} for name in switches)):
            translator = trained("smt", "bn-en", train, dev, preset="uddin", overrides=overrides)
            lines = translator.translate(test.sources)
            result = scores(lines, test.targets, "bn-en")
            print(f"{corpus}, without {', '.join(overrides) or 'nothing'}: {result}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (em, decode, train, scale, quality, ablation)}
    for part in chosen(parts):
        part()
