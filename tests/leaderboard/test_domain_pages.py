"""Domains and groups of tracks, in the pages and the API."""

import re

from playwright.sync_api import expect

from mtkit.formats.documents import Document, Layout


def test_a_domain_and_a_group_are_in_the_address(site, browse, cli):
    documents = [Document(str(n), attributes={"domain": "ab"[n < 20]}) for n in range(60)]
    site.task.track("en-ur").ids_path("test").write_text(Layout("x", documents).to_json())
    site.set_rule("[phases.test]\n", '[groups]\nIndic = ["en-bn", "en-ta"]\n[phases.test]\n')
    hidden = site.call("ibis", "results?domain=b").json()
    assert not any(each["scores"] for each in hidden["systems"])
    site.publish()
    best = site.call(None, "results?domain=b").json()["systems"][0]["scores"]["chrf++"]["score"]
    assert f"{best:.2f}" in cli("results", site.url, "--domain", "b").stdout
    assert site.call(None, "results?domain=c").is_client_error
    assert len(site.call(None, "results?group=indic").json()["tracks"]) == 2

    page = browse("leaderboard?track=en-ur")
    page.get_by_text("All domains side by side").click()
    expect(page.get_by_role("cell", name=f"{best:.2f}", exact=True).last).to_be_visible()
    site.choose(page, "Domain", re.compile("^b$"))
    expect(page).to_have_url(re.compile("domain=b"))
    expect(page.locator("td.lead").first).to_contain_text(f"{best:.2f}")
    expect(page.get_by_role("link", name="CSV")).to_have_attribute("href", re.compile("domain=b"))
    site.choose(page, "Track", "en-bn")
    expect(page).not_to_have_url(re.compile("domain="))

    site.publish(references=True)
    page.goto(f"{site.url}/compare?track=en-ur&domain=b&view=Segments")
    expect(page.locator(".contender strong").first).to_have_text(f"{best:.2f}")
    for domain, lines in ("b", range(1, 21)), ("a", range(21, 61)):
        site.choose(page, "Domain", re.compile(f"^{domain}$"))
        numbers = re.compile(rf"line ({'|'.join(map(str, lines))})\b")
        shown = page.get_by_text(re.compile(r"line \d+"))
        expect(shown.first).to_have_text(numbers)
        assert all(map(numbers.search, shown.all_text_contents()))

    page.goto(site.url)
    site.choose(page, "Tracks", "Indic")
    tracks = page.locator("table.ranking th.number:not(.lead)")
    expect(tracks).to_have_text(["en-bn", "en-ta"])
    expect(page).to_have_url(re.compile("group=Indic"))
    page.reload()
    expect(tracks).to_have_text(["en-bn", "en-ta"])
