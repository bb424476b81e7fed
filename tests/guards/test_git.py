"""Policies that depend on the repository's state. Judged lines are never run."""

import shlex

import pytest

from tests.guards.test_hook import check, refusal
from tests.support import Project

AGENT = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.fixture
def clone(project, tmp_path):
    """On the branch `feature`, with a remote whose default branch is `stable`."""
    project.commit({"handrail.toml": '[policies]\npush = "default-branch"\n'})
    project.git("init", "-q", "--bare", str(tmp_path / "origin.git"))
    project.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    project.git("branch", "-M", "stable")
    project.git("push", "-qu", "origin", "stable")
    project.git("remote", "set-head", "origin", "stable")
    project.git("tag", "v1")
    project.git("checkout", "-qb", "feature", "--track", "origin/stable")
    return project


def test_default_branch_asks_only_for_that_branch_tags_and_force(clone):
    asked = ["stable", "HEAD:stable", "feature:refs/heads/stable", "feature stable", "v1", "tag v1"]
    asked += ["--tags", "--all", "--mirror", "-f", "+feature", ":old", "-d old", ":", "$(cat name)"]
    lines = [f"git push origin {words}" for words in asked]
    lines += ["git checkout stable && git push", "git tag v2 && git push origin v2", "jj git push"]
    lines += ["git -c push.default=upstream push", "git -c push.default=matching push"]
    lines += ["git -c remote.origin.push=HEAD:stable push", "git -c remote.origin.mirror=true push"]
    free = ["git push", "git push -u origin HEAD", "git push origin stable:copy main"]
    free += ['git push origin "$(git branch --show-current)"', "git checkout -b x && git push"]
    check(clone, "push", lines, free)

    clone.git("checkout", "-q", "stable")
    assert "changes the default branch, stable" in clone.before_shell("git push").ask
    assert not refusal(clone, "git switch -c fix && git push -u origin HEAD")


def test_taking_a_side_in_a_conflict_is_free(project):
    project.commit({"a.py": "0", "b.py": "0"})
    project.git("checkout", "-qb", "other")
    project.commit({"a.py": "1"})
    project.git("checkout", "-q", "-")
    project.commit({"a.py": "2"})
    project.execute("git", "merge", "other", code=1)
    project.write({"b.py": "mine"})

    free = ["git checkout --theirs a.py", "git checkout --ours -- a.py", "git restore --ours a.py"]
    free += ["git diff --name-only --diff-filter=U | xargs git checkout --theirs --"]
    check(project, "rewrite", ["git checkout --theirs b.py", "git checkout --ours ."], free)


def test_git_in_a_scratch_repository_is_free(project, tmp_path):
    scratch = Project.create(tmp_path / "scratch")
    scratch.git("remote", "add", "origin", "https://example.com/shop.git")
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    free = [
        "cd ../scratch && git reset --hard && git commit --amend --no-verify",
        "git -C ../scratch clean -fd",
        "git -C ../scratch push -f ../bare.git",
        "cd $(mktemp -d) && git init && git remote add o /tmp/o.git && git push -f o",
    ]
    rewrites = [
        "git -C ../linked reset --hard",
        "cd ../missing; git reset --hard",
        f"cd ../scratch && git --git-dir {project.root}/.git reset --hard",
        f"cd ../scratch && git push -f {project.root}",
    ]
    check(project, "rewrite", rewrites, free)
    pushes = ["git -C ../scratch push", "git clone git@host:x /tmp/new-x && git -C /tmp/new-x push"]
    check(project, "push", pushes, [])
    check(project, "no-verify", ["git -C ../scratch config --global core.hooksPath x"], [])


@pytest.mark.slow
def test_gits_hook_judges_a_push_that_the_line_did_not_show(clone):
    def push(*words, env=AGENT):
        return clone.execute("sh", "release.sh", *words, env=env, code=None)

    clone.run("init", "--harness", "claude", "--yes")
    clone.commit({"release.sh": 'git push -q origin "$@" || exit 1\n'})
    clone.before_shell("./release.sh")
    assert push("feature").code == 0
    assert "policy `push`" in push("feature:stable").err
    assert "policy `rewrite`" in push("-f", "stable:feature").err
    assert "policy `rewrite`" in push(":feature", env=AGENT | {"HANDRAIL_ALLOW": "all"}).err
    assert push("v1", env={}).code == 0  # the owner's own terminal

    assert clone.before_shell("git push origin feature:stable").ask
    assert push("feature:stable").code == 0
    clone.before_shell("./release.sh")
    assert push(":feature").code == 1
    clone.before_shell("./release.sh", env={"HANDRAIL_ALLOW": "all"})
    assert push("-f", "stable:feature").code == 0
    clone.before_shell("ls")
    clone.stop()
    assert push(":feature").code == 0  # typed into the harness between turns


@pytest.mark.slow
def test_a_plain_push_goes_through_whatever_the_agent_ran_last(clone):
    """The owner types it after an interrupt, or an approved one runs on in the background."""

    def run(line):
        wrapped = f"eval {shlex.quote(line)} < /dev/null && pwd -P"
        return clone.execute("bash", "-c", wrapped, env=AGENT, code=None)

    clone.run("init", "--harness", "claude", "--yes")
    clone.commit({"Makefile": "release:\n\tcd . && git push -q origin feature:stable && true\n"})
    clone.before_shell("sleep 600")

    assert "policy `push`" in run("make release && echo git push").err
    assert run("git push -q origin feature:stable").code == 0
