import errno
import json
import os
import re

import pytest

from handrail.core import clock, files
from handrail.memory.journal import selection, store
from tests.support import Project


def test_a_new_item_has_its_folders_and_fields(project, work, item):
    slug, front = f"{clock.iso()[:10]}-01-price-rounding", work.front(item)
    assert re.fullmatch(r"wi_[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}", front["id"])
    assert (front["slug"], front["status"], front["visibility"]) == (slug, "active", "local_only")
    assert front["createdAt"] == front["updatedAt"]
    folders = {p.name for p in (project.root / ".journal/work" / slug).iterdir() if p.is_dir()}
    assert folders == {"journal", "_research", "docs", "decisions"}
    assert work("new", "Tax")["slug"].endswith("-02-tax")
    assert work.codes() == []


def test_identity_comes_from_the_environment_then_git(project, work, monkeypatch):
    assert work("new", "A")["createdBy"].endswith("@local")
    project.git("config", "user.email", "test@example.com")
    assert work("new", "B")["createdBy"] == "test@example.com"
    monkeypatch.setenv("JOURNAL_USER_ID", "build: 7")
    assert work.front(work("new", "C"))["createdBy"] == "build: 7"


@pytest.mark.parametrize("title", ["no", "1:30", 'a: "b" #c {d}', "日本語", "../../x", "- é \\"])
def test_any_title_survives(work, title):
    made = work("new", "--", title)
    assert work.front(made)["title"] == title
    assert re.fullmatch(r"[\d-]{14}[a-z0-9-]+", made["slug"])


def test_a_duplicate_is_refused_until_the_first_is_done(work, item):
    assert work("new", "price ROUNDING", code=2)["code"] == "work-exists"
    work("status", "completed")
    assert work("new", "Price rounding")["slug"].endswith("-02-price-rounding-2")


def test_a_status_change_touches_two_lines_of_a_windows_file(project, work, item):
    text = project.read(item["path"]).replace("visibility:", "# ours\nteam: [a, b]\nvisibility:")
    before = "\ufeff" + text.replace("\n", "\r\n")
    project.write({item["path"]: before})
    work("status", "paused")
    pairs = zip(before.split("\r\n"), project.read(item["path"]).split("\r\n"), strict=True)
    assert [new.split(":")[0] for old, new in pairs if old != new] == ["status", "updatedAt"]
    assert work("status")["status"] == "paused"


def test_git_sees_an_item_only_once_it_is_shared(project, work, item):
    assert "git ignores it" in item["note"]
    work.entry("status", "Start")
    assert project.git("status", "--porcelain") == ""
    assert work("visibility")["changed"] is False
    work("visibility", "team_shared")
    project.commit()
    tracked = [name.rpartition("/")[2] for name in project.git("ls-files", ".journal").split()]
    assert tracked == [f"{clock.iso()[:10]}-01-start.md", "work.md"]
    assert "git rm -r --cached" in work("visibility", "local_only")["note"]
    assert work.codes() == ["visibility"]


def test_the_owner_can_make_shared_the_default(project, work):
    project.write({"handrail.toml": '[journal]\nvisibility = "team_shared"\n'})
    assert work("new", "Tax")["path"] in project.git("status", "--porcelain", "-uall")


def test_switch_takes_a_unique_part_and_never_guesses(work, item):
    other = work("new", "Price export")
    assert work("switch", "price", code=2)["code"] == "ambiguous-work"
    assert work("switch", "../..", code=2)["code"] == "no-such-work"
    assert work("status")["slug"] == other["slug"]
    assert work("switch", "ROUND")["slug"] == item["slug"]
    work("switch", "--none")
    refusal = work.entry("status", "X", code=2)
    assert refusal["error"] == "No active work found. Run init-work or switch first."


def test_sessions_keep_their_own_items(project, work, item):
    project.prompt("go", session="idle")
    other = work("new", "Tax", "--session", "a")
    selected = store.open(project.repo).selected
    assert [selected(s) for s in ("a", "idle", "new")] == [
        other["slug"],
        item["slug"],
        other["slug"],
    ]
    third = work("new", "Refunds")
    assert [selected(s) for s in ("a", "idle")] == [other["slug"], third["slug"]]


def test_each_worktree_has_its_own_selection(project, work, item, tmp_path):
    work("visibility", "team_shared")
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "second"))
    second = store.open(Project(tmp_path / "second").repo)
    assert (second.slugs(), second.selected()) == ([item["slug"]], None)


