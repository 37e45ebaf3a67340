"""The raters' page, in a real browser."""

from contextlib import suppress
from itertools import count

import pytest
from playwright.sync_api import expect

from mtkit.base.errors import InputError
from mtkit.human.queues import write_answer
from mtkit.human.rounds import discard_round, find_round
from mtkit.human.scores import close_round
from mtkit.store.connection import writing
from mtkit.task import access
from mtkit.task.teams import ORGANIZER, add_token

MARKUP = '<img src="x"> **bold** :red[x] $y$'
NUMBERS = count()

# The middle of some text, on the screen.
CENTRE = """(p, part) => {
  p.scrollIntoView({block: "center"});
  const [range, start] = [new Range(), p.textContent.indexOf(part)];
  range.setStart(p.firstChild, start);
  range.setEnd(p.firstChild, start + part.length);
  const box = range.getBoundingClientRect();
  return {x: box.x + box.width / 2, y: box.y + box.height / 2};
}"""


class Rater:
    """Someone signed in on a phone. `received` holds what the server sent."""

    def __init__(self, study, page):
        self.study, self.page, self.name = study, page, f"rater{next(NUMBERS)}"
        self.save = page.get_by_role("button", name="Save and go on")
        self.back = page.get_by_role("button", name="Back")
        self.status = page.locator("output")
        self.sockets, self.replies = [], []
        page.route_web_socket("**/stream", self._connect)
        page.on("response", lambda reply: "/rating" in reply.url and self.replies.append(reply))
        token = add_token(study.task, ORGANIZER, self.name, "rater")
        page.request.post("/sign-in", form={"token": token})

    def _connect(self, socket):
        socket.connect_to_server()
        self.sockets.append(socket)

    def start(self, **options):
        with suppress(InputError):
            discard_round(self.study.task, find_round(self.study.task))
        self.round = self.study.start(self.name, segments=4, **options)
        return self.items

    @property
    def items(self):
        return self.study.items(self.round, self.name)

    def is_at(self, number):
        expect(self.page.get_by_text(f"Item {number}", exact=True)).to_be_visible()
        assert self.page.url.endswith(f"/rate?round={self.round.id}&item={number}")

    def swipe(self, start, end):
        touch = self.page.context.new_cdp_session(self.page)
        path = [
            {key: start[key] + (end[key] - start[key]) * n / 8 for key in "xy"} for n in range(9)
        ]
        events = [("Start", path[:1]), *(("Move", [point]) for point in path[1:]), ("End", [])]
        for kind, points in events:
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    def score(self, value, segment=0):
        self.page.get_by_label("Score as a number").nth(segment).fill(str(value))


@pytest.fixture
def rater(served, browser):
    study, url = served
    page = browser.new_page(base_url=url, viewport={"width": 375, "height": 740}, has_touch=True)
    page.set_default_timeout(60_000)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield Rater(study, page)
    page.close()
    assert not errors


