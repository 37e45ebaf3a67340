import csv
import re
import shlex
from itertools import compress
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mtkit
from mtkit.cli.main import app
from mtkit.formats.text import read_lines

GUIDE = Path(__file__).parents[2] / "docs" / "reports.md"


def commands(variable, folder):
    """The arguments of each command of the guide with this variable, as a shell gives them."""
    scripts = re.findall(r"```sh\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    for line in next(s for s in scripts if variable in s).replace("\\\n", "").splitlines():
        arguments = []
        for word in shlex.split(line)[1:]:
            found = "*" in word and sorted(map(str, folder.glob(word.partition("/")[2])))
            arguments += found or [word.replace(variable, str(folder))]
        yield arguments


def rows(path, delimiter=","):
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter=delimiter))


def test_the_wmt24_guide_gives_each_domains_scores(data, tmp_path, monkeypatch):
    wmt24 = data / "wmt24"
    monkeypatch.chdir(tmp_path)
    done = [CliRunner().invoke(app, each) for each in commands("$WMT24", wmt24)]
    assert [each.exit_code for each in done] == [0, 1, 0, 0, 0]
    assert re.match(r"1 of 14 files.*\n.*DLUT-GTCOM.txt, line 122", str(done[1].exception))
    means = {row["system"]: row for row in rows(wmt24 / "humeval" / "means.en-ja.tsv", "\t")}
    human = rows(Path("findings/tables/en-ja-human-domains.csv"))
    assert {row["Team"] for row in human} == means.keys() - {"refA"}
    columns = {name: name for name in ("literary", "news", "social", "speech")}
    page = Path("findings/report.html").read_text("utf-8")
    for row in human:
        for ours, theirs in (columns | {"All": "mean_of_domains"}).items():
            assert float(row[ours]) == pytest.approx(float(means[row["Team"]][theirs]), abs=1e-6)
        assert f"{float(row['literary']):.2f}" in done[3].output and row["news rank"] in page

    best = rows(Path("findings/tables/en-ja-domains.csv"))[0]
    documents = read_lines(wmt24 / "txt" / "documents" / "en-ja.docs")
    texts = f"system-outputs/en-ja/{best['Team']}.txt.gz", "references/en-ja.refA.txt"
    is_news = [line.startswith("news") for line in documents]
    news = [list(compress(read_lines(wmt24 / "txt" / name), is_news)) for name in texts]
    assert float(best["news"]) == mtkit.score(*news, language="ja", metrics="chrf")["chrf"].score


def test_the_documented_replay_gives_wmts_published_scores(data, tmp_path, monkeypatch):
    wmt21 = data / "wmt21-bn-hi"
    monkeypatch.chdir(tmp_path)
    for number, arguments in enumerate(commands("$WMT21", wmt21)):
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        if number == 0:
            rules = Path("wmt21/task.toml")
            raw = rules.read_text("utf-8").replace('recipe = "standard"', 'recipe = "raw"')
            rules.write_text(raw, "utf-8")

    ours = {row["Team"]: row for row in rows(Path("findings/tables/hi-bn-scores.csv"))}
    columns = {"bleu-all": "sacreBLEU ↑", "chrf-all": "chrF ↑"}
    published = [
        (row["system"], columns[row["metric"]], float(row["score"]))
        for row in rows(wmt21 / "published-scores.tsv", "\t")
        if row["pair"] == "hi-bn" and row["metric"] in columns
    ]
    assert len(published) == 2 * len(ours) == 18
    for team, column, score in published:
        assert float(ours[team][column]) == pytest.approx(score, abs=1e-6)
    human = (wmt21 / "human" / "ad-sys-scores-hi-bn.csv").read_text("utf-8")
    for row in csv.DictReader(human.splitlines(), delimiter=" "):
        team = row["SYS"].rpartition(".")[0]
        assert float(ours[team]["Human ↑"]) == pytest.approx(float(row["Z.SCR"]), abs=1e-6)
    for page in ("findings/report.html", "site/hi-bn/index.html", "site/hi-bn/analysis.html"):
        text = Path(page).read_text("utf-8")
        assert all(f"{float(row['chrF++ ↑']):.2f}" in text for row in ours.values())
