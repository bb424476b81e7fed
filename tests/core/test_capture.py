import os

import pytest

from handrail.core import capture, git, snapshot_store, snapshots, tree

CRLF = "one\r\ntwo\r\n"


def taken(project):
    with snapshot_store.in_use(project.repo):
        return capture.take(project.repo)


@pytest.mark.parametrize(
    ("committed", "setting"),
    [
        pytest.param({}, (), id="plain"),
        pytest.param({".journal/a.md": "1", "docs/plans/1-a.md": "1"}, (), id="records"),
        pytest.param({".gitattributes": "* text=auto\n"}, (), id="line-ends"),
        pytest.param({"src/.gitattributes": "* eol=crlf\n", "src/old": CRLF}, (), id="converted"),
        pytest.param(
            {".gitattributes": "* filter=up\n"}, ("filter.up.clean", "tr a-z A-Z"), id="filter"
        ),
        pytest.param({}, ("core.autocrlf", "input"), id="autocrlf"),
        pytest.param({}, ("core.fileMode", "false"), id="no-modes"),
    ],
)
def test_the_snapshot_is_exact_and_the_tree_is_the_current_one(project, committed, setting):
    if setting:
        project.git("config", *setting)
    project.commit({"src/a": "a\n"} | committed)
    for edit in ({}, {"src/a": "changed\n", "docs/plans/2-b.md": "2"}, {"src/new": CRLF}):
        project.write(edit)
        (project.root / "src/a").chmod(0o755 if edit else 0o644)
        now, env = taken(project), snapshot_store.env(project.repo)

        assert now.tree == tree.current(project.repo)
        held = git.paths_in(project.repo, now.snapshot, env)
        assert {
            p: git.blob(project.repo, f"{now.snapshot}:{p}", env) for p in held
        } == project.files()


def test_past_its_room_a_snapshot_copies_the_smallest_files(project, monkeypatch):
    monkeypatch.setattr(snapshot_store, "ROOM", 25)
    project.write({"a": "a" * 30, "b": "b" * 10, "c": "c" * 10})

    now = taken(project)
    assert (now.read.large, now.tree) == (["a"], tree.current(project.repo))


def rewrite(path):
    """Other bytes, with the same size and the same time."""
    before = path.stat()
    path.write_text(path.read_text().swapcase())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda root: rewrite(root / "edited"), id="edited-again"),
        pytest.param(lambda root: rewrite(root / "new"), id="new-edited"),
        pytest.param(lambda root: rewrite(root / "assumed"), id="assumed-unchanged"),
        pytest.param(lambda root: (root / "clean").write_text("B"), id="clean-edited"),
        pytest.param(lambda root: (root / "new").chmod(0o755), id="mode"),
        pytest.param(lambda root: (root / "new").rename(root / "other"), id="renamed"),
        pytest.param(lambda root: (root / "clean").unlink(), id="deleted"),
    ],
)
def test_a_second_look_writes_no_tree_and_misses_no_change(project, monkeypatch, change):
    project.commit({"clean": "a", "edited": "a", "assumed": "a"})
    project.git("update-index", "--assume-unchanged", "assumed")
    project.write({"edited": "b", "new": "c"})
    first = taken(project)
    with monkeypatch.context() as patch:
        patch.delattr(snapshots, "write")
        assert capture.tree_now(project.repo, first) == first.tree

    change(project.root)
    assert first.tree != capture.tree_now(project.repo, first) == tree.current(project.repo)


def test_a_second_look_follows_a_new_rule_for_line_ends(project):
    project.write({"a": "a\r\n"})
    first = taken(project)
    project.git("config", "core.autocrlf", "input")

    assert first.tree != capture.tree_now(project.repo, first) == tree.current(project.repo)


def test_a_mark_set_between_two_looks_hides_no_change(project):
    project.commit({"a": "a"})
    first = taken(project)
    project.git("update-index", "--skip-worktree", "a")
    project.write({"a": "b"})

    assert first.tree != capture.tree_now(project.repo, first) == tree.current(project.repo)
