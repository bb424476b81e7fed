import json

import pytest

from handrail.ledger import activity, citations
from handrail.memory.decisions import entries
from tests.memory.decisions.journal import event, handrail
from tests.support import BIN, Project

MONEY = "".join(f"RATE_{n} = {n}\n" for n in range(30))


@pytest.fixture
def shop(project):
    project.commit({"src/money.py": MONEY, "src/other.py": "pass\n"})
    decide(project, "--id=d1", "--anchor=file:money.py:12", cwd="src")
    return project


def decide(project, *args, cwd="."):
    said = ("--question=totals?", "--chosen=cents", "--rejected=floats: drift")
    handrail("record", "--kind=decision", *said, *args, cwd=project.root / cwd)


def place(project):
    (entry,) = handrail("show", "--id=d1", cwd=project.root).json["entries"]
    (code,) = entry["code"]
    assert entry["stale"] is (code["state"] in ("changed", "gone"))
    return code["path"], code["state"]


@pytest.mark.parametrize("ref", ["a/b.py", "a/b.py:3", "a/b.py:3-9", "a/b.py#L3", "a/b.py::test"])
def test_a_ref_names_its_file(ref):
    assert citations.without_line(ref) == "a/b.py"


def test_a_decision_notices_its_code_change_and_go(shop):
    shop.write({"src/money.py": MONEY.replace("\n", "\r\n")})
    assert place(shop) == ("src/money.py", "unchanged")
    shop.write({"src/money.py": "other"})
    assert place(shop) == ("src/money.py", "changed")
    (shop.root / "src/money.py").unlink()
    assert place(shop) == ("src/money.py", "gone")
    assert entries.key_decisions(shop.ledger())[0].summary() == (
        "totals? → cents [src/money.py is gone]"
    )


def test_layout_and_comments_do_not_make_a_decision_stale(shop):
    shop.write({"src/money.py": "# Rates\n" + MONEY.replace(" = 7", "=(\n  7\n)  # lucky")})
    assert place(shop) == ("src/money.py", "unchanged")
    shop.write({"src/money.py": MONEY.replace(" = 7", " = 8")})
    assert place(shop) == ("src/money.py", "changed")


def test_an_entry_that_remembers_only_a_blob_is_compared_with_gits_copy(project):
    project.commit({"a.py": "x='a'\n"})
    code = [{"path": "a.py", "blob": project.git("rev-parse", "HEAD:a.py")}]
    project.ledger().append("decision", {"chosen": "a"}, id="d1", code=code)

    project.write({"a.py": 'x = "a"\n'})
    assert place(project) == ("a.py", "unchanged")
    project.write({"a.py": 'x = "b"\n'})
    assert place(project) == ("a.py", "changed")


def test_a_reaffirmed_decision_holds_until_its_code_changes_again(shop):
    shop.write({"src/money.py": "RATE = 1\n"})

    assert shop.json("ledger", "reaffirm", "d1")["paths"] == ["src/money.py"]

    assert place(shop) == ("src/money.py", "unchanged")
    assert [entry["id"] for entry in shop.json("show")["entries"]] == ["d1"]
    assert "is not stale" in shop.run("ledger", "reaffirm", "d1").out
    shop.write({"src/money.py": "RATE = 2\n"})
    assert place(shop) == ("src/money.py", "changed")
    (shop.root / "src/money.py").unlink()
    assert "is gone" in shop.run("ledger", "reaffirm", "d1", code=2).err
    assert "no entry d2" in shop.run("ledger", "reaffirm", "d2", code=2).err


def test_a_decision_follows_renames(shop):
    (shop.root / "src/money.py").rename(shop.root / "src/café money.py")
    assert place(shop) == ("src/café money.py", "unchanged")
    shop.commit({"src/café money.py": MONEY + "MORE = 1\n"})
    assert place(shop) == ("src/café money.py", "changed")
    shop.git("mv", "src/café money.py", "cents.py")
    assert place(shop) == ("cents.py", "changed")
    shop.commit()
    (found,) = entries.for_path(shop.ledger(), "cents.py")
    assert found.staleness == "src/money.py moved to cents.py and has changed since"
    assert "totals?" in shop.start().context + shop.before_write("cents.py").context
    shop.git("reset", "-q", "--hard", "HEAD~2")
    assert place(shop) == ("src/money.py", "unchanged")


def test_it_works_before_the_first_commit(tmp_path):
    project = Project.create(tmp_path / "new", commit=False)
    project.write({"a.py": MONEY})
    decide(project, "--id=d1", "--subject", project.root / "a.py")
    assert project.records()[0]["subject"] == "a.py"
    (project.root / "a.py").rename(project.root / "b.py")
    assert place(project) == ("b.py", "unchanged")


def test_a_topic_is_not_taken_for_a_lost_file(project):
    decide(project, "--subject=node.js")
    (found,) = entries.key_decisions(project.ledger())
    assert (found.stale, found.staleness) == (False, "")


def test_each_session_is_told_once_at_its_first_edit(shop):
    assert shop.before_write("src/other.py").context == ""
    assert shop.before_write("src/money.py").context == (
        "Handrail: on record for src/money.py (keep to it, or record what supersedes it):\n"
        "- decision d1: totals? → cents\n"
        "  rejected: floats: drift"
    )
    assert shop.before_write("src/money.py").context == ""
    assert "d1" in shop.before_write("src/money.py", session="s2").context
    handrail("invalidate", "d1", "--reason=no", cwd=shop.root)
    assert shop.before_write("src/money.py", session="s3").context == ""


