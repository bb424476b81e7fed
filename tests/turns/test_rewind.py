import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from handrail.core import clock, snapshot_store, tree
from handrail.turns import changes, following, history, upkeep
from tests.support import Project


def turn(project, files=None, remove=(), session="s1", stop=True):
    project.prompt("Work", session=session)
    project.write(files or {})
    for name in remove:
        (project.root / name).unlink()
    if stop:
        project.stop(session=session)


def turns(project):
    return project.json("rewind")["turns"]


def paths(rows):
    return [row["path"] for row in rows]


def sparse(path, size=tree.LARGE_BYTES + 1):
    with open(path, "wb") as file:
        file.truncate(size)


def test_a_wrecking_turn_is_counted_and_restored_after_its_session_ended(project):
    project.commit({f"src/m{n}.py": f"value = {n}\n" for n in range(80)})
    project.write({"draft.md": "only here\n", "key.pem": "secret\n", "src/m1.py": "uncommitted\n"})
    (project.root / "key.pem").chmod(0o600)
    project.git("add", "draft.md")
    before, index = project.files(), project.git("ls-files", "-s")
    turn(
        project,
        {"draft.md": "", "src/m0.py": ""},
        {*before} - {"README.md", "draft.md", "src/m0.py"},
    )
    project.hook("session-end", reason="exit")
    wrecked = project.files()

    (listed,) = turns(project)
    assert (len(listed["files"]), listed["deleted"], listed["emptied"]) == (82, 80, 2)
    assert "82 files" in project.run("chat", "sessions").out
    assert "and 70 more" in project.run("resume").out
    assert "+only here" in project.run("rewind", "last", "--diff").out
    assert project.files() == wrecked

    project.run("rewind", listed["id"], "--yes")
    assert (project.files(), project.git("ls-files", "-s")) == (before, index)
    assert stat.S_IMODE((project.root / "key.pem").stat().st_mode) == 0o600
    assert not os.stat(snapshot_store.folder(project.repo)).st_mode & 0o077

    assert project.json("undo", "--yes")["undoes"] == "rewind"
    assert project.files() == wrecked
    assert "handrail rewind" in project.run("undo", code=1).err


def test_later_edits_by_hand_and_by_another_session_stay_unless_forced(project):
    project.commit({"a": "0", "b": "0", "c": "0"})
    turn(project, {"a": "1", "b": "1", "c": "1"})
    first = turns(project)[0]["id"]
    project.write({"a": "by hand", "mine": "by hand"})
    turn(project, {"b": "theirs"}, session="s2")

    assert paths(project.json("rewind", first, "--yes")["kept"]) == ["a", "b"]
    assert [*map(project.read, "abc")] == ["by hand", "theirs", "0"]
    project.run("rewind", first, "--yes", "--force")
    assert [*map(project.read, ("a", "b", "c", "mine"))] == ["0", "0", "0", "by hand"]
    project.run("rewind", "last", "--yes")
    assert [*map(project.read, "abc")] == ["by hand", "theirs", "0"]


def test_paths_narrow_it_and_a_wrong_one_is_refused(project):
    turn(project, {"src/a": "1", "b": "1"})

    assert project.json("rewind", "last", "typo", "--yes", code=2)["code"] == "not-changed"
    assert project.json("rewind", "last", "..", "--yes", code=2)["code"] == "outside-worktree"
    assert project.json("rewind", "feed", code=2)["code"] == "no-such-turn"
    project.run("rewind", "last", "a", "--yes", cwd="src")
    assert project.files().keys() == {"README.md", "b"}


@pytest.mark.parametrize("then", ["nothing", "prompt", "another session", "exit"])
def test_a_turn_with_no_stop_is_listed_and_restored(project, then):
    project.write({"draft": "mine"})
    turn(project, remove=["draft"], stop=False)
    if then == "prompt":
        project.prompt("No!")
    elif then == "another session":
        turn(project, {"later": "theirs"}, session="s2")
    elif then == "exit":
        project.hook("session-end", reason="exit")

    listed = turns(project)[-1]
    assert (listed["files"], listed["stopped"]) == (["draft"], False)
    project.run("rewind", listed["id"], "--yes")
    assert project.read("draft") == "mine"
    assert (project.root / "later").exists() is (then == "another session")
    project.stop()
    assert turns(project)[0]["harness"] == "rewind"


def test_work_after_a_held_stop_belongs_to_the_turn_even_if_it_is_killed(project):
    turn(project, {"a": "1"})
    project.before_shell("touch b")
    project.write({"b": ""})

    assert [listed["files"] for listed in turns(project)] == [["a", "b"]]


@pytest.mark.parametrize("stop", [False, True])
def test_only_a_turn_with_no_stop_is_said_to_hold_the_persons_edits(project, stop):
    turn(project, {"a": "1"}, stop=stop)
    assert ("edits that you made after it" in project.run("rewind", "last").out) is not stop


