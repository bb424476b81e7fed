import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.core import clock, tree
from handrail.memory.journal import bodies, timeline
from handrail.memory.notes import Notes
from tests.memory.journal.calling import at_once
from tests.memory.journal.conftest import PROSE
from tests.support import BIN, Project

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def later(project, name):
    """File times are coarser than the clock, so say plainly that this came after the last entry."""
    os.utime(project.root / name, (time.time() + 1,) * 2)


@pytest.mark.parametrize(
    ("kind", "flags", "name"),
    [
        ("plan", [], "journal/{}-01-plan-cents.md"),
        ("implementation", [], "journal/{}-01-cents.md"),
        ("status", [], "journal/{}-01-cents.md"),
        ("manual", [], "journal/{}-01-cents.md"),
        ("research", [], "_research/{}-01-codebase-cents.md"),
        ("research", ["--web"], "_research/{}-01-web-cents.md"),
        ("doc", [], "docs/{}-01-cents.md"),
        ("decision", [], "decisions/{}-01-decision-cents.md"),
    ],
)
def test_each_type_has_its_place_and_passes_the_audit(work, item, kind, flags, name):
    made = work.entry(kind, "Cents", *flags)
    front, is_spine = work.front(made), name.startswith("journal")
    assert made["path"] == f".journal/work/{item['slug']}/{name.format(clock.iso()[:10])}"
    assert (front["workItemId"], front["entryType"], front["source"]) == (
        item["id"],
        kind,
        "manual",
    )
    assert front.get("entryNumber") == (1 if is_spine else None)
    assert made["marker"] == (
        f"<!-- journal-status: closed {made['path']} -->" if is_spine else None
    )
    assert work.codes() == ([] if is_spine else ["orphan"])


def test_the_body_has_the_core_sections_in_order(work, item):
    work.entry("plan", "Plan it")
    made = work("entry", stdin="# Build *it*\n\n" + PROSE + "\n```\n## not a heading\n```\n")
    parts = bodies.parse(work.body(made)).sections
    names = ["Project Timeline", "Current State", "Work Done This Session", "Next Steps"]
    assert [name for name, _ in parts] == names
    assert [line.split(": ")[1] for line in parts[0][1].split("\n")] == ["Plan it", r"Build \*it\*"]
    assert (made["entryType"], made["summary"]) == ("status", "Rounded each line to cents.")


def test_code_left_open_does_not_swallow_the_other_sections(work, item):
    work.entry("implementation", "Log", text="## Next Steps\n\nShip.\n\n## Current State\n```\nok")
    assert work("status")["nextSteps"] == ["Ship."]


def test_evidence_is_what_git_and_the_ledger_saw(project, work, item):
    project.commit({"src/price.py": "1"}, "Round prices")
    project.write({"tests/test é.py": "2"})
    now, log = tree.current(project.repo), project.ledger("s1").append
    log("check_run", {"cmd": "pytest", "exit": 1, "passed": False, "tree": now})
    log("check_run", {"cmd": "ruff", "exit": 0, "passed": True, "tree": "old"})
    project.ledger("other").append("check_run", {"cmd": "theirs", "passed": True, "tree": "x"})
    made = work("entry", "--title", "Round", "--session", "s1", stdin=PROSE)
    body = work.body(made)
    assert made["entryType"] == "implementation"
    assert f"`{project.git('rev-parse', '--short', 'HEAD')}` Round prices" in body
    assert "`pytest`: did not pass, exit 1 on this content" in body
    assert "`ruff`: passed on other content" in body
    assert "theirs" not in body
    references = work.front(made)["metadata"]["codeReferences"]
    assert {"src/price.py", "tests/test é.py"} <= {found["path"] for found in references}
    assert work.entry("status", "Idle")["evidence"]["files"] == []


def test_a_check_that_met_its_criterion_is_no_failure(project, work, item):
    run = {"cmd": "grep x a", "exit": 1, "passed": False, "met": True}
    project.ledger().append("check_run", run | {"tree": tree.current(project.repo)})
    made = work.entry("status", "Gone")
    assert "`grep x a`: met its criterion with exit status 1 on this content" in work.body(made)
    assert made["evidence"]["checks"][0]["passed"] is True


