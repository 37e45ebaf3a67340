"""Results for each domain, rules for each track, and groups of tracks."""

import json
import zipfile

import numpy as np
import pytest

import mtkit
from mtkit import InputError
from mtkit.base.refusals import StaleScores
from mtkit.corpora.guide import guide_text
from mtkit.formats.documents import Document, Layout
from mtkit.formats.text import write_lines
from mtkit.human.simulation import simulate_round
from mtkit.report.export import export
from mtkit.report.findings import findings
from mtkit.submissions.codabench import score_submission
from mtkit.submissions.imported_scores import import_scores
from mtkit.submissions.rescoring import rescore, verify
from mtkit.task import access
from mtkit.task.teams import ORGANIZER, PUBLIC

NOISE = {"heron": 0.1, "ibis": 0.3, "crane": 0.6}
ROWS = {"news": slice(0, 42), "speech": slice(42, 60)}


@pytest.fixture
def entered(contest):
    """bn-en has two domains, and documents of three segments. en-bn has neither."""
    documents = [
        Document(f"d{n}", [["1", "2", "3"]], {"domain": "news" if n < 14 else "speech"})
        for n in range(20)
    ]
    contest.track.ids_path("test").write_text(Layout("river", documents).to_json())
    for team, noise in NOISE.items():
        contest.enter(team, noise)
        contest.enter(team, 0.7 - noise, track="en-bn")
    return contest


def board(contest, **options):
    return mtkit.results(contest.folder, "bn-en", **options).tracks[0]


def scores(contest, metric, **options):
    entries = board(contest, **options).entries
    return {e.run.team: e.scores[metric] for e in entries if metric in e.scores}


def alone(contest, team, rows, **options):
    lines, references = contest.output(NOISE[team]), contest.track.references("test")[0]
    return mtkit.score(lines[rows], references[rows], language="en", **options).to_dict()


def append(contest, text, track=None):
    path = contest.folder / "task.toml"
    old, heading = path.read_text("utf-8"), f"[tracks.{track}]\n"
    path.write_text(old.replace(heading, f"{heading}{text}\n") if track else old + text, "utf-8")


def codabench(contest, folder, team):
    export(contest.folder, "codabench", folder / "bundle.zip")
    zipfile.ZipFile(folder / "bundle.zip").extractall(folder / "bundle")
    write_lines(folder / "sent" / "bn-en.txt", contest.output(NOISE[team]))
    write_lines(folder / "sent" / "en-bn.txt", contest.output(0.7 - NOISE[team], track="en-bn"))
    return score_submission(folder / "bundle" / "reference_data", folder / "sent")


def test_a_domain_is_scored_as_its_lines_alone_are(entered):
    for name, rows in ROWS.items():
        found = board(entered, domain=name.upper())
        assert (found.domain, found.domains) == (name, [*ROWS])
        assert found.test == "paired bootstrap by document"
        assert all(each.endswith(f"|domain:{name}") for each in found.signatures.values())
        for entry in found.ranked:
            assert entry.scores == pytest.approx(alone(entered, entry.run.team, rows))
            assert entry.interval[0] < entry.scores["chrf++"] < entry.interval[1]
    assert [t.track.name for t in mtkit.results(entered.folder, domain="news").tracks] == ["bn-en"]
    with pytest.raises(InputError, match="Did you mean 'news'"):
        mtkit.results(entered.folder, domain="nws")
    with pytest.raises(InputError, match="no domains"):
        mtkit.results(entered.folder, "en-bn", domain="news")


