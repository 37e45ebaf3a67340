"""Teams that sign up, and teams from a spreadsheet."""

import io
import json

import pytest
from openpyxl import Workbook

from mtkit.base.errors import InputError
from mtkit.base.refusals import NameTaken, NotAllowed, NotApproved, PhaseClosed, Refusal
from mtkit.task import access, editing, sign_up
from mtkit.task.registration import issue, plan_reissue, plan_sheet
from mtkit.task.roster import members, remove, rename
from mtkit.task.team_sheet import read_teams
from mtkit.task.teams import ORGANIZER, PUBLIC, add_token, identify, revoke, team_names


def register(contest, name, mode="approval", email="a@example.org"):
    edit = lambda task: editing.with_settings({"registration": mode}, task)  # noqa: E731
    editing.save(contest.task, ORGANIZER, edit)
    return sign_up.sign_up(contest.task, name, email)


def test_a_token_works_once_its_team_is_approved(contest, cli):
    made = register(contest, "বক  দল")
    with pytest.raises(NotApproved):
        identify(contest.task, made.token)
    assert team_names(contest.task) == []
    with pytest.raises(InputError, match="has signed up"):
        add_token(contest.task, ORGANIZER, "বক দল")
    cli("team", "rename", contest.folder, "বক দল", "egret")
    cli("team", "approve", contest.folder, "Egret")
    assert plan_reissue(contest.task, ORGANIZER).emails == {}
    assert identify(contest.task, made.token).name == "egret"
    assert json.loads(cli("team", "list", contest.folder, "--format", "json").stdout) == [
        {"name": "egret", "role": "team", "token": "active", "runs": 0, "email": "a@example.org"}
    ]
    with pytest.raises(NotAllowed):
        members(contest.task, PUBLIC)


@pytest.mark.parametrize(
    ("name", "options", "refusal"),
    [
        ("ibis", {"mode": "closed"}, PhaseClosed),
        ("HERON-lab", {"mode": "open"}, NameTaken),
        ("Egret", {}, NameTaken),
        ("SMT", {}, NameTaken),
        ("\u200b", {}, Refusal),
        ("ibis", {"email": "a@example.org, b@example.org"}, Refusal),
    ],
)
def test_a_sign_up_is_refused(contest, name, options, refusal):
    contest.enter("Heron Lab", 0.2)
    register(contest, "egret")
    with pytest.raises(refusal):
        register(contest, name, **options)


def test_sign_ups_are_capped_and_removing_makes_room(contest, monkeypatch):
    monkeypatch.setattr(sign_up, "MAX_SIGN_UPS", 2)
    first, _ = register(contest, "a", "open"), register(contest, "b")
    with pytest.raises(PhaseClosed, match="limit of 2"):
        register(contest, "c")
    remove(contest.task, ORGANIZER, ["a"])
    assert identify(contest.task, register(contest, "a", "open").token).name == "a"
    with pytest.raises(NotAllowed):
        identify(contest.task, first.token)


def test_a_sign_up_never_comes_to_own_imported_runs(contest):
    register(contest, "heron")
    contest.enter("heron", 0.2)
    with pytest.raises(InputError, match="would own its runs"):
        sign_up.approve(contest.task, ORGANIZER, ["heron"])


def test_registration_ends_when_every_track_is_published(contest):
    access.publish(contest.task, ORGANIZER, track="bn-en")
    register(contest, "heron")
    access.publish(contest.task, ORGANIZER)
    with pytest.raises(PhaseClosed):
        register(contest, "ibis")


def test_renaming_keeps_runs_and_removing_withdraws_them(contest, cli):
    token = register(contest, "heron", "open").token
    contest.enter("heron", 0.2)
    contest.enter("ibis", 0.3)
    with pytest.raises(InputError, match="is taken"):
        rename(contest.task, ORGANIZER, "heron", "IBIS")
    rename(contest.task, ORGANIZER, "heron", "بگلا")
    assert identify(contest.task, token).name == "بگلا"
    assert "Runs withdrawn: 1." in cli("team", "remove", contest.folder, "بگلا").stdout
    systems = json.loads(cli("results", contest.folder, "--format", "json").stdout)["systems"]
    assert [each["name"] for each in systems] == ["ibis"]
    assert [(each.token, each.email) for each in members(contest.task, ORGANIZER)][1] == (
        "revoked",
        "",
    )