def test_selection_works_where_git_is_read_only(project, work, item, monkeypatch):
    opener = files.open_private

    def sandboxed(path, flags):
        if str(path).startswith(project.repo.git_dir + "/"):
            raise OSError(errno.EROFS, "Read-only file system", path)
        return opener(path, flags)

    monkeypatch.setattr(files, "open_private", sandboxed)
    other = work("new", "Tax", "--session", "a")
    assert other["slug"] in work.entry("status", "Start", "--session", "a")["path"]
    assert other["slug"] in project.prompt("go", session="a").context
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("state", "selected"),
    [
        ('\ufeff{"active_work_name": "old"}', "old"),
        ('{"active_work_name": "gone"}', None),
        ('{"active_work_name": "../work"}', None),
        ('{"another_tool": 1}', None),
        ("[", None),
    ],
)
def test_a_legacy_selection_is_read(project, state, selected):
    project.write({".journal/state.json": state, ".journal/work/old/journal/a.md": "# A\n"})
    assert store.open(project.repo).selected("s1") == selected


def test_a_pointer_leads_to_another_store(project, work, tmp_path):
    pointer = {"schemaVersion": 1, "journalStore": str(tmp_path / "store")}
    project.write({".djournal.json": json.dumps(pointer)})
    assert "not on this machine" in work("new", "Tax", code=1)["error"]
    (tmp_path / "store").mkdir()
    work("new", "Tax")
    made = work.entry("status", "Start")
    assert made["path"].startswith(str(tmp_path / "store/.journal/work/"))
    assert not (project.root / ".journal").exists()
    assert project.stop(made["marker"]).block == ""
    project.write({".djournal.json": json.dumps(pointer | {"schemaVersion": 2})})
    assert "version 2" in work("new", "Other", code=1)["error"]


def test_nothing_is_written_through_a_link(project, work, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project.root / ".journal").symlink_to(tmp_path / "elsewhere")
    assert work("new", "Tax", code=2)["code"] == "outside-project"
    assert not [path for path in (tmp_path / "elsewhere").rglob("*") if path.is_file()]


def test_it_works_without_git_and_from_a_subfolder(work, tmp_path, monkeypatch):
    (tmp_path / "plain/sub").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "plain")
    work("new", "Notes")
    monkeypatch.chdir("sub")
    work.entry("manual", "First")
    assert work("status")["nextSteps"] == ["Add VAT."]


def test_doctor_names_and_repairs_a_damaged_selection(project, work, item, handrail):
    path = selection.places(project.repo)[0]
    files.write_atomic(path, b"{")
    assert path in project.run("doctor", code=1).out
    project.run("doctor", "--fix", "--yes", code=None)
    assert not os.path.exists(path)


def test_a_damaged_selection_does_not_block_a_new_one(project, work, item):
    files.write_atomic(selection.places(project.repo)[0], b"{")
    assert work("new", "Tax")["slug"] == work("status")["slug"]


def test_accents_and_ligatures_fold_into_the_slug(work):
    assert work("new", "Größe ändern")["slug"].endswith("-01-grosse-andern")


def test_a_private_item_outlives_its_worktree(project, tmp_path):
    def begin(title):
        project.git("worktree", "add", "-q", "--detach", tmp_path / "side")
        side = Project(tmp_path / "side")
        return side, side.json("work", "new", title)["slug"]

    side, first = begin("Tax")
    side.write({f".journal/work/{first}/docs/by-hand.txt": "kept"})
    side.stop()
    assert project.json("work", "list")["items"] == []
    project.git("worktree", "remove", side.root)
    side, second = begin("Coupons")  # under the name of the one before
    project.git("worktree", "remove", side.root)

    assert {item["slug"] for item in project.json("work", "list")["items"]} == {first, second}
    assert project.read(f".journal/work/{first}/docs/by-hand.txt") == "kept"
    assert project.git("status", "--porcelain") == ""


def test_a_private_item_comes_back_after_git_clean(project):
    slug = project.json("work", "new", "Tax")["slug"]
    project.run("work", "entry", "--title", "Rates", stdin="The rates are in.")
    before = project.files()
    project.git("clean", "-qfdx")
    assert f"{slug} is gone" in project.run("doctor", code=None).out

    project.run("work", "new", "Coupons")
    project.run("doctor", "--fix", code=None)
    assert before.items() <= project.files().items()
    assert "is gone" not in project.run("doctor", code=None).out
    assert project.git("status", "--porcelain") == ""
