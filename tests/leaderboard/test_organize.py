"""The organizer's page and signing up, in Chromium."""

import csv
import io
import os
import re
import zipfile
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from mtkit.human.queues import Answer, items_on, open_queues, save_answers
from mtkit.human.rounds import discard_round
from mtkit.human.sampling import start_round
from mtkit.leaderboard.limits import SIGN_UPS
from mtkit.store.connection import writing
from mtkit.task.roster import members
from mtkit.task.teams import ORGANIZER, identify


def press(page, label, says=None):
    page.get_by_role("button", name=label, exact=True).click()
    if says:
        expect(page.get_by_text(says)).to_be_visible()


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(text)


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path().read_bytes(), started.value.url


@pytest.fixture
def new_task(site, harness):
    """The site as `task add` leaves it, served from a terminal. Gives the token shown there."""
    for path in site.folder.glob("private/store.*"):
        path.unlink()
    screen, terminal = os.openpty()
    with harness.Server(site.folder, Path(os.ttyname(terminal))), os.fdopen(screen) as lines:
        token = next(line for line in lines if line.startswith("mtk_")).strip()
    os.close(terminal)
    return token


def test_one_person_runs_a_task_from_its_data_to_its_findings(site, new_task, browse, harness):
    site.tokens = {"chair": new_task}
    chair = browse("organize?part=Rules", "chair")
    fill(chair, "Contact", "river@example.org")
    fill(chair, "Test phase: closes", "2999-01-09 23:59")
    chair.get_by_text("Teams sign up, and you approve them").click()
    press(chair, "Save the rules", "The new rules apply now")

    teams = {}
    for name in "বক দল", "بگلا":
        page = teams[name] = browse("register")
        fill(page, "Team name, for all to see", name)
        fill(page, "Email, for the organizers only", "team@example.org")
        page.get_by_role("button", name="Register").dblclick()
        site.tokens[name] = page.locator(".tokens code").inner_text()
    assert "river@example.org" in site.submit("بگلا").json()["message"]
    tab(chair, "Teams and tokens")
    press(chair, "Approve all", "Their tokens work now")
    for errors, (name, page) in enumerate(teams.items(), 1):
        page.goto(f"{site.url}/account")
        page.get_by_label("Token").fill(site.tokens[name])
        press(page, "Sign in")
        site.upload(page, site.translation(errors=errors / 5))
        expect(page.get_by_text(re.compile(f"Accepted as run {errors}"))).to_be_visible()

    chair.get_by_role("textbox", name="Name", exact=True).fill("reader")
    chair.get_by_role("radiogroup", name="Role").get_by_text("rater").click()
    press(chair, "Create a token")
    rater = identify(site.task, chair.locator(".tokens code").inner_text())
    tab(chair, "Runs")
    expect(chair.locator("tr", has_text="بگلا").locator("td")).to_have_text(["بگلا", "1", "–", "–"])
    press(chair, "Rescore", "Every score is up to date")
    tab(chair, "Rules")
    fill(chair, "Test phase: closes", "2020-01-09 23:59")
    press(chair, "Save the rules", "The test phase closes at once")
    press(chair, "Yes, save the rules", "The new rules apply now")

    tab(chair, "Human evaluation")
    site.choose(chair, "Track", "en-ur")
    site.choose(chair, "Raters", "reader")
    chair.keyboard.press("Escape")
    fill(chair, "Segments", "6")
    chair.get_by_role("combobox", name="Scale").click()
    chair.get_by_role("option", name="direct").click()
    press(chair, "Start the round", "Round 1 of en-ur is open")
    [queue] = open_queues(site.task, rater)
    references = set(" ".join(site.task.track("en-ur").references("test")[0]).split())
    for position in range(1, queue.items + 1):
        [item] = items_on(site.task, rater, queue.round, position)
        answer = Answer((len(set(item.translation.split()) & references),))
        save_answers(site.task, rater, queue.round.id, {item.code: answer})
    tab(chair, "Publish")
    press(chair, "Publish the scores", "Round 1 of en-ur is still open")
    press(chair, "Cancel")
    tab(chair, "Human evaluation")
    chair.get_by_text("Count raters who fail").click()
    press(chair, "Close the round", "hidden until you publish")
    press(chair, "Yes, close the round", "Round 1 of en-ur is closed")
    chair.get_by_text("Show the results").click()
    expect(chair.get_by_role("columnheader", name="Mean z")).to_be_visible()
    tab(chair, "Publish")
    press(chair, "Publish the scores", "cannot be hidden again")
    assert not site.call(None, "status").json()["tracks"][0]["scores_published"]
    press(chair, "Yes, publish the scores", "are public")

    tab(chair, "Downloads")
    files = {"findings": "findings/report.html", "site": "site/index.html"}
    for name, path in (files | {"backup": "task/private/store.sqlite"}).items():
        press(chair, f"Prepare the {name}")
        content, address = download(chair, chair.get_by_role("link", name=f"{name}.zip"))
        inside = zipfile.ZipFile(io.BytesIO(content)).read(path)
        assert "বক দল".encode() in inside
        assert (b"team@example.org" in inside) == (name == "backup")
        cookie = harness.cookie_for(site.url, site.tokens["بگلا"])
        assert httpx.get(address, headers=cookie).status_code == 403