def test_old_files_and_lists_still_find_a_renamed_team(contest, cli, tmp_path):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads" / "AI-Lab.bn-en.txt").write_bytes(contest.upload(0.2).content)
    (tmp_path / "teams.csv").write_text("Team\nAI-Lab\n")
    for name, new_name in ("AI-Lab", "Heron"), ("Heron", "Heron Lab"), ("Heron Lab", "Egret"):
        cli("team", "add", contest.folder, "--from", tmp_path / "teams.csv", "--reissue")
        cli("submit", tmp_path / "uploads", "--to", contest.folder)
        rename(contest.task, ORGANIZER, name, new_name)
    contest.enter("heron", 0.3)
    assert [(each.name, each.runs) for each in members(contest.task, ORGANIZER)] == [("Egret", 2)]
    with pytest.raises(InputError, match="is taken"):  # A stranger would be given Egret's runs.
        register(contest, "Heron", "open")
    cli("team", "add", contest.folder, "Heron")
    assert contest.enter("heron", 0.4).run.team == "Heron"


def merged():
    workbook, file = Workbook(), io.BytesIO()
    rows = [["2030"], ["Team", "Email"], ["heron", "a@x.org"], [None, "b@x.org"], ["Total Recall"]]
    for row in rows:
        workbook.active.append(row)
    for cells in "A1:B1", "A3:A4":
        workbook.active.merge_cells(cells)
    workbook.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "sheet",
    [
        b"Name,Team name (as it should appear on the leaderboard),Contact e-mail address\n"
        b"A,heron,a@x.org\nB,heron,b@x.org\nC,Total Recall,\n,Total: 2 teams,\n",
        b"No.,Name of the team leader,What is your team's name?,Mail 1,Mail 2\n"
        b"1,A,heron,a@x.org,B <b@x.org>\n2,C,Total Recall,none,\nGrand total,,2,,\n",
        merged(),
    ],
    ids=["form", "questions", "merged"],
)
def test_a_sheet_gives_teams_and_not_people_or_totals(sheet):
    assert [(team.name, team.emails) for team in read_teams("s.csv", sheet, "team").teams] == [
        ("heron", ["a@x.org", "b@x.org"]),
        ("Total Recall", []),
    ]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        (
            "Team,Email\nAI-Lab,a@x.org\nAILAB,b@x.org\n",
            "line 3: 'AILAB' is too similar",
        ),
        ("Name,Which team?\nA,heron\n", "could be in 'Name' or 'Which team\\?'"),
        ("Who,Email\nA,a@x.org\n", "`column=`"),
    ],
)
def test_an_unclear_sheet_is_refused(sheet, words):
    with pytest.raises(InputError, match=words):
        read_teams("s.csv", sheet.encode(), "team")


def test_an_import_shows_its_plan_and_leaves_revoked_teams_out(contest, cli, tmp_path):
    for name in "kept", "revoked", "removed", "AI-Lab":
        add_token(contest.task, ORGANIZER, name)
    revoke(contest.task, ORGANIZER, "revoked")
    remove(contest.task, ORGANIZER, ["removed"])
    (sheet := tmp_path / "teams.txt").write_text("kept\nrevoked\nremoved\nAILAB\nnew\n")
    shown = cli("team", "add", contest.folder, "--from", sheet, "--dry-run").stdout
    assert "'AILAB' is read as 'AI-Lab'" in shown
    assert "new" not in team_names(contest.task)
    plan = plan_sheet(contest.task, ORGANIZER, sheet.name, sheet.read_bytes())
    assert [row[0] for row in issue(contest.task, ORGANIZER, plan).rows] == ["new"]
