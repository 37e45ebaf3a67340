"""Every page, used as people use it, in Chromium."""

import csv
import io
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from mtkit.leaderboard.views.compare import VIEWS
from mtkit.leaderboard.views.overview import time_left
from mtkit.ranking.standings import standings


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text("utf-8-sig"), download.value.url


def test_the_leaderboard_shows_the_standings_and_its_link_restores_the_view(site, browse):
    site.submit("ibis", site.translation("en-bn", 0.6), track="en-bn", constrained="false")
    page = browse("leaderboard")
    teams = page.locator("tbody .team > bdi")
    expect(teams).to_have_text([site.awkward, "crane", "heron", "ibis"])
    expect(page.get_by_text("Scores are hidden")).to_be_visible()

    site.publish()
    site.choose(page, "Track", "en-bn")
    expect(teams).to_have_count(5)
    site.choose(page, "Rank by", "WER")
    expect(page.locator("th.lead")).to_have_text("WER ↓")
    page.get_by_text("Primary runs only").click()
    board = standings(site.task, site.task.track("en-bn"), metric="wer", primary_only=True)
    expect(teams).to_have_text([entry.run.team for entry in board.entries])

    page.reload()
    expect(page.locator(".place")).to_have_text([entry.rank_range_text for entry in board.entries])
    expect(page.locator("td.lead")).to_contain_text(
        [f"{e.scores['wer']:.2f}" for e in board.entries]
    )
    expect(page.locator(".chart .area .dot")).to_have_count(4)
    expect(page.locator(".chart .line")).to_have_css("mask-image", re.compile("polyline"))
    text, _ = downloaded(page, page.get_by_role("link", name="CSV"))
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [float(row["WER ↓"]) for row in rows] == [each.scores["wer"] for each in board.entries]
    assert f"'{site.awkward}" in {row["Team"] for row in rows}
    text, _ = downloaded(page, page.get_by_role("link", name="LaTeX"))
    assert r"\textbackslash{}g \& 5\%" in text

    page.get_by_text("Constrained only").click()
    expect(teams).to_have_count(3)


def test_every_public_page_keeps_text_as_text_and_fits_a_dark_phone(site, browse):
    site.publish(references=True)
    planted = '<b class="planted">b</b> ![i](/i.png) [j](javascript:void(0)) **bold**'
    site.task.track("en-ur").card_path.write_text(planted, "utf-8")
    site.set_rule('description = ""', f"description = '{planted}'")
    page = browse(color_scheme="dark", viewport={"width": 375, "height": 800})

    def check(text):
        expect(page.get_by_text(text).first).to_be_visible()
        assert not page.locator(".planted, .mt img, a[href^=javascript], .katex, .error").count()
        main = page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")

    page.get_by_test_id("stExpander").get_by_text("en-ur").click()
    expect(page.locator(".prose strong")).to_have_text(["bold", "bold"])
    check(site.awkward)
    expect(page.locator(".sheet")).to_have_css("background-color", "rgb(22, 31, 30)")
    page.get_by_test_id("stPageLink").nth(2).click()
    check("English → Tamil")
    expect(page.locator(".description").first).to_have_text(site.awkward)

    page.goto(f"{site.url}/compare")
    site.choose(page, "System A", "planted")
    site.choose(page, "System B", "crane")
    signs = "No metric disagrees", "Source, line", "Word F1", "minus the column", "Each dot"
    views = [view for view in VIEWS if view != "Marked errors"]  # That one needs a human round.
    for view, sign in zip(views, signs, strict=True):
        page.get_by_role("tab", name=view).click()
        check(sign)
        if view == "Segments":
            expect(page.locator("p[lang=ur]:has(mark)").first).to_have_css("direction", "rtl")
            expect(page.locator("p[lang=en]").first).to_have_css("direction", "ltr")
    check(f"{site.awkward} is ahead")


def test_compare_gives_the_rankings_p_value_and_tests_other_runs_when_it_may(site):
    site.submit("crane", site.translation(errors=0.29))
    site.publish()
    board = standings(site.task, site.task.track("en-ur"))
    places = [entry.run.id for entry in board.ranked]
    with site.visitor() as load:
        page = load("compare?a=heron (run 1)&b=crane (run 13)")
    assert f"p = {board.p_values[places.index(1), places.index(13)]:.3f}" in page
    for name, verdict in (None, "only primary runs are tested"), ("chair", "Significant at"):
        with site.visitor(name) as load:
            assert verdict in load("compare?a=ibis (run 2)&b=crane (run 3)")