def test_a_rater_answers_jumps_resumes_and_learns_nothing_hidden(rater):
    study, page = rater.study, rater.page
    study.enter("ibis", [f"{line} {MARKUP}" for line in study.output(0.2, 4)])
    items = rater.start()
    page.goto("/rate")
    rater.is_at(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    rater.save.tap()
    expect(rater.status).to_have_text("Choose the score first.")
    slider = page.get_by_role("slider")
    slider.tap(position={"x": 2, "y": 20})
    rater.save.tap()
    rater.is_at(2)
    slider.tap()  # Where the hidden thumb lies.
    rater.save.dblclick(delay=100)
    rater.is_at(3)
    expect(rater.status).to_have_text("Item 2 is saved.")
    assert [item.answer for item in rater.items[:3]] == [(0,), (50,), None]
    assert sum(reply.request.method == "POST" for reply in rater.replies) == 2

    marked = next(item for item in items[3:] if item.translation.endswith(MARKUP))
    page.get_by_label("Go to item").fill(str(marked.position))
    page.get_by_role("button", name="Go", exact=True).tap()
    rater.is_at(marked.position)
    received = "".join(reply.text() for reply in rater.replies)
    assert marked.source in received
    assert not [text for text in [*study.runs, "ibis", *study.references] if text in received]
    page.reload()
    rater.is_at(marked.position)
    expect(page.locator("p[lang=bn]")).to_have_text(marked.source)
    expect(page.locator("p[lang=ur][dir=rtl]")).to_have_text(marked.translation)
    page.go_back()
    rater.is_at(3)

    last = rater.start(scale="adequacy-fluency")[-1]
    study.answer(rater.round, rater.name, lambda item: [1 + study.quality(item) // 21, 3], limit=-1)
    page.reload()
    expect(page.get_by_text(f"Round {rater.round.id - 1} is not open for you")).to_be_visible()
    page.get_by_role("button", name="Bangla → Urdu").tap()
    rater.is_at(last.position)
    page.get_by_text("4 · Most").tap()
    rater.save.tap()
    expect(rater.status).to_have_text("Choose the fluency first.")
    page.get_by_text("2 · Hard to read").tap()
    rater.save.tap()
    expect(page.get_by_text("All done")).to_be_visible()
    assert rater.items[-1].answer == (4, 2)
    rater.back.tap()
    expect(page.get_by_label("4 · Most")).to_be_checked()


def test_an_answer_is_stored_or_the_page_says_that_it_is_not(rater):
    study, page = rater.study, rater.page
    rater.start()
    study.answer(rater.round, rater.name, lambda item: [10 * item.position], limit=2)
    page.goto("/rate")
    rater.is_at(3)
    rater.back.tap()
    rater.is_at(2)
    rater.score(77)
    page.context.set_offline(True)
    rater.save.tap()
    expect(rater.status).to_contain_text("Item 2 is not saved. The server did not answer.")
    rater.sockets[-1].close()
    page.context.set_offline(False)
    while len(rater.sockets) < 2:
        page.wait_for_timeout(100)
    page.wait_for_timeout(500)
    rater.is_at(2)
    assert rater.items[1].answer == (20,)
    rater.save.tap()
    rater.is_at(3)
    assert rater.items[1].answer == (77,)

    rater.score(5)
    rater.back.tap()
    expect(rater.status).to_contain_text("Your changes to item 3 are not saved.")
    page.go_back()
    rater.is_at(3)
    page.reload()
    expect(page.get_by_label("Score as a number")).to_have_value("5")
    expect(rater.status).to_have_text("Not saved yet.")
    study.answer(rater.round, rater.name, lambda item: [6 + study.quality(item) // 2])
    close_round(study.task, rater.round, keep_failed=True)
    rater.save.tap()
    expect(rater.status).to_contain_text(f"Item 3 is not saved. Round {rater.round.id} is closed")
    assert rater.items[2].answer != (5,)


def test_errors_are_marked_by_touch_mouse_and_keys_and_shown_once_published(rater):
    study, page = rater.study, rater.page
    first, second, *rest = rater.start(scale="esa")
    texts = {first.code: "😀 کشتی دیر سے آئی 👨‍👩‍👧", second.code: f"𝒜 ক্ষুদ্র নৌকা {MARKUP}"}
    with writing(study.task) as database:
        for code, text in texts.items():
            database.execute(
                "UPDATE human_items SET translation = ? "
                "WHERE id = (SELECT item_id FROM human_ratings WHERE code = ?)",
                (text, code),
            )
    page.goto("/rate")
    rater.is_at(1)
    urdu, bangla = (page.locator(".translation p").nth(n) for n in (0, 1))

    for word in "کشتی", "کشتی", "👨‍👩‍👧", "👨‍👩‍👧", "👨‍👩‍👧":
        page.touchscreen.tap(**urdu.evaluate(CENTRE, word))
    start, end = (urdu.evaluate(CENTRE, letter) for letter in "دآ")
    assert start["x"] > end["x"]
    rater.swipe(start, end)
    # Scrolling marks nothing and scores nothing, wherever the finger lands.
    for place in bangla, page.get_by_role("slider").last:
        place.evaluate("each => each.scrollIntoView({block: 'center'})")
        box = place.bounding_box()
        x, y = box["x"] + 60, box["y"] + 20
        rater.swipe({"x": x, "y": y}, {"x": x + 2, "y": y + 60})
        assert place.bounding_box()["y"] > box["y"]
    page.get_by_role("button", name="Missing").first.click()
    page.mouse.move(**bangla.evaluate(CENTRE, "নৌ"))
    page.mouse.down()
    page.mouse.move(**bangla.evaluate(CENTRE, "দ্র"))
    page.mouse.up()
    for key in "ArrowLeft", "Enter":
        bangla.press(key)
    rater.score(60)
    rater.save.click()
    expect(rater.status).to_have_text("Saved 1 of 2. Choose the score of segment 2 first.")
    rater.score(30, segment=1)
    rater.save.click()
    rater.is_at(2)
    marks = [
        [(item.translation[start:end], severity) for start, end, severity in item.errors]
        for item in rater.items[:2]
    ]
    assert marks == [
        [("کشتی", "major"), ("دیر سے آ", "minor"), ("", "minor")],
        [("𝒜", "minor"), ("দ্র নৌ", "minor")],
    ]
    rater.back.click()
    expect(page.get_by_role("button", name="major: کشتی")).to_be_visible()
    expect(rater.status).to_have_text("Saved.")
    painted = page.evaluate("[...CSS.highlights.get('minor')].map(String)")
    assert painted == ["دیر سے آ", "𝒜", "দ্র নৌ"]

    with writing(study.task) as database:
        for item in rest:
            write_answer(database, item.code, [study.quality(item)], [(0, 2, "major")])
    close_round(study.task, rater.round, keep_failed=True)
    page.goto("/compare?view=Marked+errors")
    expect(page.get_by_text("Scores are hidden")).to_be_visible()
    access.publish(study.task, ORGANIZER, references=True)
    page.reload()
    expect(page.locator("article mark.major").first).to_be_visible()
    expect(page.locator("article img")).to_have_count(0)
