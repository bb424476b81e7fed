"""Finding the repository and Handrail's places in it, without starting git. Hot path."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.core.errors import Refused
from handrail.core.paths import CONFIG, JOURNAL, LAUNCHER, LOCAL, LOCAL_CONFIG, composed, folded

_IN_REFTABLE = "ref: refs/heads/.invalid"
"""All that the file HEAD says, where git keeps its refs in a reftable."""


class Repo:
    """One worktree. Every path is absolute, with links resolved.

    A plain folder, for the commands that work without git, has an empty `git_dir`.
    """

    __slots__ = (
        "_git_settings",
        "_listings",
        "can_wait",
        "common_dir",
        "git_dir",
        "planned_config",
        "root",
    )

    def __init__(self, root: str, git_dir: str = "", common_dir: str = "") -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir or git_dir
        self.planned_config: dict[str, str] | None = None
        """Configuration texts, by file name, that stand in for those on disk while planning."""
        self.can_wait = True
        """False in a hook, which gets `NotReady` in place of waiting for an index to be built."""
        self._git_settings: dict[str, str] | None = None
        self._listings: dict[tuple[str, str], dict[str, str]] = {}

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def clone_state(self, *parts: str) -> str:
        """A path in the state that all worktrees of this clone share."""
        return "/".join((self._state_in(self.common_dir), *parts))

    def worktree_state(self, *parts: str) -> str:
        """A path in this worktree's own state, which git deletes along with the worktree."""
        return "/".join((self._state_in(self.git_dir), "worktree", *parts))

    def _state_in(self, git_dir: str) -> str:
        return f"{git_dir}/handrail" if git_dir else self.path(LOCAL, "state")

    def relative(self, path: str, cwd: str | None = None) -> str | None:
        """Where `path` really leads, from the root; None when that is outside the worktree."""
        real = self.spelled(files.resolved(os.path.join(cwd or self.root, path), self.root))
        if real == self.root:
            return "."
        prefix = self.root.rstrip("/") + "/"
        return real[len(prefix) :] if real.startswith(prefix) else None

    def ignores_case(self) -> bool:
        """Whether git found that the file system takes `Tests` for `tests`."""
        return self._git_setting("core.ignorecase") in ("true", "yes", "on", "1")

    def object_format(self) -> str:
        """The hash that names git's objects, as `hashlib` calls it."""
        return "sha256" if self._git_setting("extensions.objectformat") == "sha256" else "sha1"

    def _git_setting(self, name: str) -> str:
        if self._git_settings is None:
            self._git_settings = (
                _set_by_git(os.path.join(self.common_dir, "config")) if self.git_dir else {}
            )
        return self._git_settings.get(name, "")

    def spelled(self, path: str) -> str:
        """A resolved path with each name as it is on disk, where other spellings lead there too."""
        if not self.ignores_case():
            return path
        found = ""
        for name in filter(None, path.split("/")):
            own = self.root[len(found) + 1 :].partition("/")[0]
            is_own = self.root.startswith(f"{found}/") and folded(own) == folded(name)
            found += "/" + (own if is_own else self._name_in(found or "/", name))
        return found or "/"

    def _name_in(self, folder: str, name: str) -> str:
        try:
            key = folder, files.stamp_of(folder)
            if key not in self._listings:
                self._listings[key] = {folded(entry): entry for entry in os.listdir(folder)}
        except OSError:
            return name
        stored = self._listings[key].get(folded(name), name)
        as_in_git = composed(stored)
        return (
            as_in_git if as_in_git == stored or os.path.lexists(f"{folder}/{as_in_git}") else stored
        )

    def has_reftable(self) -> bool:
        """Refs and reflogs are then in no file that Handrail can read."""
        return bool(self.git_dir) and _first_line(f"{self.git_dir}/HEAD") == _IN_REFTABLE

    def branch(self) -> str | None:
        """The checked-out branch; None on a detached HEAD or without git."""
        head = _first_line(os.path.join(self.git_dir, "HEAD")) if self.git_dir else ""
        if head == _IN_REFTABLE:
            from handrail.core import git

            head = f"ref: {git.maybe(self.root, 'symbolic-ref', '-q', 'HEAD')}"
        name = head.removeprefix("ref: refs/heads/")
        return name if name != head else None

    def is_initialised(self) -> bool:
        return os.path.exists(self.path(CONFIG)) or os.path.exists(self.path(LOCAL_CONFIG))

    def is_set_up(self) -> bool:
        """Whether `init` or `hooks install` ran in this clone. No checkout can bring the file."""
        return bool(self.git_dir) and os.path.exists(self.clone_state(LAUNCHER))

    def worktrees(self) -> list[Repo]:
        """Every worktree of this clone that still exists, this one first."""
        roots = [self.root, os.path.dirname(self.common_dir)]
        linked = os.path.join(self.common_dir, "worktrees")
        if self.git_dir and os.path.isdir(linked):
            for name in sorted(os.listdir(linked)):
                link = _first_line(os.path.join(linked, name, "gitdir"))
                roots.append(os.path.dirname(os.path.join(linked, name, link)))
        found = [at(os.path.realpath(root)) for root in roots]
        ours = {r.root: r for r in found if r and r.common_dir == self.common_dir}
        return list(ours.values()) or [self]

    def worktree_at(self, path: str) -> Repo | None:
        """The worktree of this clone that holds a resolved path. One may lie inside another."""
        holders = (tree for tree in self.worktrees() if f"{path}/".startswith(f"{tree.root}/"))
        return max(holders, key=lambda tree: len(tree.root), default=None)


