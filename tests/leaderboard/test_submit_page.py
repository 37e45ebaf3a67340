"""What the team's page shows is what it stores."""

import re

from playwright.sync_api import expect


def stored(site, name="heron"):
    return {run["run"]: run for run in site.call(name, "status").json()["runs"]}


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_a_file_never_goes_to_another_track_than_the_chosen_one(site, browse):
    site.publish(track="en-ta")
    page = browse("team", "heron")
    site.choose(page, "Track", "(en-ur), test")
    site.attach(page, "run.txt", site.translation())
    site.publish(track="en-ur")
    # This click comes late, and draws the page again with one track left.
    button(page.locator(".st-key-run-1"), "Withdraw").click()
    expect(page.locator(".st-key-run-1")).to_contain_text("its test phase is over")
    button(page, "Check and submit").click()
    expect(page.locator(".st-key-run-1")).not_to_contain_text("its test phase is over")
    expect(page.get_by_role("alert")).to_contain_text("The scores of en-ur were published")
    assert list(stored(site)) == [1, 5, 9]


def test_insisting_stores_the_values_on_the_screen_and_clears_the_form(site, browse):
    page = browse("team", "heron")
    page.get_by_text("Keep as primary, even").click()
    site.upload(page, site.translation()[:2] + b"\n" * 60, "odd.txt")
    expect(page.get_by_text("send it with “Insist”")).to_be_visible()
    page.get_by_text("Unconstrained: other").click()
    page.get_by_label("Description").fill("second thoughts")
    page.get_by_role("button", name="Insist").dblclick()
    receipt = page.locator(".notice", has_text="Accepted as run 13.")
    expect(receipt).to_contain_text("odd.txt, for the test set of en-ur. It is your primary run.")
    run = stored(site)[13]
    assert (run["description"], run["constrained"]) == ("second thoughts", False)
    expect(page.get_by_label("Description")).to_have_count(1)  # The old form stays until redrawn.
    expect(page.get_by_label("Description")).to_have_value("")
    expect(page.get_by_label("Keep as primary, even")).not_to_be_checked()
    expect(page.get_by_test_id("stFileChip")).to_have_count(0)

    other = browse("team", "heron")
    button(other.locator(".st-key-run-1"), "Make primary").click()
    expect(other.locator(".st-key-run-1")).to_contain_text("Stays primary")
    page.locator(".st-key-run-13").get_by_text("Describe the system").click()
    expect(receipt).to_contain_text("contrastive")
    expect(receipt).not_to_contain_text("primary")

    button(other.locator(".st-key-run-5"), "Keep as primary").dblclick()
    expect(other.locator(".st-key-run-5")).to_contain_text("Stays primary")
    assert not site.submit("heron", site.translation("en-bn"), track="en-bn").json()["primary"]


def test_a_file_that_fails_is_not_replaced_by_the_one_before(site, browse, tmp_path):
    page = browse("team", "heron")
    field, chips = page.get_by_test_id("stFileUploader"), page.get_by_test_id("stFileChipName")
    site.choose(page, "Track", "(en-ur), test")
    site.attach(page, "good.txt", site.translation())
    with (tmp_path / "huge.txt").open("wb") as huge:
        huge.truncate(33 * 2**20)
    page.locator("input[type=file]").set_input_files(tmp_path / "huge.txt")
    expect(chips).to_have_text(["huge.txt"])
    expect(field).to_have_attribute("data-problem", re.compile("or smaller"))
    button(page, "Check and submit").click()
    expect(page.get_by_text("no file has arrived")).to_be_visible()

    page.route("**/upload_file/**", lambda route: route.abort(), times=1)
    lost = {"name": "lost.txt", "mimeType": "text/plain", "buffer": b"a"}
    page.locator("input[type=file]").set_input_files(lost)
    expect(field).to_have_attribute("data-problem", re.compile("Check your connection"))
    expect(field).not_to_contain_text("Axios")

    site.attach(page, "last.txt", site.translation(seed=1))
    expect(chips).to_have_text(["last.txt"])
    button(page, "Check and submit").click()
    expect(page.get_by_text("Accepted as run 13. last.txt")).to_be_visible()


def test_the_countdown_goes_on_and_a_reconnection_or_a_new_name_keeps_the_form(site, browse):
    site.set_phase("closes = 2999-01-01")
    page = browse("api/v1/status", "heron")
    page.clock.install()
    page.add_init_script("WebSocket = class extends WebSocket { opened = (window.socket = this) }")
    page.goto(f"{site.url}/team")
    site.choose(page, "Track", "(en-ur), test")
    site.attach(page, "run.txt", site.translation())
    page.get_by_label("Description").fill("kept")
    with page.expect_websocket():
        page.evaluate("socket.close()")
    expect(button(page, "Check and submit")).to_be_enabled()
    page.wait_for_selector("[data-test-script-state=notRunning]")
    site.set_rule("2999-01-01", "2998-01-01")
    site.call("chair", "teams/rename", "POST", data={"name": "heron", "new_name": "stork"})
    page.clock.fast_forward(31_000)
    expect(page.get_by_text("Deadline: 2998")).to_be_visible(timeout=20_000)
    button(page, "Check and submit").dblclick()
    expect(page.get_by_text("Accepted as run 13.")).to_be_visible()
    assert stored(site)[13]["description"] == "kept"


def test_a_description_is_saved_across_a_restart_and_shown_as_text(site, browse, harness, tmp_path):
    with harness.Server(site.folder, tmp_path / "log") as first:
        page = browse("team", "heron", url=first.url)
        site.choose(page, "Track", "(en-ur), test")
        site.attach(page, "run.txt", site.translation())
        card = page.locator(".st-key-run-1")
        card.get_by_text("Describe the system").click()
        card.get_by_label("Base model").fill(site.awkward)
        card.get_by_label("Parameters").fill("615,073,792")
        card.get_by_label("Paper").fill("javascript:alert(1)")
        first.kill()
    with harness.Server(site.folder, tmp_path / "log", first.port):
        button(card, "Save").click()
        expect(card.get_by_role("alert")).to_contain_text("Give “Paper” as a link")
        card.get_by_label("Paper").fill("https://example.org/a?b=1&c")
        button(card, "Save").click()
        expect(card).to_contain_text("was saved")
        button(page, "Check and submit").click()
        expect(page.get_by_text("no file has arrived")).to_be_visible()
        page.goto(f"{first.url}/leaderboard")
        row = page.locator("tr", has_text="heron")
        expect(row).to_contain_text(f"Paper · {site.awkward} · 615M parameters")
        expect(row.get_by_role("link")).to_have_attribute("href", "https://example.org/a?b=1&c")
        assert not page.locator(".planted").count()