def test_an_edit_long_after_a_killed_turn_is_the_persons(project):
    turn(project, {"a": "1", "mine": "1"}, stop=False)
    later = (clock.now_ms() + 2 * changes.QUIET_MS) / 1000
    os.utime(project.root / "mine", (later, later))

    assert paths(project.json("rewind", "last", "--yes")["kept"]) == ["mine"]
    assert project.files().keys() == {"README.md", "mine"}


def test_after_an_interrupt_what_no_tool_could_have_written_is_the_persons(project):
    project.prompt("Work")
    project.before_write("a")
    project.write({"a": "1", "mine": "1"})

    assert paths(project.json("rewind", "last", "--yes")["kept"]) == ["mine"]
    assert project.files().keys() == {"README.md", "mine"}


@pytest.mark.parametrize("has_hooks", [False, True])
def test_an_unattended_turn_is_listed_once(project, has_hooks):
    worker = {"HANDRAIL_ROLE": "worker"}
    with following.unattended(project.repo, project.ledger(), "run", "codex"):
        if has_hooks:
            project.prompt("Work", env=worker)
        project.write({"a": "1"})

    assert [listed["files"] for listed in turns(project)] == [["a"]]


@pytest.mark.parametrize("stop", [True, False])
def test_a_pull_after_a_turn_is_not_undone(project, tmp_path, stop):
    project.git("clone", "-q", project.root, tmp_path / "colleague")
    Project(tmp_path / "colleague").commit({"README.md": "pulled", "theirs": "pulled"})
    turn(project, {"a": "1"}, stop=stop)
    project.git("pull", "-q", tmp_path / "colleague", "main")
    turn(project, {"b": "1"})

    project.run("rewind", turns(project)[-1]["id"], "--yes")
    assert project.files() == {"README.md": b"pulled", "theirs": b"pulled"}


def test_a_turn_is_not_rewound_onto_another_branch(project):
    project.git("branch", "other")
    project.commit({"feature": "1"})
    turn(project, remove=["feature"])
    project.commit()
    project.git("checkout", "-q", "other")

    assert "was on main" in project.run("rewind", "last", "--yes").out
    assert project.files().keys() == {"README.md"}


def test_what_has_no_copy_is_named_and_never_touched(project):
    project.commit({".gitignore": ".env\ndata/\nlocal.db\n"})
    project.write({".env": "PIN", "data/rows": "1", "local.db": "rows", "grows": "small"})
    sparse(project.root / "was-large")
    project.prompt("Work")
    project.write({".gitignore": "grows-not\n"})
    for name in ("local.db", "was-large"):
        (project.root / name).unlink()
    for name in ("grows", "new-large"):
        sparse(project.root / name)
    project.stop()

    reply = project.json("rewind", "last", "--yes", "--force")
    assert paths(reply["files"]) == [".gitignore"]
    assert sorted(paths(reply["notRestored"])) == ["grows", "local.db", "new-large", "was-large"]
    assert (project.read(".env"), project.read("data/rows")) == ("PIN", "1")
    assert (project.root / "grows").stat().st_size > tree.LARGE_BYTES


def test_a_file_that_a_turn_only_ignored_is_not_deleted(project):
    project.write({"notes": "mine"})
    turn(project, {".gitignore": "notes\n"})

    assert turns(project)[0]["files"] == [".gitignore"]


def test_nothing_is_written_through_a_link(project, tmp_path):
    project.commit({"src/a": "1"})
    turn(project, remove=["src/a"])
    (tmp_path / "outside").mkdir()
    (project.root / "src").rmdir()
    (project.root / "src").symlink_to(tmp_path / "outside")

    assert "src is now a link" in project.run("rewind", "last", "--yes", "--force").out
    assert not os.listdir(tmp_path / "outside")


def test_a_rewrite_and_gc_inside_the_turn_lose_nothing(project):
    project.commit({"src/only": "in one commit"})
    project.prompt("Work")
    project.git("reset", "-q", "--hard", "HEAD~")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    upkeep.run(project.repo)
    project.stop()
    project.prompt("Again")
    project.hook("session-end", reason="exit")
    upkeep.run(project.repo)

    project.run("rewind", "last", "--yes")
    assert project.read("src/only") == "in one commit"


def test_converted_line_ends_come_back_as_they_were(project):
    project.commit({".gitattributes": "*.txt text\n", "a.txt": "one\r\ntwo\r\n"})
    turn(project, remove=["a.txt"])

    project.run("rewind", "last", "--yes")
    assert project.read("a.txt") == "one\r\ntwo\r\n"


