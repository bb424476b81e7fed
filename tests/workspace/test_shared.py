import pytest

from handrail.harnesses.catalogue import READERS
from handrail.rules import user_level
from handrail.workspace import audit, members
from handrail.workspace.shared import Sharing
from tests.support import Project
from tests.workspace.helpers import MONEY, governed

RULES = ".handrail/rules"
TIME = "# Time\n\n- Store times in UTC.\n"
SCOPED = "---\nscope: db/\n---\nNever edit a migration.\n"


@pytest.fixture
def top(tmp_path):
    return Project(tmp_path / "code")


def member(top, name, *harnesses, **rules):
    return governed(top.root / name, {f"{RULES}/{id}.md": t for id, t in rules.items()}, *harnesses)


def verdicts(top, *named, pack=None):
    return {move.repeat.id: move.reason for move in Sharing(str(top.root), named, pack).moves}


def not_loaded(project):
    return audit.of(members.under(project.root)[0], "")["notLoaded"]


def test_what_all_have_moves_to_user_level_and_back(top, home):
    resaved = "\ufeff# Cash\r\n\r\n- Keep amounts\r\n  in whole cents.\r\n"
    a = member(top, "a", "claude", money=MONEY, time=TIME)
    b = member(top, "b", money=MONEY, time=TIME)
    c = member(top, "c", cash=resaved)
    user = Project(home)
    user.write({".claude/CLAUDE.md": "Call me Captain.\n"})
    before = [project.files() for project in (a, b, c)]

    rules = top.json("shared", "plan")["rules"]
    assert [(r["id"], len(r["repositories"]), r["moves"]) for r in rules] == [
        ("money", 3, True),
        ("time", 2, False),
    ]
    top.run("shared", "install", "--diff")
    assert list(user.files()) == [".claude/CLAUDE.md"]

    top.run("shared", "install", "--yes")
    assert user.read(".claude/CLAUDE.md").startswith("Call me Captain.\n")
    for file in (".claude/CLAUDE.md", ".codex/AGENTS.md"):
        assert user.read(file).count("whole cents") == 1
    assert not any("whole cents" in project.read("AGENTS.md") for project in (a, b, c))
    assert "UTC" in a.read("AGENTS.md")
    assert [row["notLoaded"] for row in top.json("compare")["repositories"]] == [{}, {}, {}]
    assert "No file needs to change." in top.run("shared", "install").out

    top.run("shared", "install", "--undo", "--yes")
    assert [project.files() for project in (a, b, c)] == before
    assert user.read(".claude/CLAUDE.md") == "Call me Captain.\n"
    assert not (home / ".codex/AGENTS.md").exists()


@pytest.mark.slow
def test_a_colleague_is_told_and_catches_up_without_losing_other_rules(top, home):
    config = {"handrail.toml": '[rules]\nshared = ["money"]\n'}
    clone = governed(top.root / "a", {f"{RULES}/money.md": MONEY} | config)
    config = {"handrail.toml": '[rules]\nshared = ["time"]\n'}
    other = governed(top.root / "b", {f"{RULES}/time.md": TIME} | config)

    assert not_loaded(clone) == {"money": ["codex"]}
    assert "handrail shared install" in clone.run("doctor", code=None).out
    other.run("shared", "install", "--yes")
    clone.run("shared", "install", "--yes")
    assert (not_loaded(clone), not_loaded(other)) == ({}, {})

    clone.write({f"{RULES}/money.md": MONEY + "- Round half to even.\n"})
    assert not_loaded(clone) == {"money": ["codex"]}

    top.run("shared", "remove", "money", "--yes")
    assert "whole cents" in clone.read("AGENTS.md")
    assert "whole cents" not in Project(home).read(".codex/AGENTS.md")
    assert not_loaded(other) == {}


def test_undo_keeps_the_one_place_while_a_repository_needs_it(top, home):
    a, _ = member(top, "a", money=MONEY), member(top, "b", money=MONEY)
    Sharing(str(top.root), (), None).install(apply=True)
    a.write({f"{RULES}/time.md": TIME})
    a.run("sync", "--yes")

    top.run("shared", "install", "--undo", "--yes", code=1)

    assert not_loaded(a) == {}


def test_undoing_an_install_that_left_the_one_place_alone_does_too(top):
    a, b = member(top, "a", money=MONEY, time=TIME), member(top, "b", money=MONEY, time=TIME)
    (a.root / RULES / "time.md").unlink()
    b.write({"handrail.toml": b.read("handrail.toml") + '[rules]\nshared = ["time"]\n'})
    Sharing(str(top.root), (), None).install(apply=True)
    a.write({f"{RULES}/time.md": TIME})
    Sharing(str(top.root), (), None).install(apply=True)

    top.run("shared", "install", "--undo", "--yes")

    assert 'shared = ["money"]' in a.read("handrail.toml")
    assert not_loaded(a) == {}


def test_what_would_reach_the_wrong_place_stays(top):
    member(top, "a", money=MONEY, db=SCOPED, time=TIME)
    member(top, "b", money=MONEY, db=SCOPED, time=TIME)
    member(top, "c", "cursor", money="Use decimals.\n", db=SCOPED, time=TIME)

    assert verdicts(top) == {
        "db": "it has a scope, which only a pack can keep",
        "money": "c words it differently",
        "time": None,
    }
    assert verdicts(top, "money")["money"] is None
    Sharing(str(top.root), (), None).install(apply=True)
    assert "UTC" in Project(top.root / "c").read("AGENTS.md")
    assert "UTC" not in Project(top.root / "a").read("AGENTS.md")


def test_no_rule_leaves_before_it_has_arrived(top, home):
    a, _ = member(top, "a", money=MONEY), member(top, "b", money=MONEY)
    (home / ".codex").write_text("a file, where the folder would be")

    top.run("shared", "install", "--yes", code=1)

    assert "whole cents" in a.read("AGENTS.md")


@pytest.mark.slow
def test_a_pack_takes_the_rules_and_each_repository_reads_as_before(top):
    found = [
        member(top, "a", money=MONEY, db=SCOPED, own="Only here.\n"),
        member(top, "b", money=MONEY, db=SCOPED),
        member(top, "c", money=MONEY),
        member(
            top, "d", money=MONEY.replace("cents.", "cents. <!-- simt-check: max-file-lines -->")
        ),
    ]
    before = [project.files() for project in found]

    top.run("shared", "install", "--pack", "house", "--yes")

    assert top.read("house/rules/money.md") == MONEY
    assert [project.files()["AGENTS.md"] for project in found] == [f["AGENTS.md"] for f in before]
    assert [name for name in found[0].files() if name.startswith(RULES)] == [f"{RULES}/own.md"]
    assert found[3].files() == before[3]
    rows = top.json("compare")["repositories"]
    assert [row["packs"] for row in rows] == [{"house": "0.1.0"}] * 3 + [{}]

    top.run("shared", "install", "--undo", "--yes")
    assert [project.files() for project in found] == before
    assert not (top.root / "house").exists()


def test_the_file_is_the_one_that_the_agent_really_loads(home, monkeypatch):
    Project(home).write({".claude/CLAUDE.md": "A", "other/AGENTS.override.md": "B"})
    monkeypatch.setenv("CODEX_HOME", str(home / "other"))

    assert user_level.file_of(READERS["codex"]) == f"{home}/other/AGENTS.override.md"
    assert user_level.file_of(READERS["opencode"]) == f"{home}/.claude/CLAUDE.md"
    assert user_level.file_of(READERS["cursor"]) is None
