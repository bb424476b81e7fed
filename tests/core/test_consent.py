import pytest

from handrail.core import consent, settings
from tests.support import Project

RING = '[notify]\ncommand = "ring"\n'


@pytest.fixture
def clone(project, tmp_path):
    project.commit({"handrail.toml": "# settings\n"})
    project.git("clone", "-q", ".", tmp_path / "clone")
    return Project(tmp_path / "clone")


def rings(place):
    return consent.allows(place.repo, consent.notify("ring"))


@pytest.mark.parametrize(
    "steps",
    [
        ["pull -q"],
        ["pull -q", "commit -q --amend -m Mine"],
        ["pull -q", "reset -q HEAD~"],
        ["fetch -q", "merge -q --squash origin/main", "commit -qm Mine"],
        ["fetch -q", "checkout origin/main -- handrail.toml"],
        ["fetch -q", "cherry-pick -x origin/main"],
        ["remote remove origin", "pull -q --no-ff --no-rebase --no-commit ../UPSTREAM main"],
    ],
    ids=", ".join,
)
def test_a_command_from_elsewhere_waits_however_it_arrives(project, clone, steps):
    project.commit({"handrail.toml": RING})
    for step in steps:
        clone.git(*(word.replace("UPSTREAM", project.root.name) for word in step.split()))
    assert clone.read("handrail.toml") == RING
    assert not rings(clone)

    clone.commit({"handrail.toml": f'test = "mine"\n{RING}'})
    assert not rings(clone)
    consent.accept(clone.repo, [consent.notify("ring")])
    assert rings(clone)
    assert not consent.allows(clone.repo, consent.tests("ring"))


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_command_from_elsewhere_waits_whatever_its_line_ends(project, clone, line_end):
    project.commit({"handrail.toml": RING.replace("\n", line_end)})
    clone.git("pull", "-q")

    assert settings.current(clone.repo).notify.command == "ring"
    assert not rings(clone)


def test_what_was_written_here_needs_no_yes_in_any_worktree(project, clone, tmp_path):
    project.commit({"a": "a"})
    clone.commit({"handrail.toml": RING})
    clone.git("pull", "-q", "--rebase")
    clone.git("worktree", "add", "-q", tmp_path / "linked")
    clone.write({"handrail.local.toml": 'setup = "make"\n'})

    assert rings(Project(tmp_path / "linked"))
    assert consent.allows(clone.repo, consent.setup("make"))


@pytest.mark.parametrize("name", ["handrail.local.toml", "linked.toml"])
def test_a_committed_local_file_or_link_is_not_the_owners(project, clone, name):
    project.write({name: RING})
    if name == "linked.toml":
        (project.root / "handrail.local.toml").symlink_to(name)
    project.git("add", "-f", ".")
    project.git("commit", "-qm", "Ring")
    clone.git("pull", "-q")

    assert not rings(clone)


def test_hooks_start_nothing_in_a_clone_that_was_not_set_up(project):
    project.commit({"handrail.toml": 'test = "t"\nturns.verify = "run"\n'})
    assert not consent.allows(project.repo, consent.tests("t"))

    project.run("hooks", "install", "--yes")
    assert consent.allows(project.repo, consent.tests("t"))


def test_a_pulled_gate_blocks_until_it_is_shown_and_accepted(project, clone, tmp_path):
    gate = '[gates]\npre_commit = ["mark"]\ncommands.mark = "touch ../{}"\n'
    project.commit({"handrail.toml": gate.format("one")})
    clone.git("pull", "-q")
    clone.run("hooks", "install", "--yes")
    (clone.root / ".git/handrail/consent.json").unlink()  # as the first release left it
    clone.run("hooks", "run")
    assert (tmp_path / "one").exists()

    project.commit({"handrail.toml": gate.format("two")})
    clone.git("pull", "-q")
    assert "touch ../two" in clone.run("init", "--harness", "claude").out
    refused = clone.execute("git", "commit", "--allow-empty", "-m", "Mine", code=1)
    assert "`handrail init` shows it" in refused.err
    assert "1 new command (pre-commit gate mark)" in clone.start().notice
    assert "touch ../two" in clone.before_shell("handrail init --yes").ask
    assert not (tmp_path / "two").exists()

    assert "touch ../two" in clone.run("init", "--harness", "claude", "--yes").out
    clone.commit()
    assert (tmp_path / "two").exists()
    assert not clone.before_shell("handrail init --yes").ask