def test_underlined_headings_make_a_decision(work, item):
    text = "Use cents\n=========\n\nDecision\n--------\nCents.\n\nRationale\n---------\nDrift.\n"
    made = work("entry", "decision", stdin=text)
    assert (made["title"], made["summary"]) == ("Use cents", "Cents.")


def test_a_decision_reaches_the_first_edit_or_says_that_it_will_not(project, work, item):
    project.commit({"src/price.py": "1"})
    project.start()
    assert work.entry("decision", "Vague")["notes"][0].startswith("It names no file")
    text = "Decision\n--------\nCents in src/price.py.\n\nRationale\n---------\nDrift.\n"
    assert work.entry("decision", "Whole cents", text=text)["notes"] == []
    assert "Whole cents" in project.before_write("src/price.py").context


def test_it_works_before_the_first_commit(work, tmp_path, monkeypatch):
    Project.create(tmp_path / "new", commit=False).write({"a.py": "1"})
    monkeypatch.chdir(tmp_path / "new")
    work("new", "Start")
    assert work.entry("implementation", "A")["evidence"]["files"] == ["a.py"]


def test_status_warns_of_work_that_no_entry_covers(project, work, item):
    work.entry("plan", "Plan")
    assert work("status")["warnings"][0].startswith("unmatched plan")
    project.write({"a.py": "1"})
    work.entry("implementation", "Built")
    project.commit(message="Commit what the entry describes")
    assert work("status")["warnings"] == []
    project.write({"a.py": "2"})
    later(project, "a.py")
    project.commit(message="More")
    found = work("status")
    assert found["warnings"][0].startswith("possible unjournaled work")
    assert (found["since"]["commits"][0]["subject"], found["since"]["files"]) == ("More", ["a.py"])


def test_an_update_keeps_identity_and_unknown_keys(project, work, item):
    made = work.entry("implementation", "Round")
    work.edit(made, "metadata:\n", "owner: qa # theirs\nmetadata:\n  tries: 3\n")
    before = work.front(made)
    work("entry", "--update", made["id"], stdin=project.read(made["path"]).replace("VAT", "tax"))
    after, body = work.front(made), work.body(made)
    assert after.pop("updatedAt") > before.pop("updatedAt")
    assert after == before
    assert "Add tax." in body
    assert body.count("Recorded by Handrail") == body.count("Project Timeline") == 1
    work("entry", "--update", "round.md", "--summary", "Another way to put it.")
    assert (work.front(made)["summary"], work.body(made)) == ("Another way to put it.", body)


def test_updating_an_earlier_entry_leaves_its_timeline(work, item):
    first = work.entry("status", "First")
    work.entry("status", "Second")
    work("entry", "--update", first["id"], stdin="Corrected.")
    assert "Second" not in work.body(first)
    assert work("status")["latest"]["title"] == "Second"


def test_secrets_are_redacted_and_the_author_is_not(project, work, item):
    project.git("config", "user.email", "test@example.com")
    made = work.entry("status", f"Key {TOKEN}", "--summary", f"Uses {TOKEN}", text=f"Set {TOKEN}.")
    assert TOKEN[4:].lower() not in (made["path"] + project.read(made["path"])).lower()
    assert work.front(made)["createdBy"] == "test@example.com"
    assert made["notes"][0].startswith("Redacted")


@pytest.mark.parametrize(
    ("args", "text", "code"),
    [
        (["status", "--title", "T"], " \n## Next Steps\n", "empty-entry"),
        (["status"], "Text.", "no-title"),
        (["decision", "--title", "T"], "We might.", "incomplete-decision"),
        (["plan", "--title", "T"], "## Work Done This Session\nAll.", "plan-claims-work"),
        (["doc", "--title", "T"], b"caf\xe9", "not-utf8"),
        pytest.param(["doc", "--title", "T"], "x" * 300_000, "too-large", id="large"),
        (["doc", "--title", "T", "--file", ".env"], "", "sensitive-file"),
        (["doc", "--title", "T", "--file", "absent.md"], "", "no-such-file"),
        (["doc", "--title", "T", "--references", "nope"], "Text.", "no-such-entry"),
    ],
)
def test_bad_input_writes_nothing(project, work, item, args, text, code):
    before = project.files()
    assert work("entry", *args, stdin=text, code=2)["code"] == code
    assert project.files() == before


