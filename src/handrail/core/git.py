"""Running git, and asking it which files and blobs there are. `git_diff` compares them."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import Protocol

from handrail.core.errors import HandrailError

OLDEST = (2, 31)
"""The first git that takes settings from GIT_CONFIG_COUNT. It knows every option that we use."""

# Git exports these to its hooks. A child that inherits them acts on the wrong repository.
_LOCATION = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
)


class Worktree(Protocol):
    """A `Repo`, whose module may itself have to ask git."""

    root: str


def call(
    where: Worktree | str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git in a repository or folder, whatever its exit status."""
    with start(where, *args, env=env, piped=True) as child:
        try:
            out, errors = child.communicate(stdin)
        except BaseException:
            child.kill()
            raise
    return subprocess.CompletedProcess(child.args, child.returncode, out, errors)


def start(
    where: Worktree | str,
    *args: str,
    env: dict[str, str] | None = None,
    piped: bool = False,
    fed: bool = False,
) -> subprocess.Popen[bytes]:
    """Git as a child, for output that may be too large to hold.

    `piped` adds input and errors, and `fed` input alone.
    """
    if env and "GIT_CONFIG_COUNT" in env:  # an older git would pass over it in silence
        require_recent()
    inherited = {name: value for name, value in os.environ.items() if name not in _LOCATION}
    others = subprocess.PIPE if piped else subprocess.DEVNULL
    try:
        return subprocess.Popen(
            ["git", "-C", where if isinstance(where, str) else where.root, *args],
            stdin=subprocess.PIPE if fed else others,
            stdout=subprocess.PIPE,
            stderr=others,
            env=inherited | {"GIT_OPTIONAL_LOCKS": "0"} | (env or {}),
        )
    except FileNotFoundError:
        raise HandrailError(
            "no-git", "The git program was not found.", hint="Install git and put it on PATH."
        ) from None


@cache
def version() -> str:
    """Such as `2.39.5`; empty when git does not say."""
    words = (maybe("/", "version") or "").split()
    return words[2] if words[:2] == ["git", "version"] and words[2:] else ""


def require_recent() -> None:
    """Called where an old git would go wrong, so that a call that works never pays for it."""
    numbers = [int(part) for part in version().split(".")[:2] if part.isdigit()]
    if numbers and tuple(numbers) < OLDEST:
        raise HandrailError(
            "old-git",
            f"Handrail needs git {OLDEST[0]}.{OLDEST[1]} or later, and this is {version()}.",
            hint="Install a newer git, and put it first on PATH.",
        )


def run(
    where: Worktree | str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> bytes:
    """Git's output. A failure raises."""
    done = call(where, *args, stdin=stdin, env=env)
    if done.returncode:
        require_recent()
        if done.returncode == 129:  # `git diff` prints its usage where it sees no repository
            done = why if (why := call(where, "rev-parse")).returncode else done
        verb = next((arg for arg in args if not arg.startswith("-") and "=" not in arg), "")
        raise HandrailError(
            "git-failed",
            f"git {verb} failed: {os.fsdecode(done.stderr).strip()[-600:]}",
            hint="Fix what git reports, then try again.",
        )
    return done.stdout


def text(
    where: Worktree | str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> str:
    return os.fsdecode(run(where, *args, stdin=stdin, env=env)).rstrip("\n")


def fields(where: Worktree | str, *args: str, env: dict[str, str] | None = None) -> list[str]:
    """The NUL-separated output of a command that was given `-z`."""
    return os.fsdecode(run(where, *args, env=env)).split("\0")[:-1]


def working_files(where: Worktree | str) -> list[str]:
    """The tracked paths, and the new ones that git does not ignore."""
    return fields(where, "ls-files", "-zco", "--exclude-standard")


def tracked(where: Worktree | str, *pathspecs: str) -> list[str]:
    return fields(where, "ls-files", "-z", "--", *pathspecs)


def ignored(where: Worktree | str, names: Iterable[str]) -> list[str]:
    """Those of these paths that git ignores. A tracked file never is."""
    done = call(where, "check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(names)))
    return os.fsdecode(done.stdout).split("\0")[:-1]


def untracked(where: Worktree | str, *pathspecs: str) -> list[str]:
    """The new files that git does not ignore."""
    return fields(where, "ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs)


def tracked_blobs(where: Worktree | str) -> dict[str, str]:
    """Each path in the index, with its blob's id."""
    rows = (row.partition("\t") for row in fields(where, "ls-files", "-z", "--stage"))
    return {path: head[7:-2] for head, _, path in rows}  # the head is `MODE BLOB STAGE`


def paths_in(where: Worktree | str, revision: str, env: dict[str, str] | None = None) -> list[str]:
    """Every file of a commit or a tree."""
    return fields(where, "ls-tree", "-r", "-z", "--name-only", revision, env=env)


def blob(where: Worktree | str, name: str, env: dict[str, str] | None = None) -> bytes | None:
    """The content of an id or of `REVISION:PATH`; None when there is no such blob."""
    done = call(where, "cat-file", "blob", name, env=env)
    return None if done.returncode else done.stdout


def maybe(where: Worktree | str, *args: str) -> str | None:
    """Git's answer, or None when it has none, as for an unset config key."""
    done = call(where, *args)
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")


def commit(where: Worktree | str, revision: str = "HEAD") -> str | None:
    """The commit that `revision` names; None when there is none, as before the first commit."""
    name = f"{revision}^{{commit}}"
    found = maybe(where, "rev-parse", "-q", "--verify", "--end-of-options", name)
    if found is None:
        require_recent()
    return found


def default_branch(where: Worktree | str) -> str | None:
    """Origin's default branch, else the usual one, provided that HEAD shares history with it."""
    default = maybe(where, "symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD")
    names = filter(None, [default, "origin/main", "origin/master", "main", "master"])
    return next((name for name in names if maybe(where, "merge-base", name, "HEAD")), None)


def index_env() -> dict[str, str]:
    """Inside a git hook, the environment that selects the index being committed."""
    index = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