def test_an_unchanged_file_of_lfs_is_left_to_its_filter(project):
    project.git("config", "filter.lfs.clean", "sed 's|^|version https://git-lfs.github.com/spec/|'")
    project.git("config", "filter.lfs.smudge", "sed 's|.*/||'")
    project.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": "weights\n"})
    turn(project, remove=["a.bin"])

    project.run("rewind", "last", "--yes")
    assert project.read("a.bin") == "weights\n"
    assert paths(project.json("rewind", "last", "--yes")["files"]) == ["a.bin"]


def test_a_turn_outlives_its_worktree(project, tmp_path):
    project.git("worktree", "add", "-q", tmp_path / "side")
    side = Project(tmp_path / "side")
    side.write({"draft": "mine"})
    turn(side, remove=["draft"])
    assert turns(project) == []
    project.git("worktree", "remove", "--force", side.root)

    project.run("rewind", turns(project)[0]["id"], "--yes")
    assert project.read("draft") == "mine"


def stored_bytes(project):
    found = Path(snapshot_store.objects(project.repo)).rglob("*")
    return sum(path.stat().st_size for path in found if path.is_file())


def test_the_store_is_bounded_by_size_and_by_age(project):
    for _ in range(4):
        turn(project, {"blob": os.urandom(100_000)})
    project.hook("session-end", reason="exit")

    upkeep.run(project.repo, most_bytes=350_000)
    assert len(turns(project)) == 2
    assert stored_bytes(project) < 350_000

    project.write({"handrail.toml": '[turns]\nkeep = "0"\n'})
    upkeep.run(project.repo)
    assert history.stored(project.repo) == []
    assert stored_bytes(project) < 150_000


@pytest.mark.slow
def test_sixteen_sessions_share_the_store_while_it_is_collected(project, tmp_path):
    def work(number):
        side = Project(tmp_path / f"w{number}")
        side.write({"draft": f"draft {number}"})
        turn(side, remove=["draft"], session=f"s{number}")
        upkeep.run(side.repo)
        side.run("rewind", "last", "--yes")
        return side.read("draft")

    for number in range(16):
        project.git("worktree", "add", "-q", tmp_path / f"w{number}")
    with ThreadPoolExecutor(16) as pool:
        assert [*pool.map(work, range(16))] == [f"draft {number}" for number in range(16)]


def test_damage_is_named_by_rewind_and_by_doctor(project):
    project.write({"a": "first", "b": "second"})
    turn(project, remove=["a", "b"])
    name = snapshot_store.blob_id(b"first", "0" * 40)
    damaged = Path(snapshot_store.objects(project.repo), name[:2], name[2:])
    damaged.unlink()
    damaged.write_bytes(b"rot")
    Path(history.file_of(project.repo, "torn")).write_text("{")

    found = project.run("doctor", "--json", code=None).out
    assert "snapshots-damaged" in found
    assert "torn.json" in found
    reply = project.json("rewind", turns(project)[0]["id"], "--yes")
    assert (paths(reply["files"]), paths(reply["notRestored"])) == (["b"], ["a"])
    project.run("doctor", "--fix", code=None)
    assert "snapshots-damaged" not in project.run("doctor", "--json", code=None).out


def test_erasing_the_store_in_a_turn_costs_only_that_turn(project):
    project.write({"a": "0"})
    turn(project, {"a": "1"}, stop=False)
    shutil.rmtree(snapshot_store.folder(project.repo))
    project.stop()
    turn(project, {"a": "2"})

    project.run("rewind", "last", "--yes")
    assert project.read("a") == "1"


@pytest.mark.parametrize("wrecked", ["[oops", "workspace = 7\n"])
def test_a_turn_that_wrecked_the_settings_is_taken_back(project, wrecked):
    project.commit({"handrail.toml": 'workspace = "shop"\n'})
    before = project.files()
    turn(project, {"handrail.toml": wrecked}, ["README.md"])
    assert len(turns(project)) == 1
    assert "Rewound 2 files" in project.prompt("handrail rewind last --yes").block
    assert project.files() == before


def test_no_copy_of_an_untracked_secret_can_leave_by_git_or_a_report(project):
    secret = "only-in-the-snapshot"
    project.write({"key.txt": secret})
    project.run("goal", "new", "mend it", "--check", "test -e b", "--start")
    turn(project, {"b": ""}, ["key.txt"])
    assert secret in project.run("rewind", "last", "--diff").out

    project.commit()
    # A push, a bundle, a clone and `git log --all` all draw on these objects alone.
    objects = project.execute("sh", "-c", "git cat-file --batch-all-objects --batch | cat -v").out
    assert "Shop" in objects and secret not in objects
    assert not (project.root / ".git/objects/info/alternates").exists()
    assert project.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    project.run("report", "--mine")
    project.run("report")
    assert secret not in project.run("pr-body").out
    assert not any(secret.encode() in data for data in project.files().values())