def test_a_windows_file_gives_the_same_entry(project, work, item, tmp_path):
    (tmp_path / "draft.md").write_bytes(("\ufeff# Café\n" + PROSE).replace("\n", "\r\n").encode())
    windows = work("entry", "doc", "--file", tmp_path / "draft.md")
    assert work.body(windows) == work.body(work.entry("doc", "Café"))


def test_a_long_timeline_folds_but_keeps_landmarks():
    steps = [timeline.Step(n, "2026-01-01", f"Step {n}") for n in range(1, 301) if n != 50]
    steps[4] = timeline.Step(5, "2026-01-01", "Fix a regression")
    steps[9] = timeline.Step(10, "2026-01-01", "Pick", (("decision", "Cents"),))
    steps[19] = timeline.Step(20, "2026-01-01", "Ship", milestone=True)
    lines = timeline.render(steps).split("\n")
    assert len(lines) < 35
    assert lines[0].startswith("- Entries 1-4 ")
    assert {"- Entry 5", "- Entry 10", "- Entry 20", "- Entry 300"} <= {
        line.partition(" (")[0] for line in lines
    }


@pytest.mark.slow
def test_parallel_writers_lose_nothing(project, work, item):
    target = work.entry("status", "Hub")
    docs = [work.entry("doc", f"Doc {n}")["id"] for n in range(3)]
    calls = [("link", target["id"], doc) for doc in docs]
    calls += [("entry", "status", "--title", "Same")] * 3
    calls += [("status", "paused"), ("visibility", "private_synced")]
    with ThreadPoolExecutor(len(calls)) as pool:
        list(pool.map(lambda call: project.run("work", *call, stdin=PROSE), calls))
    assert {link["toEntryId"] for link in work.front(target)["links"]} == set(docs)
    assert [e["number"] for e in work("list", "price")["entries"] if e["number"]] == [1, 2, 3, 4]
    front = work.front(item)
    assert (front["status"], front["visibility"]) == ("paused", "private_synced")


def test_two_branches_merge_without_conflict(project, work, monkeypatch, tmp_path):
    project.write({"handrail.toml": '[journal]\nvisibility = "team_shared"\n'})
    work("new", "Shared")
    work.entry("plan", "Plan")
    project.commit()
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    for side, name in ((Project(tmp_path / "clone"), "Left"), (project, "Right")):
        monkeypatch.chdir(side.root)
        work("new", name)
        work("switch", "shared")
        choice = work.entry("decision", "Cents")
        work.entry("status", "Progress", "--references", choice["id"])
        side.commit()
    project.git("pull", "-q", "--no-rebase", "--no-edit", str(tmp_path / "clone"))
    assert len(work("list")["items"]) == 3
    assert len({entry["id"] for entry in work("list", "shared")["entries"]}) == 5
    assert work.body(work.entry("status", "Merged")).count("- Entry 2 ") == 2
    assert work.codes() == ["duplicate-number"]


def test_the_index_follows_edits_in_place_and_deletions(project, work, item):
    def found(query):
        with Notes(project.repo, project.ledger()) as notes:
            return [(hit.note.title, hit.note.retired) for hit in notes.search(query, 10)]

    old = work.entry("doc", "Old", text="About zebra in `src/price.py`.")
    new = work.entry("doc", "New", "--supersedes", old["id"], text="About okapi.")
    assert found('"zebra" (NEAR') == [("Old", True)]
    with Notes(project.repo, project.ledger()) as notes:
        assert [note.title for note in notes.for_path("src/price.py", mentions=5)] == ["Old"]
    work.edit(old, "zebra", "tapir")
    (project.root / new["path"]).unlink()
    assert (found("zebra okapi"), found("tapir")) == ([], [("Old", False)])


@pytest.mark.parametrize("event", ["session-start", "stop"])
def test_a_hook_loads_no_parser_when_nothing_has_changed(project, work, item, event):
    made = work.entry("status", "Start")
    project.start()
    payload = json.dumps(
        {"session_id": "s1", "cwd": str(project.root)} | {"last_assistant_message": made["marker"]}
    )
    done = project.execute(
        *(BIN / "python", "-X", "importtime", BIN / "handrail", "agent-hook", event),
        *("--harness", "claude"),
        stdin=payload,
    )
    imports = set(done.err.split())
    assert ("sqlite3" if event == "session-start" else "yaml") in imports
    assert "markdown_it" not in imports
    assert event == "stop" or "yaml" not in imports


