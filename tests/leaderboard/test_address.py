"""The address holds the whole view: in a link, after Back, and after a restart."""

import re

from playwright.sync_api import expect


def shows(page, **choices):
    for label, text in choices.items():
        expect(page.get_by_role("combobox", name=label.replace("_", " "))).to_have_value(text)


def test_a_link_shows_the_same_systems_in_another_browser(site, browse):
    site.publish(references=True)
    page = browse("compare")
    shows(page, System_A="ibis (run 2)")
    expect(page).to_have_url(re.compile(r"compare\?track=en-ur&metric=chrF%2B%2B&a=2&b=\d$"))
    site.choose(page, "System A", "crane")
    site.choose(page, "System B", "heron")
    site.choose(page, "Metric", "WER")
    page.get_by_role("tab", name="Segments").click()
    page.get_by_role("radio", name="System B").click()
    expect(page).to_have_url(re.compile("ahead=System.B"))
    lines = page.locator(".example .segment:first-child .label")
    expect(lines).to_have_count(10)

    site.submit("swift", site.translation(errors=0.05))
    other = browse(page.url.removeprefix(f"{site.url}/"))
    shows(other, Metric="WER", System_A="crane (run 3)", System_B="heron (run 1)")
    expect(other.get_by_role("radio", name="System B")).to_be_checked()
    expect(other.locator(".example .segment:first-child .label")).to_have_text(
        lines.all_text_contents()
    )

    site.choose(other, "Track", "en-bn")
    shows(other, System_A="ibis (run 6)")
    other.goto(f"{site.url}/compare?a=99&b=1")
    expect(other.get_by_text("System A: there is no “99” here.")).to_be_visible()
    expect(other.get_by_text("A run is missing")).to_be_visible()
    site.choose(other, "System A", "ibis")
    expect(other.get_by_text("ibis is ahead")).to_be_visible()


def test_back_returns_to_each_view_and_the_track_follows(site, browse):
    site.publish()
    page = browse("overview")
    site.go(page, "Leaderboard")
    site.choose(page, "Track", "en-ta")
    page.get_by_text("Primary runs only").click()
    expect(page).to_have_url(re.compile("track=en-ta.*primary=true"))
    site.go(page, "Compare")
    shows(page, Track="en-ta", System_A="ibis (run 10)")

    page.go_back()
    expect(page.get_by_label("Primary runs only")).to_be_checked()
    shows(page, Track="en-ta")
    page.go_back()
    expect(page.get_by_label("Primary runs only")).not_to_be_checked()
    page.go_back()
    expect(page.get_by_role("heading", name="English → Urdu")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Take part")).to_be_visible()
    expect(page).to_have_url(f"{site.url}/")


def test_a_metric_that_a_track_lacks_is_replaced_on_the_screen_and_in_the_link(site, browse):
    page = browse("leaderboard?metric=Human", "chair")
    expect(page.get_by_text("there is no “Human” here, so this shows “chrF++”")).to_be_visible()
    expect(page).to_have_url(re.compile("metric=chrF"))
    site.choose(page, "Rank by", "WER")
    site.choose(page, "Track", "en-bn")
    expect(page.get_by_role("heading", name="English → Bangla")).to_be_visible()
    expect(page.locator("th.lead")).to_have_text("WER ↓")
    expect(page).to_have_url(re.compile("track=en-bn&metric=WER|metric=WER&track=en-bn"))
