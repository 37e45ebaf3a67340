import json
import re

import pytest

from mtkit.formats.text import join_lines
from mtkit.human.simulation import simulate_round
from mtkit.ranking.results import results
from mtkit.report.export.site import export_site
from mtkit.submissions.intake import Upload, submit
from mtkit.task.access import publish
from mtkit.task.teams import ORGANIZER


def exported(contest, folder):
    export_site(contest.folder, folder)
    files = [path for path in folder.rglob("*") if path.is_file()]
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def words_of_references(contest):
    """Every translation shares most of these words, so this finds translations too."""
    tracks = contest.task.tracks
    return {word for each in tracks for line in each.references("test")[0] for word in line.split()}


def scores_in(text, contest, track=None):
    """For each of the organizer's scores, whether the text has it, whole or as a page rounds it."""
    numbers = set(re.findall(r"\d+\.\d+", re.sub(r"(?s)<style>.*?</style>", "", text)))
    entries = [entry for each in results(contest.task, track).tracks for entry in each.entries]
    scores = [abs(score) for entry in entries for score in entry.scores.values()]
    return [bool({repr(score), f"{score:.2f}", f"{score:.3f}"} & numbers) for score in scores]


def test_the_site_shows_each_thing_only_once_it_is_published(contest, tmp_path, teams):
    task, folder, words = contest.task, tmp_path / "site", words_of_references(contest)
    simulate_round(task, task.track("bn-en"))
    text = exported(contest, folder)
    assert not any(scores_in(text, contest)) and not any(word in text for word in words)
    listed = json.loads((folder / "bn-en" / "results.json").read_text(encoding="utf-8"))["systems"]
    assert list(dict.fromkeys(system["name"] for system in listed)) == sorted(
        teams, key=str.casefold
    )
    assert "Pairwise significance" not in text and "Overall ranking" not in text

    publish(task, ORGANIZER, track="bn-en")
    text = exported(contest, folder)
    assert all(scores_in(text, contest, "bn-en")) and "simulated human score" in text
    # Rounded, a hidden score can equal a published one by chance.
    hidden = results(task, "ta-en").tracks[0].entries
    assert not any(repr(entry.scores["chrf++"]) in text for entry in hidden)
    assert not any(scores_in((folder / "ta-en" / "index.html").read_text("utf-8"), contest))
    assert "Overall ranking" not in text

    publish(task, ORGANIZER)
    text = exported(contest, folder)
    assert all(scores_in(text, contest)) and "Overall ranking" in text
    assert not any(word in text for word in words)

    publish(task, ORGANIZER, references=True)
    text = exported(contest, folder)
    assert all(word in text for word in words)
    assert (task.private / "seed").read_text().strip() not in text


def test_partial_scores_do_not_give_away_the_whole_ones(contest, tmp_path):
    contest.edit_rules('show_scores = "published"', 'show_scores = "partial"')
    text = exported(contest, tmp_path / "site")
    entries = [entry for each in results(contest.task).tracks for entry in each.entries]
    assert "a part of the test set" in text
    assert not any(repr(entry.scores["chrf++"]) in text for entry in entries)


def test_the_pages_work_from_disk(contest, tmp_path, visit, teams):
    contest.edit_rules('description = ""', 'description = "**Bold** <img src=x> ![x](results.csv)"')
    publish(contest.task, ORGANIZER, references=True)
    export_site(contest.folder, site := tmp_path / "site")
    pages = sorted(site.rglob("*.html"))
    assert len(pages) == 5
    for path in pages:
        page = visit(path)
        assert teams[0] in page.inner_text("main")
        for link in page.eval_on_selector_all(
            "a", "links => links.map(a => a.getAttribute('href'))"
        ):
            if link == "https://example.org/2027.wmt-1.12_a~b/":  # A team's paper
                continue
            assert page.locator(link).count() if link[0] == "#" else (path.parent / link).is_file()

    page = visit(site / "bn-en" / "index.html")
    expected = ["contrastive", "baseline"]
    assert [tag for tag in page.locator(".tag").all_inner_texts() if tag in expected] == expected
    assert page.locator(".description").first.inner_text().startswith("A model & 5% more.")
    for order in (teams, teams[::-1]):
        page.click(".sortable button:has-text('WER')")
        names = page.locator(".sortable .team > bdi").all_inner_texts()
        assert [name for name in names if name != teams[0]] == [t for t in order if t != teams[0]]


def test_the_best_score_is_bold_when_a_contrastive_run_has_it(contest, tmp_path, visit, teams):
    lines = join_lines(contest.outputs["bn-en", teams[-2]]).encode()
    submit(contest.task, ORGANIZER, Upload("a.txt", lines, "bn-en", team=teams[0], insist=True))
    publish(contest.task, ORGANIZER)
    export_site(contest.folder, tmp_path / "site")
    best = visit(tmp_path / "site" / "bn-en" / "index.html").locator(".unranked .best")
    weights = best.evaluate_all("cells => cells.map(cell => getComputedStyle(cell).fontWeight)")
    assert set(weights) == {"700"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--to", "sites"], "Did you mean 'site'?"),
        (["--to", "site", "--track", "bn-en"], "takes no --track"),
    ],
)
def test_a_mistaken_export_writes_nothing(cli, original, tmp_path, arguments, message):
    done = cli("task", "export", original.folder, "-o", tmp_path / "out", *arguments, fails=True)
    assert message in done.stderr and not any(tmp_path.iterdir())
