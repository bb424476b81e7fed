"""A clone that names a workspace gets its private memory only if it is the same project."""

import shutil

import pytest

from handrail.core import settings, workspaces
from tests.support import Project


def clone(source, path):
    Project(path.parent).git("clone", "-q", "--template=", source, path)
    return Project(path)


def knows(project):
    return "bluebird" in project.run("remember").out


@pytest.fixture
def ours(project):
    project.commit({"handrail.toml": 'workspace = "shop"\n'})
    project.run("remember", "the codename is bluebird")
    return project


@pytest.fixture
def stranger(tmp_path):
    return Project.create(tmp_path / "stranger")


def test_a_strangers_clone_gets_nothing_until_its_owner_says_yes(ours, stranger, tmp_path):
    stranger.commit({"handrail.toml": ours.read("handrail.toml")})
    copy = clone(stranger.root, tmp_path / "copy")
    copy.run("remember", "indent with tabs")
    told = copy.start()
    assert "bluebird" not in told.context and "another project" in told.notice
    assert not knows(copy) and "tabs" not in ours.run("remember").out
    assert "the memory of every clone" in copy.before_shell("handrail init --yes").ask
    assert "the memory of every clone" in copy.run("init").out and not knows(copy)

    copy.run("init", "--yes")
    assert knows(copy) and "tabs" in copy.run("remember").out and not copy.start().notice


def test_a_pull_does_not_move_a_clone_into_another_workspace(ours, stranger, tmp_path):
    stranger.commit({"handrail.toml": 'workspace = "theirs"\n'})
    copy = clone(stranger.root, tmp_path / "copy")
    copy.run("hooks", "install", "--yes")
    stranger.commit({"handrail.toml": ours.read("handrail.toml")})
    copy.git("pull", "-q")
    assert settings.current(copy.repo).workspace == "theirs"


def test_worktrees_and_other_clones_of_the_project_share_it(ours, tmp_path):
    ours.git("worktree", "add", "-q", tmp_path / "linked")
    assert knows(Project(tmp_path / "linked"))
    assert knows(clone(ours.root, tmp_path / "direct"))

    ours.git("clone", "-q", "--bare", ".", remote := tmp_path / "remote.git")
    ours.git("remote", "add", "origin", remote)
    assert knows(clone(remote, tmp_path / "second"))
    ours.start()
    shutil.rmtree(ours.root)
    assert knows(clone(remote, tmp_path / "afresh"))


def test_a_project_that_moved_to_another_remote_can_be_cloned_afresh(ours, tmp_path):
    for name in ("old.git", "new.git"):
        ours.git("clone", "-q", "--bare", ".", remote := tmp_path / name)
        ours.git("config", "remote.origin.url", remote)
        ours.start()
    shutil.rmtree(ours.root)
    assert knows(clone(remote, tmp_path / "afresh"))


def test_a_clone_that_an_earlier_release_let_in_stays(ours, stranger, tmp_path):
    stranger.commit({"handrail.toml": ours.read("handrail.toml")})
    copy = clone(stranger.root, tmp_path / "copy")
    copy.write({".git/handrail/workspace.json": '{"version": 1, "workspace": "shop"}'})
    assert knows(copy)


def test_a_remote_is_one_place_by_any_protocol_and_keeps_no_password():
    urls = (
        "git@Example.com:a/b.git",
        "https://me:pw@example.com/a/b/",
        "ssh://git@example.com/a/b",
        "ssh://git@example.com:7999/a/b.git",
    )
    assert {workspaces.place(url, "/") for url in urls} == {"example.com/a/b"}