def test_the_macro_mean_is_the_same_everywhere(entered, tmp_path):
    pooled = scores(entered, "bleu")
    entered.set_rules(scoring='domains = "macro"\nshow_scores = "live"')
    parts = [alone(entered, "ibis", rows) for rows in ROWS.values()]
    expected = {name: np.mean([each[name] for each in parts]) for name in parts[0]}
    assert board(entered).ranked[1].scores == pytest.approx(expected)
    assert scores(entered, "bleu") != pooled
    receipt = entered.send("ibis", NOISE["ibis"])
    assert receipt.scores == pytest.approx(expected)
    assert receipt.signatures == board(entered).signatures
    assert receipt.signatures["bleu"].endswith("|mean:macro")
    assert codabench(entered, tmp_path, "ibis")["bn_en_bleu"] == pytest.approx(expected["bleu"])


def test_imported_scores_and_autorank_with_a_domain_of_nulls(entered, tmp_path):
    rows = [
        f"{team}\t{line}\t{noise + line / 1000 if line <= 42 else 'null'}"
        for team, noise in NOISE.items()
        for line in range(1, 61)
    ]
    write_lines(tmp_path / "scores.tsv", ["system\tline\tscore", *rows])
    import_scores(entered.folder, tmp_path / "scores.tsv", track="bn-en", metric="X")
    rules = 'domains = "macro"\nranking_metric = ["x", "ter"]\nimported = {X = "lower"}'
    entered.set_rules(scoring=rules)
    news = {team: noise + 0.0215 for team, noise in NOISE.items()}
    assert scores(entered, "x") == scores(entered, "x", domain="news") == pytest.approx(news)
    for found in board(entered), board(entered, domain="news"):
        assert [found.ranked[i].scores["autorank"] for i in (0, 2)] == pytest.approx([1, 3])
        assert all(e.interval[0] < e.scores["autorank"] < e.interval[1] for e in found.ranked)
    speech = mtkit.results(entered.folder, domain="speech")
    assert not speech.tracks[0].ranked and not scores(entered, "x", domain="speech")
    assert "NaN" not in speech.render("json")


def test_an_import_cannot_take_the_name_of_another_tracks_metric(entered, tmp_path):
    append(entered, 'metrics = ["chrf++", "ribes"]', "en-bn")
    write_lines(tmp_path / "scores.tsv", ["system\tline\tscore", "ibis\t1\t0.5"])
    with pytest.raises(InputError, match="computes 'RIBES' itself"):
        import_scores(entered.folder, tmp_path / "scores.tsv", track="bn-en", metric="RIBES")
    assert not entered.task.rules.scoring.imported


def test_human_scores_have_domains_once_published(entered, tmp_path):
    simulate_round(entered.task, entered.track, segments=60)
    news, speech = (scores(entered, "human", domain=name)["ibis"] for name in ROWS)
    assert scores(entered, "human")["ibis"] == pytest.approx(0.7 * news + 0.3 * speech)
    entered.set_rules(scoring='domains = "macro"\nshow_scores = "live"')
    ibis = board(entered, metric="human").ranked[1]
    assert ibis.scores["human"] == pytest.approx((news + speech) / 2)
    assert np.mean(ibis.interval) == pytest.approx(ibis.scores["human"])
    assert not scores(entered, "human", domain="news", caller=PUBLIC)
    names = {each.name for section in findings(entered.task).sections for each in section.exhibits}
    assert {n for n in names if "domain" in n} == {"bn-en-domains", "bn-en-human-domains"}
    access.publish(entered.task, ORGANIZER)
    export(entered.folder, "site", tmp_path / "site")
    page = (tmp_path / "site" / "bn-en" / "index.html").read_text("utf-8")
    assert "Human by domain" in page and f"{speech:.3f}".lstrip("-") in page


@pytest.mark.parametrize("shown", ["published", "partial"])
def test_no_score_leaks_through_a_domain(entered, tmp_path, shown):
    entered.set_rules(scoring=f'show_scores = "{shown}"\ndomains = "macro"')
    for domain in "news", "other":
        found = mtkit.results(entered.folder, caller=PUBLIC, domain=domain).to_json()
        assert [each["name"] for each in found["systems"]] == sorted(NOISE) * 2
        assert not any(each["scores"] or each["rank"] for each in found["systems"])
        assert not found["overall"] and "speech" not in json.dumps(found)
    public = scores(entered, "bleu", caller=PUBLIC)
    assert len(public) == 3 * (shown == "partial")
    assert set(public.values()).isdisjoint(scores(entered, "bleu").values())
    assert entered.send("ibis", NOISE["ibis"]).scores.get("bleu") == public.get("ibis")
    export(entered.folder, "site", tmp_path / "site")
    assert "by domain" not in (tmp_path / "site" / "bn-en" / "index.html").read_text("utf-8")


