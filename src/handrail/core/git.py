"""Running git, and asking it which files and blobs there are. `git_diff` compares them."""

from __future__ import annotations

import os
import subprocess

from handrail.core.errors import HandrailError
from handrail.core.repo import Repo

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


def call(
    where: Repo | str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None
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
    where: Repo | str,
    *args: str,
    env: dict[str, str] | None = None,
    piped: bool = False,
    fed: bool = False,
) -> subprocess.Popen[bytes]:
    """Git as a child, for output that may be too large to hold.

    `piped` adds input and errors, and `fed` input alone.
    """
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


def run(
    where: Repo | str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> bytes:
    """Git's output. A failure raises."""
    done = call(where, *args, stdin=stdin, env=env)
    if done.returncode:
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
    where: Repo | str, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> str:
    return os.fsdecode(run(where, *args, stdin=stdin, env=env)).rstrip("\n")


def fields(where: Repo | str, *args: str, env: dict[str, str] | None = None) -> list[str]:
    """The NUL-separated output of a command that was given `-z`."""
    return os.fsdecode(run(where, *args, env=env)).split("\0")[:-1]


def working_files(where: Repo | str) -> list[str]:
    """The tracked paths, and the new ones that git does not ignore."""
    return fields(where, "ls-files", "-zco", "--exclude-standard")


def tracked(where: Repo | str, *pathspecs: str) -> list[str]:
    return fields(where, "ls-files", "-z", "--", *pathspecs)


def untracked(where: Repo | str, *pathspecs: str) -> list[str]:
    """The new files that git does not ignore."""
    return fields(where, "ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs)


def tracked_blobs(where: Repo | str) -> dict[str, str]:
    """Each path in the index, with its blob's id."""
    rows = (row.partition("\t") for row in fields(where, "ls-files", "-z", "--stage"))
    return {path: head[7:-2] for head, _, path in rows}  # the head is `MODE BLOB STAGE`


def paths_in(where: Repo | str, revision: str, env: dict[str, str] | None = None) -> list[str]:
    """Every file of a commit or a tree."""
    return fields(where, "ls-tree", "-r", "-z", "--name-only", revision, env=env)


def blob(where: Repo | str, name: str, env: dict[str, str] | None = None) -> bytes | None:
    """The content of an id or of `REVISION:PATH`; None when there is no such blob."""
    done = call(where, "cat-file", "blob", name, env=env)
    return None if done.returncode else done.stdout


def maybe(where: Repo | str, *args: str) -> str | None:
    """Git's answer, or None when it has none, as for an unset config key."""
    done = call(where, *args)
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\n")


def commit(where: Repo | str, revision: str = "HEAD") -> str | None:
    """The commit that `revision` names; None when there is none, as before the first commit."""
    return maybe(where, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def default_branch(where: Repo | str) -> str | None:
    """Origin's default branch, else the usual one, provided that HEAD shares history with it."""
    default = maybe(where, "symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD")
    names = filter(None, [default, "origin/main", "origin/master", "main", "master"])
    return next((name for name in names if maybe(where, "merge-base", name, "HEAD")), None)


def index_env() -> dict[str, str]:
    """Inside a git hook, the environment that selects the index being committed."""
    index = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
