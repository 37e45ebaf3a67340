import csv
import io
import json

import pytest

from mtkit.base.errors import InputError
from mtkit.base.refusals import NotAllowed
from mtkit.task.registration import issue, plan_sheet
from mtkit.task.teams import ORGANIZER, add_token, identify, revoke, team_names


def register(task, name, content):
    return issue(task, ORGANIZER, plan_sheet(task, ORGANIZER, name, content))


def test_a_token_is_stored_hashed_and_can_be_replaced(contest):
    run = contest.enter("Heron Lab", 0.2).run
    token = add_token(contest.task, ORGANIZER, "heron_lab")
    assert all(
        token[4:].encode() not in path.read_bytes()
        for path in contest.folder.rglob("*")
        if path.is_file()
    )
    caller = identify(contest.task, f" {token}\n")
    assert (caller.role, caller.name, caller.team_id) == ("team", "Heron Lab", run.team_id)
    with pytest.raises(InputError, match="has a token already"):
        add_token(contest.task, ORGANIZER, "HERON LAB")
    with pytest.raises(NotAllowed):
        add_token(contest.task, caller, "chair", "organizer")
    revoke(contest.task, ORGANIZER, "heron lab")
    with pytest.raises(NotAllowed):
        identify(contest.task, token)
    assert identify(contest.task, add_token(contest.task, ORGANIZER, "Heron Lab")).team_id == 1


def test_revoking_under_the_wrong_role_names_the_right_one(contest):
    add_token(contest.task, ORGANIZER, "r1", "rater")
    with pytest.raises(InputError, match="role=rater"):
        revoke(contest.task, ORGANIZER, "r1")


@pytest.mark.parametrize("name", ["", " \u200b", "a" * 81, "a\x1b[2J", "a\u202eb", "a\udc80"])
def test_a_name_must_be_visible_text(contest, name):
    with pytest.raises(InputError, match="cannot be a name"):
        add_token(contest.task, ORGANIZER, name)


@pytest.mark.parametrize(
    "sheet",
    [
        "Name,Team name,Email\nA,heron,a@example.org\nB,Heron,b@example.org\nC,বক,\n",
        "\ufeffRegistrations\r\n\r\nTEAM;E-mail\r\nheron;a@example.org\r\n;\r\n"
        "heron ;b@example.org\r\nবক;\r\n",
    ],
)
def test_registration_gives_each_team_one_token(contest, sheet):
    rows = register(contest.task, "teams.csv", sheet.encode()).rows
    assert [row[:2] for row in rows] == [("heron", "a@example.org; b@example.org"), ("বক", "")]
    assert identify(contest.task, rows[1][2]).name == "বক"
    assert register(contest.task, "teams.csv", sheet.encode()).rows == []


def test_a_bad_row_registers_nobody(contest):
    with pytest.raises(InputError, match=r"teams\.csv, line 3"):
        register(contest.task, "teams.csv", b"team,email\nheron,a@x.org\n,b@x.org\n")
    assert team_names(contest.task) == []


def test_the_commands_from_a_token_to_a_withdrawal(contest, cli, tmp_path):
    folder, run = contest.folder, tmp_path / "heron_bangla-english.txt"
    run.write_bytes(contest.upload(0.2).content)
    (tmp_path / "teams.txt").write_text("heron\n\negret\n", "utf-8")
    assert identify(contest.task, cli("team", "add", folder, "heron").stdout).name == "heron"
    added = cli("team", "add", folder, "--from", tmp_path / "teams.txt").stdout
    assert [row["Team"] for row in csv.DictReader(io.StringIO(added))] == ["egret"]
    assert "60 lines" in cli("check", run, "--task", folder).stdout
    assert "is run 1 of heron in bn-en, primary" in cli("submit", run, "--to", folder).stdout
    assert "was already run 1" in cli("submit", run, "--to", folder).stdout
    cli("submission", "save", folder, 1, "-o", tmp_path / "back.txt")
    assert (tmp_path / "back.txt").read_bytes() == run.read_bytes()
    cli("submission", "withdraw", folder, 1)
    assert json.loads(cli("results", folder, "--format", "JSON").stdout)["systems"] == []
    cli("team", "revoke", folder, "heron")
    assert json.loads(cli("team", "list", folder, "--format", "json").stdout) == [
        {"name": "egret", "role": "team", "token": "active", "runs": 0, "email": ""},
        {"name": "heron", "role": "team", "token": "revoked", "runs": 1, "email": ""},
    ]


def test_no_team_takes_a_baselines_name(contest):
    contest.enter("smt", 0.2, baseline=True)
    for claim in (lambda: contest.caller("SMT"), lambda: contest.enter("smt", 0.3)):
        with pytest.raises(InputError, match="baseline's name"):
            claim()
    assert contest.enter("smt", 0.3, baseline=True).run.primary


@pytest.mark.parametrize(
    "text",
    [
        "Heron, Inc\r\negret\t\r\n",
        "\nTeam Name:\nHeron, Inc\negret\n",
        "Email\tTeam name\nh@example.org\tHeron, Inc\ne@example.org\tegret\n",
    ],
)
def test_a_text_file_of_teams_can_have_a_heading_or_columns(contest, text):
    table = register(contest.task, "teams.txt", text.encode())
    assert [row[0] for row in table.rows] == ["Heron, Inc", "egret"]
