"""The raters' page, in a real browser."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from mtkit.human.rounds import discard_round
from mtkit.human.scores import close_round
from mtkit.task.teams import ORGANIZER, add_token

expect.set_options(timeout=60_000)


@pytest.fixture
def study(make_study):
    return make_study(source="bn", target="ur")


@pytest.fixture
def page(study, browser):
    """A phone, signed in as the rater `a`. `page.received` holds what the server sent it."""
    token = add_token(study.task, ORGANIZER, "a", "rater")
    command = [sys.executable, "-m", "mtkit", "serve", os.fspath(study.folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = server.stdout.readline().strip()
            page = browser.new_page(base_url=url, viewport={"width": 375, "height": 740})
            page.set_default_timeout(60_000)
            page.received = []
            page.on(
                "websocket",
                lambda socket: socket.on(
                    "framereceived", lambda frame: page.received.append(frame)
                ),
            )
            page.request.post("/sign-in", form={"token": token})
            yield page
            page.close()
        finally:
            server.kill()


def test_a_rater_answers_resumes_corrects_and_learns_nothing_hidden(study, page):
    markup = '<img src="x"> **bold** :red[x] $y$'
    study.enter("ibis", [f"{line} {markup}" for line in study.output(0.2, 4)])
    round = study.start("a", segments=4)
    items = study.items(round, "a")
    save = page.get_by_role("button", name="Save and go on")
    source, translation = page.locator("p[lang=bn]"), page.locator("p[lang=ur][dir=rtl]")

    def shows(item):
        expect(page.get_by_text(f"Item {item.position}", exact=True)).to_be_visible()
        expect(source).to_have_text(item.source)
        expect(translation).to_have_text(item.translation)

    def slide(*keys):
        for key in keys:
            page.get_by_role("slider").press(key)

    page.goto("/rate")
    shows(items[0])
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    save.click()
    expect(page.get_by_text("Choose the score first.")).to_be_visible()
    slide("End", "ArrowLeft")
    save.click()
    shows(items[1])
    slide("ArrowRight")
    save.click()
    shows(items[2])
    # A tap on the middle of the track, then an impatient double click.
    track, thumb = (
        page.get_by_test_id("stSlider").bounding_box(),
        page.get_by_role("slider").bounding_box(),
    )
    page.mouse.click(track["x"] + track["width"] / 2, thumb["y"] + thumb["height"] / 2)
    save.dblclick()
    shows(items[3])
    answers = [item.answer and item.answer[0] for item in study.items(round, "a")[:4]]
    assert answers == [99, 0, pytest.approx(50, abs=2), None]

    marked = next(item for item in items[4:] if item.translation.endswith(markup))
    study.answer(round, "a", limit=marked.position - 1)
    page.reload()
    shows(marked)
    page.get_by_role("button", name="Back").click()
    earlier = study.items(round, "a")[marked.position - 2]
    shows(earlier)
    slide("ArrowRight")
    save.click()
    shows(marked)
    assert study.items(round, "a")[earlier.position - 1].answer == (earlier.answer[0] + 1,)

    discard_round(study.task, round)
    round = study.start("a", segments=4, scale="adequacy-fluency")
    last = study.items(round, "a")[-1]
    study.answer(round, "a", lambda item: [1 + study.quality(item) // 21, 3], limit=-1)
    page.reload()
    shows(last)
    page.get_by_text("4 · Most").click()
    save.click()
    expect(page.get_by_text("Choose the fluency first.")).to_be_visible()
    page.get_by_text("2 · Hard to read").click()
    save.click()
    expect(page.get_by_text("All done")).to_be_visible()
    assert study.items(round, "a")[-1].answer == (4, 2)
    close_round(study.task, round)
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_text("Nothing to rate")).to_be_visible()

    received = b"".join(page.received)
    assert last.translation.split()[0].encode() in received
    assert not [s for s in [*study.runs, "ibis", *study.references] if s.encode() in received]