def test_a_track_has_rules_of_its_own(entered, tmp_path):
    other = mtkit.results(entered.folder, "en-bn").to_json()
    own = 'metrics = ["wer", "bleu"]\nranking_metric = "WER"\nrecipe = "raw"\ntokenize = "13A"'
    append(entered, own, "bn-en")
    with pytest.raises(StaleScores):
        board(entered)
    assert mtkit.results(entered.folder, "en-bn").to_json() == other
    assert {run.track for run in rescore(entered.folder).rescored} == {"bn-en"}
    options = {"metrics": "wer,bleu", "recipe": "raw", "tokenize": "13a"}
    expected = alone(entered, "heron", slice(None), **options)
    assert (board(entered).metric, board(entered).ranked[0].scores) == ("wer", expected)
    assert not verify(entered.folder, "bn-en").differences
    overall = mtkit.results(entered.folder).overall
    assert overall.metric == "wer" and "different metrics" in overall.notes[0]
    bundled = codabench(entered, tmp_path, "heron")
    assert bundled["bn_en_bleu"] == expected["bleu"]
    assert bundled["mean"] == pytest.approx(
        next(t.mean for t in overall.teams if t.name == "heron")
    )
    write_lines(entered.track.source_path("train"), ["নদী"])
    write_lines(entered.track.reference_path("train"), ["river"])
    guide = guide_text(entered.task, [])
    assert "--recipe raw --tokenize 13a" in guide and "WER in bn-en" in guide.replace("\\", "")

    append(entered, 'metrics = ["chrf++"]', "en-bn")
    assert mtkit.results(entered.folder).overall is None
    with pytest.raises(InputError, match="Give all tracks a quick one"):
        codabench(entered, tmp_path, "heron")


def test_each_group_has_its_own_ranking(entered, tmp_path):
    append(entered, '\n[groups]\n"Into English" = ["BN-en"]\nOut = ["en-bn"]\n')
    found = mtkit.results(entered.folder)
    assert [each.teams[0].name for each in found.groups] == ["heron", "crane"]
    assert found.to_json()["groups"]["Out"]["tracks"] == ["en-bn"]
    assert len(findings(entered.task).sections[2].exhibits) == 3
    one = mtkit.results(entered.folder, group="out")
    assert (len(one.tracks), one.overalls) == (1, found.groups[1:])
    access.publish(entered.task, ORGANIZER, track="bn-en")
    assert mtkit.results(entered.folder, caller=PUBLIC).overalls == found.groups[:1]
    export(entered.folder, "site", tmp_path / "site")
    page = (tmp_path / "site" / "index.html").read_text("utf-8")
    assert "<bdi>Into English" in page and "<bdi>Out" not in page


@pytest.mark.parametrize(
    ("text", "track", "message"),
    [
        ('metrics = ["bleu"]', "bn-en", r"line \d+, tracks.bn-en.ranking_metric: Unknown"),
        ('tokenize = "mecab"', "en-bn", r"line \d+, tracks.en-bn.tokenize: .*ja-mecab"),
        ('\n[groups]\nall = ["bn-ne"]', None, r"line \d+, groups.all: Unknown track 'bn-ne'"),
        ('\n[groups]\nall = "bn-en"', None, "groups.all: Write a list"),
    ],
)
def test_a_slip_names_its_line(contest, text, track, message):
    append(contest, text, track)
    with pytest.raises(InputError, match=message):
        mtkit.results(contest.folder)