def _first_line(path: str) -> str:
    return os.fsdecode(files.read_bytes(path) or b"").partition("\n")[0].strip()


def _set_by_git(path: str) -> dict[str, str]:
    """A config file's plain settings in lower case, which is enough for what `git init` writes."""
    found, section = {}, ""
    for line in (files.read_bytes(path) or b"").decode(errors="replace").lower().split("\n"):
        line = line.partition("#")[0].partition(";")[0].strip()
        if line.startswith("["):
            section, _, line = line[1:].partition("]")
        key, equals, value = line.partition("=")
        found[f"{section}.{key.strip()}"] = value.strip().strip('"') if equals else "true"
    return found


def at(root: str) -> Repo | None:
    """The repository whose top folder is exactly `root`."""
    git_dir = os.path.join(root, ".git")
    if os.path.isfile(git_dir):  # a linked worktree or a submodule
        git_dir = os.path.join(root, _first_line(git_dir).removeprefix("gitdir: "))
    if not os.path.isfile(os.path.join(git_dir, "HEAD")):
        return None
    git_dir = files.resolved(git_dir)
    common = _first_line(os.path.join(git_dir, "commondir"))
    return Repo(root, git_dir, os.path.realpath(os.path.join(git_dir, common)) if common else "")


def _upwards(start: str | None) -> list[str]:
    folders = [files.resolved(start or os.getcwd())]
    while folders[-1] != "/":
        folders.append(os.path.dirname(folders[-1]))
    return folders


def find(start: str | None = None) -> Repo | None:
    """The git repository around `start` (default: the working folder)."""
    for folder in _upwards(start):
        if repo := at(folder):
            return repo
    return None


def require(start: str | None = None) -> Repo:
    if repo := find(start):
        return repo
    raise Refused(
        "no-repository",
        f"{start or os.getcwd()} is not inside a git repository.",
        hint="Change to your project's folder, or run `git init` there first.",
    )


def find_or_folder(start: str | None = None) -> Repo:
    """The git repository, else the nearest folder with a journal or our config, else `start`."""
    if repo := find(start):
        return repo
    folders = _upwards(start)
    for folder in folders:
        if any(os.path.exists(f"{folder}/{mark}") for mark in (CONFIG, f"{JOURNAL}/work")):
            return Repo(folder)
    return Repo(folders[0])