def test_a_double_click_makes_each_token_once_and_shows_it(site, browse, harness):
    page = browse("organize?part=Teams+and+tokens", "chair", permissions=["clipboard-read"])
    sheet = "Team name,Email\nheron,\n" + "".join(f"দল {n},a@example.org\n" for n in range(40))
    site.attach(page, "teams.csv", sheet.encode())
    page.get_by_role("button", name="Create tokens for new teams").dblclick()
    expect(page.get_by_text("New tokens: 40.")).to_be_visible()
    assert len(members(site.task, ORGANIZER)) == len(site.tokens)
    yes = page.get_by_role("button", name="Yes, create tokens")
    yes.scroll_into_view_if_needed()
    yes.evaluate("button => { button.click(); setTimeout(() => button.click(), 30); }")
    expect(page.locator(".tokens li")).to_have_count(40)
    expect(page.get_by_text("Save these tokens now")).to_be_in_viewport()
    page.get_by_role("button", name="Copy").first.click()
    assert identify(site.task, page.evaluate("navigator.clipboard.readText()")).name == "দল 39"
    content, address = download(page, page.get_by_role("button", name="Download as CSV"))
    first, *_ = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert (identify(site.task, first["Token"]).name, first["Role"]) == ("দল 0", "team")
    cookie = harness.cookie_for(site.url, site.tokens["heron"])
    assert httpx.get(address, headers=cookie).status_code == 401

    site.choose(page, "Rename, revoke or remove", "heron (team)")
    press(page, "Revoke the token", "stops working at once")
    press(page, "Yes, revoke the token", "no longer works")
    assert site.call("heron", "status").status_code == 401
    fill(page, "New name", "stork")
    press(page, "Rename", "It keeps its token and its runs")
    site.choose(page, "Rename, revoke or remove", "crane (team)")
    press(page, "Remove the team", "It withdraws 3 runs")
    press(page, "Yes, remove the team", "Runs withdrawn: 3.")
    listed = {run["name"] for run in site.call(None, "results?track=en-ur").json()["systems"]}
    assert listed == {"stork", "ibis", site.awkward}


