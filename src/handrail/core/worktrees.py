"""Linked worktrees that Handrail makes, for a slice or an unattended goal."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from handrail.core import files, git, paths, repo
from handrail.core.errors import Refused
from handrail.core.repo import Repo

INCLUDE = ".worktreeinclude"


def place(origin: Repo, name: str) -> str:
    """Beside the repository, not inside it, where agents would load both sets of instructions."""
    main = repo.at(os.path.dirname(origin.common_dir)) or origin
    return os.path.join(f"{main.root}.worktrees", name)


def on_branch(origin: Repo, branch: str) -> Repo | None:
    return next((found for found in origin.worktrees() if found.branch() == branch), None)


def require_free(origin: Repo, path: str, branch: str, start: str = "HEAD") -> None:
    """Refuse, before anything is made, what `creating` could not do."""
    if git.commit(origin, start) is None:
        raise Refused(
            "no-commit",
            f"`{start}` names no commit, and a worktree has to start from one.",
            hint="Commit your work first, or name another commit.",
        )
    if git.commit(origin, f"refs/heads/{branch}"):
        raise Refused(
            "branch-exists",
            f"The branch {branch} already exists.",
            hint=f"Remove its worktree, if it has one, then run `git branch -d {branch}`.",
        )
    if os.path.lexists(path):
        raise Refused("path-exists", f"{path} already exists.", hint="Move it away or remove it.")


@contextmanager
def creating(origin: Repo, path: str, branch: str, start: str = "HEAD") -> Iterator[Repo]:
    """Make a worktree on a new branch. If setting it up in the block fails, both are removed."""
    require_free(origin, path, branch, start)
    git.run(origin, "worktree", "add", "-q", "--no-track", "-b", branch, "--", path, start)
    try:
        yield repo.require(path)
    except BaseException:
        git.call(origin, "worktree", "remove", "--force", path)
        git.call(origin, "branch", "-D", branch)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
        raise


def copy_ignored_files(origin: Repo, made: Repo) -> list[str]:
    """Those that `.worktreeinclude` names, and git's hooks where a tool such as husky made them.

    Returns those left out because no committed rule ignores them, so that they could be staged.
    """
    wanted, listing = [], ("ls-files", "-z", "--others", "--ignored")
    if os.path.isfile(origin.path(INCLUDE)):
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as patterns:
            print(files.read_text(origin.path(INCLUDE)), file=patterns, flush=True)
            wanted += git.fields(origin, *listing, f"--exclude-from={patterns.name}")
    hooks = git.maybe(origin, "config", "core.hooksPath")
    if hooks and not os.path.isabs(hooks) and origin.relative(hooks) not in (None, "."):
        wanted += git.fields(origin, *listing, "--exclude-standard", "--", f":(literal){hooks}")
    free = (name for name in dict.fromkeys(wanted) if _is_free(made, name))
    ignored = git.ignored(origin, (name for name in free if not paths.is_within(name, paths.LOCAL)))
    for name in ignored:
        os.makedirs(os.path.dirname(made.path(name)), exist_ok=True)
        shutil.copy2(origin.path(name), made.path(name), follow_symlinks=False)
    exposed = sorted(set(ignored).intersection(git.untracked(made)))
    for name in exposed:
        os.unlink(made.path(name))
    return exposed


def _is_free(made: Repo, name: str) -> bool:
    """Nothing is there yet, and no link is on the way."""
    return made.relative(name) == name and not os.path.lexists(made.path(name))


def clone_submodules(origin: Repo, made: Repo) -> list[str]:
    """Clone each from its checkout in `origin`, with no network. Returns those that it lacks."""
    missing = []
    for row in git.fields(made, "ls-files", "-z", "--stage"):
        head, _, path = row.partition("\t")
        mode, commit, _ = head.split()
        if mode != "160000":
            continue
        source = repo.at(origin.path(path))
        if not (source and git.commit(source, commit)):
            missing.append(path)
            continue
        git.run(made, "clone", "-q", "--no-checkout", "--", source.root, path)
        clone = repo.require(made.path(path))
        git.run(clone, "checkout", "-q", "--detach", commit)
        if url := git.maybe(source, "remote", "get-url", "origin"):
            git.run(clone, "remote", "set-url", "--", "origin", url)
        missing += [f"{path}/{inner}" for inner in clone_submodules(source, clone)]
        git.call(made, "submodule", "absorbgitdirs", "--", path)
    return missing
