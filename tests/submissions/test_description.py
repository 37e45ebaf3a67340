import pytest

from mtkit.base.refusals import NotFound, PhaseClosed, Refusal
from mtkit.ranking.results import results
from mtkit.report.overview import systems_table
from mtkit.submissions.choices import describe
from mtkit.submissions.description import checked
from mtkit.task import access
from mtkit.task.teams import ORGANIZER


def test_a_size_is_stored_as_papers_print_it():
    sizes = {
        "600M": "600M",
        " 1.3 b": "1.3B",
        "0.615 Billion": "615M",
        "615,073,792": "615M",
        "1,20,00,000": "12M",
        "999999": "1M",
        "৬০০M": "600M",
    }
    assert {text: checked({"parameters": text})["parameters"] for text in sizes} == sizes


@pytest.mark.parametrize(
    "said",
    [
        *({"parameters": text} for text in ("7", "1,3B", "8x7B", "5 MB", "-1M", "9" * 400)),
        *(
            {"paper": text}
            for text in ("javascript:a()", "//a.org", "a.org", "https://", "http://a b")
        ),
        {"data_used": "a" * 501},
        {"withdrawn_at": ""},
    ],
)
def test_what_is_unclear_or_no_web_link_is_refused(said):
    with pytest.raises(Refusal, match=next(iter(said))):
        checked(said)


def test_a_team_describes_its_run_until_publishing(contest):
    run = contest.send("heron", 0.2, base_model="NLLB", description="big").run
    again = contest.send("heron", 0.2, base_model="", parameters="600m").run
    assert (again.id, again.base_model, again.parameters) == (run.id, "NLLB", "600M")
    heron = contest.caller("heron")
    with pytest.raises(NotFound):
        describe(contest.task, contest.caller("egret"), run.id, description="small")

    contest.set_rules(test="closes = 2020-01-01")
    changed = describe(contest.task, heron, run.id, description="", paper="https://a.org/1")
    assert list(changed.said.values()) == ["", "NLLB", "600M", "", "https://a.org/1"]
    access.publish(contest.task, ORGANIZER)
    with pytest.raises(PhaseClosed):
        describe(contest.task, heron, run.id, paper="")
    assert describe(contest.task, ORGANIZER, run.id, data_used="ours").paper == changed.paper


def test_the_table_of_systems_has_a_row_for_each_primary_system(contest):
    contest.send("egret", 0.3)
    assert systems_table(results(contest.task).tracks) is None
    contest.send("heron", 0.4, base_model="an earlier try")
    for track in "bn-en", "en-bn":
        contest.send("heron", 0.2, track=track, base_model="NLLB", constrained=False)
    table = systems_table(results(contest.task).tracks)
    assert [column.title for column in table.columns] == [
        "Team",
        "Tracks",
        "Constrained",
        "Base model",
    ]
    assert table.rows == [["egret", "bn-en", "yes", ""], ["heron", "bn-en, en-bn", "no", "NLLB"]]
