"""The temporary folders, and the git repositories in them that hold nobody's work. Hot path."""

from __future__ import annotations

import os

from handrail.core import repo
from handrail.core.paths import is_within
from handrail.shell.git_commands import Call, is_git
from handrail.shell.syntax import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.shell.wrappers import Command

_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/dev/shm")


def home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def is_temporary(path: str, project: Repo) -> bool:
    """A project or a home that lies in a temporary folder is not itself temporary."""
    path, kept = project.spelled(path), (project.root, project.common_dir, home())
    if any(is_within(place, path) for place in kept):
        return False
    folders = map(os.path.realpath, filter(os.path.isabs, (*_TEMPORARY, os.getenv("TMPDIR", ""))))
    around = [folder for folder in (*kept, *folders) if is_within(path, folder)]
    return bool(around) and max(around, key=len) not in kept


def is_repository(call: Call, earlier: list[Command], project: Repo) -> bool:
    """Whether a git command works in a scratch repository, which the line may yet have to make."""
    if UNKNOWN in call.folder or call.is_redirected or call.options.has("--global --system"):
        return False
    if not is_temporary(os.path.realpath(call.folder), project):
        return False
    if found := repo.find(call.folder):
        return is_temporary(found.common_dir, project)
    # Were the folder not made, the `cd` would fail and leave the command in the project.
    steps = {Call(command).verb if is_git(command) else command.program for command in earlier}
    return bool(steps & {"init", "clone", "cp"}) and "worktree" not in steps


def is_remote(call: Call, earlier: list[Command], project: Repo) -> bool:
    """Whether a push can only reach another scratch repository. A clone may have a real remote."""
    listed = call.ask("config", "--get-regexp", r"^remote\..*url$") or ""
    urls = [line.partition(" ")[2] for line in listed.splitlines()]
    places = [(call.folder, url) for url in urls]
    for step in map(Call, filter(is_git, earlier)):
        operands = step.options.operands
        if step.verb == "clone":
            places += [(step.folder, url) for url in operands[:1]]
        elif step.verb == "remote" and operands[:1] in (["add"], ["set-url"]):
            places.append((step.folder, operands[-1]))
    named = "".join(call.options.operands[:1])
    if any(mark in named for mark in ("/", ":", UNKNOWN)):
        places = [(call.folder, named)]
    paths = [os.path.join(folder, url.removeprefix("file://")) for folder, url in places]
    if not paths or any(":" in path or UNKNOWN in path for path in paths):
        return False
    return all(is_temporary(os.path.realpath(path), project) for path in paths)