def test_two_organizers_lose_nothing_and_a_slip_shows_its_line(site, browse):
    first, second = (browse("organize?part=Rules", "chair") for _ in range(2))
    fill(second, "Name", "Second")
    fill(second, "Test phase: runs each day", "2")
    fill(first, "Name", "First")
    first.get_by_role("textbox", name="Description").fill("নদী")
    press(first, "Save the rules", "The new rules apply now")
    press(second, "Save the rules", "meanwhile set “Name” to: First")
    fill(second, "Test phase: runs each day", "3")
    press(second, "Yes, save the rules", "The new rules apply now")
    rules = site.task.rules
    assert (rules.name, rules.description, rules.phases.test.runs_per_day) == ("Second", "নদী", 3)

    sound = (site.folder / "task.toml").read_text("utf-8")
    site.set_rule('"Second"', "Third")
    first.reload()
    expect(first.get_by_role("alert")).to_contain_text("line 2")
    assert site.submit("heron").status_code == 201
    with site.visitor("heron") as load:
        assert "task.toml" not in (shown := load("organize"))
        assert "This page needs an organizer’s token." in shown
    first.get_by_role("textbox", name="task.toml").fill(sound.replace("Second", "Third"))
    press(first, "Save the file", "The new rules apply now")
    assert site.task.rules.name == "Third"


def test_a_click_acts_on_what_was_shown_or_says_that_it_did_not(site, browse, harness, tmp_path):
    with harness.Server(site.folder, tmp_path / "log") as server:
        page = browse("team", "heron", url=server.url)
        first, second = (page.locator(f".st-key-run-{number}") for number in (1, 5))
        expect(first.get_by_role("button", name="Withdraw")).to_be_visible()
        server.kill()
    with harness.Server(site.folder, tmp_path / "log", server.port):
        second.get_by_role("button", name="Withdraw").dblclick(delay=150)
        expect(second).to_contain_text("Run 5 of heron in en-bn was withdrawn.")
        expect(second.get_by_role("button", name="Restore")).to_be_visible()
        site.publish()
        first.get_by_role("button", name="Withdraw").click()
        expect(first.get_by_role("alert")).to_contain_text("The scores of en-ur were published")
    with site.visitor("heron") as load:
        assert "Nothing was done" in load("team", click="$$ID-0-action-run-9-Withdraw-")
    runs = site.call("heron", "status").json()["runs"]
    assert [run["run"] for run in runs if run["withdrawn"]] == [5]


def test_an_imported_round_that_was_discarded_can_count_again(site):
    task = site.task
    round = start_round(task, task.track("en-ur"), raters=["reader"], segments=6)
    with writing(task) as database:
        database.execute("UPDATE human_rounds SET imported_from = 'esa.csv'")
    discard_round(task, round)
    with site.visitor("chair") as load:
        page = load("organize?part=Human+evaluation")
    assert "Close the round" in page and "Reopen" not in page


def test_teams_sign_up_through_the_api_at_a_limited_rate(site):
    def sign_up(name, address="192.0.2.1"):
        fields, headers = {"name": name, "email": "a@example.org"}, {"X-Forwarded-For": address}
        return httpx.post(f"{site.url}/api/v1/teams", data=fields, headers=headers)

    assert sign_up("egret").json()["error"] == "PhaseClosed"
    site.set_rule('registration = "closed"', 'registration = "approval"')
    site.tokens = site.tokens | {"egret": sign_up("egret").json()["token"]}
    assert site.call("egret", "status").json()["error"] == "NotApproved"
    assert site.call("heron", "teams").status_code == 403
    assert site.call("heron", "teams/approve", "POST", data={"name": "egret"}).status_code == 403
    assert site.call("chair", "teams").json()[0]["email"] == "a@example.org"
    site.call("chair", "teams/approve", "POST", data={"name": "egret"})
    site.call("chair", "teams/rename", "POST", data={"name": "egret", "new_name": "stork"})
    assert site.call("egret", "status").json()["caller"]["name"] == "stork"
    site.call("chair", "teams/remove", "POST", data={"name": "stork"})
    assert site.call("egret", "status").status_code == 401

    assert sign_up("x" * 5000).status_code == 413
    codes = [sign_up("heron", f"2001:db8::{n}").status_code for n in range(SIGN_UPS.per_minute + 1)]
    assert codes == [409] * SIGN_UPS.per_minute + [429]
    assert sign_up("egret").status_code == 201