def test_a_team_signs_in_uploads_and_chooses(site, browse):
    site.set_phase("runs_per_team = 3")
    page = browse("team")
    for token in "mtk_wrong", f" {site.tokens['heron']} ":
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        if token == "mtk_wrong":
            expect(page.get_by_role("alert")).to_contain_text("unknown or was revoked")
    site.upload(page, b"one line\n")
    expect(page.get_by_role("alert")).to_contain_text("has 1 line")
    site.upload(page, site.translation()[:2] + b"\n" * 60)
    expect(page.get_by_text("send it with “Insist”")).to_be_visible()
    page.get_by_role("button", name="Insist").click()
    expect(page.get_by_text("Accepted as run 13.")).to_be_visible()
    expect(page.locator(".st-key-run-13")).to_contain_text("checks overruled")
    expect(page.locator("tr", has_text="en-ur").locator("td")).to_have_text(
        ["en-ur", "test", "1", "no limit"]
    )

    page.locator(".st-key-run-1").get_by_role("button", name="Make primary").click()
    expect(page.locator(".st-key-run-13")).to_contain_text("contrastive")
    page.locator(".st-key-run-13").get_by_role("button", name="Withdraw").click()
    expect(page.locator(".st-key-run-13")).to_contain_text("withdrawn")
    runs = {run["run"]: run for run in site.call("heron", "status").json()["runs"]}
    assert runs[1]["primary"] and runs[13]["withdrawn"]

    # Signing out in one tab disarms the buttons that another still shows.
    other = page.context.new_page()
    other.goto(f"{site.url}/account")
    other.get_by_role("button", name="Sign out").click()
    expect(other.get_by_role("link", name="Sign in")).to_be_visible()
    page.locator(".st-key-run-1").get_by_role("button", name="Withdraw").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert not site.call("heron", "status").json()["runs"][0]["withdrawn"]


def test_the_form_changes_only_what_the_team_touched(site, browse):
    site.submit("heron", constrained="false", description="big")
    site.submit("heron", site.translation(seed=1))
    site.call("chair", "runs/1/withdraw", "POST")
    page = browse("team", "heron")
    site.upload(page, site.translation())
    expect(page.get_by_text("It is your primary run.")).to_be_visible()
    run = site.call("heron", "status").json()["runs"][-2]
    assert (run["primary"], run["constrained"], run["description"]) == (True, False, "big")
    expect(page.locator(".st-key-run-1")).to_contain_text("Withdrawn by the organizers")
    expect(page.get_by_role("button", name="Restore")).to_have_count(0)

    page = browse("team", "heron")
    page.get_by_text("Constrained: only").click()
    site.upload(page, site.translation(seed=2), "not_unconstrained.txt")
    expect(page.get_by_text("Accepted as run 15.")).to_be_visible()
    assert site.call("heron", "status").json()["runs"][-1]["constrained"]


def test_a_rater_gets_the_rating_page(site, browse):
    page = browse("", "reader")
    site.go(page, "Rate")
    expect(page.get_by_text("Nothing to rate")).to_be_visible()


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("opens = 2999-01-01", "Opens in"),
        ("closes = 2999-01-01", "h left"),
        ("closes = 2020-01-01", "Closed"),
    ],
)
def test_the_overview_says_where_the_phase_stands(site, setting, words):
    site.set_phase(setting)
    with site.visitor() as load:
        assert words in load("")


def test_the_overview_explains_the_phase_that_is_open_and_whom_to_ask(site):
    with site.visitor() as load:
        assert "The test phase is open." in (page := load("")) and "--phase" not in page
        site.set_rule("[phases.test]\n", "[phases.dev]\n[phases.test]\nopens = 2999-01-01\n")
        site.set_rule('contact = ""', 'contact = "mt@example.org"')
        page = load("")
    for words in "The dev phase is open.", "--phase dev", "en-ur/dev.en", "pip install":
        assert words in page
    assert 'Ask the organizers (<a href="mailto:mt@example.org">' in page


def test_time_left_is_rounded_down():
    spans = {59: "< 1 min", 119: "1 min", 172_799: "47 h 59 min", 180_000: "2 days 2 h"}
    assert {seconds: time_left(timedelta(seconds=seconds)) for seconds in spans} == spans