@pytest.mark.slow
def test_a_status_change_and_a_note_both_land_in_each_of_twenty_rounds(project, work, item):
    hub = work.entry("status", "Hub")
    for round in range(20):
        status, doc = ("paused", "active")[round % 2], work.entry("doc", f"Doc {round}")
        seen_by = ("private_synced", "local_only")[round % 2]
        at_once(
            ("work", "status", status),
            ("work", "visibility", seen_by),
            ("work", "link", hub["id"], doc["id"]),
            ("work", "entry", "--update", hub["id"], "--summary", f"Note {round}", "--file", "-"),
            stdin=PROSE,
        )
        assert (work.front(item)["status"], work.front(item)["visibility"]) == (status, seen_by)
        assert work.front(hub)["summary"] == f"Note {round}"
        assert len(work.front(hub)["links"]) == round + 1


@pytest.mark.parametrize("place", ["branch", "worktree", "clone"])
def test_items_of_one_title_and_day_merge(project, work, monkeypatch, tmp_path, place):
    def start(side):
        monkeypatch.chdir(side.root)
        slug = work("new", "Fix login")["slug"]
        work.entry("status", "Begun")
        work("visibility", "team_shared")
        side.commit()
        return slug

    other = Project(tmp_path / "other")
    if place == "clone":
        work("new", "Earlier")
        work("visibility", "team_shared")
        project.commit()
        project.git("clone", "-q", ".", other.root)
        other.git("checkout", "-qb", "side")
    elif place == "worktree":
        project.git("worktree", "add", "-qb", "side", other.root)
    else:
        (other := project).git("checkout", "-qb", "side")
    theirs = start(other)
    project.git("checkout", "-q", "main")
    ours = start(project)
    project.git("pull", "-q", "--no-rebase", "--no-edit", other.root, "side")

    listed = {item["slug"]: item["entries"] for item in work("list")["items"]}
    assert (ours != theirs, listed[ours], listed[theirs]) == (True, 1, 1)
    assert work.codes() == []


def test_folders_that_a_checkout_left_empty_are_no_work_item(project, work, item):
    project.git("checkout", "-qb", "side")
    work("visibility", "team_shared")
    project.commit()
    project.git("checkout", "-q", "main")
    assert (work("list")["items"], work("status")["slug"]) == ([], None)
    project.git("checkout", "-q", "side")
    assert work("status")["slug"] == item["slug"]


def test_a_fresh_clone_has_no_unjournaled_work(project, work, item, monkeypatch, tmp_path):
    work("visibility", "team_shared")
    project.write({"a.py": "1"})
    work.entry("implementation", "Built")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    work("switch", "price")
    assert work("status")["warnings"] == []
    assert work.entry("status", "Idle")["evidence"]["files"] == []


@pytest.mark.parametrize("level", ["#", "###"])
def test_the_core_sections_are_found_at_any_level(work, item, level):
    work.entry("implementation", "Step", text=PROSE.replace("##", level))
    found = work("status")
    assert (found["state"], found["nextSteps"]) == ("Works.", ["Add VAT."])


def test_pasted_terminal_output_becomes_plain_text(work, item):
    made = work.entry("doc", "Run", text="\x1b[32m14 passed\x1b[0m\0 today.\n")
    assert made["summary"] == "14 passed today."
    assert work.body(made).endswith("\n14 passed today.\n")


@pytest.mark.parametrize("unit", ["\n ", " ", "a."])
def test_the_longest_text_of_any_shape_is_written(work, item, unit):
    """A pattern that is quadratic would take minutes over this."""
    text = f"First. {unit * (250_000 // len(unit))}last"
    assert work.entry("status", "Long", text=text)["summary"].startswith("First.")


def test_a_file_with_bare_carriage_returns_is_read_and_left_alone(project, work, item):
    project.write({item["path"]: project.read(item["path"]).replace("\n", "\r")})
    assert work("status")["title"] == "Price rounding"
    assert "carriage return" in work("status", "paused", code=2)["error"]