def test_the_notice_stays_short_and_a_folder_governs_its_files(shop):
    for _ in range(6):
        decide(shop, "--subject=src/money.py", "--rejected=" + "long " * 400)
    rule = ("--statement=no floats", "--enforcement=blocking", "--subject=src/", "--id=c1")
    handrail("record", "--kind=constraint", *rule, cwd=shop.root)
    told = shop.before_write("src/money.py").context.split("\n")
    assert told[1] == "- constraint c1: no floats"
    assert (len(told), told[-1]) == (7, "- 5 more: handrail why src/money.py")
    assert shop.before_write("src/new.py").context == ""


def test_a_rename_in_the_session_and_another_worktree_are_covered(shop, tmp_path):
    shop.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    assert "d1" in Project(tmp_path / "linked").before_write("src/money.py").context
    shop.before_shell("git mv src/money.py src/cents.py")
    shop.git("mv", "src/money.py", "src/cents.py")
    assert "d1" in shop.before_write("src/cents.py").context


def test_another_tools_entries_govern_from_the_next_session_start(project, journal):
    project.write({"handrail.toml": 'workspace = "shop"\n'})
    journal.add(event("d1", data={"chosen": "tabs"}, subject="README.md"))
    project.start()
    assert "tabs" in project.before_write("README.md").context


def test_an_ordinary_edit_does_not_open_the_index(shop):
    def imports(path):
        edit = {"file_path": str(shop.root / path), "content": ""}
        payload = {"session_id": "s1", "cwd": str(shop.root), "tool_name": "Write"}
        argv = (BIN / "handrail", "agent-hook", "pre-tool-use", "--harness", "claude")
        stdin = json.dumps(payload | {"tool_input": edit})
        return shop.execute(BIN / "python", "-X", "importtime", *argv, stdin=stdin).err

    assert "sqlite3" in imports("src/money.py")
    assert "sqlite3" not in imports("src/money.py") + imports("src/other.py")


def test_hooks_supply_coverage_and_log_no_command(project):
    project.start()
    project.before_shell("echo hunter")
    project.before_write("a.py", "hunter")
    project.hook("pre-compact")
    project.hook("session-end", reason="logout")

    start, compact, end = project.records("session_start", "compact", "session_end")
    assert (start["data"]["branch"], start["disclosure"]) == ("main", "private")
    assert (compact["kind"], end["data"]) == ("compact", {"reason": "logout"})
    assert handrail("coverage", cwd=project.root).json["sessionsWithNoEntries"] == ["s1"]
    logged = map(activity.parsed, activity.lines(project.ledger().activity_file("s1")))
    assert [event["data"] for event in logged if event["kind"] == "tool_call"] == [
        {"tool": "Bash", "action": "shell", "paths": []},
        {"tool": "Write", "action": "edit", "paths": ["a.py"]},
    ]


@pytest.mark.parametrize("how", ["mv", "git mv", "commit", "pull"])
def test_a_decision_follows_its_folder(shop, how):
    shop.commit({"src/tax/vat.py": "VAT = 20\n", "src/tax/eu/rates.py": "DE = 19\n"})
    decide(shop, "--id=taxes", "--subject=src/tax/")
    shop.before_shell("mv src/tax duty")
    shop.execute(*(["git"] if how == "git mv" else []), "mv", "src/tax", "duty")
    if how in ("commit", "pull"):
        shop.commit()
    if how == "pull":
        shop.write({"src/tax/__pycache__/vat.pyc": "left behind"})

    (found,) = entries.for_path(shop.ledger(), "duty/eu/new.py")
    assert (found.staleness, found.stale) == ("src/tax moved to duty", False)
    assert "decision taxes" in shop.before_write("duty/vat.py").context


def test_a_folder_does_not_follow_one_file_that_outlived_it(shop):
    shop.commit({f"old/{name}.py": f"{name} = 1\n" for name in "abc"})
    decide(shop, "--id=old", "--subject=old")
    shop.git("mv", "old/a.py", "src/a.py")
    shop.git("rm", "-rq", "old")
    shop.commit()
    assert entries.for_path(shop.ledger(), "src/other.py") == []
    assert entries.for_path(shop.ledger(), "old")[0].staleness == "old is gone"


@pytest.mark.parametrize("damage", ["{", '{"version":1}', '{"version":1,"paths":7,"head":7}'])
def test_damaged_caches_are_made_again(shop, damage):
    shop.git("mv", "src/money.py", "cents.py")
    shop.start()
    for name in ("renames.json", "told/s1."):
        shop.write({shop.repo.worktree_state(name): damage})
    assert "moved to cents.py" in shop.before_write("cents.py").context


def test_a_path_that_climbs_from_a_subfolder_is_stored_from_the_root(shop):
    decide(shop, "--id=up", "--subject=../README.md", cwd="src")
    traced = handrail("trace", "README.md", cwd=shop.root).json
    assert traced["matched"] == [{"id": "up", "via": "subject"}]
