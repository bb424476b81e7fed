"""The one way to change the user's files: plan, preview, apply atomically, undo."""

from __future__ import annotations

import base64
import difflib
import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePath

from handrail.core import clock, files, state
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo

UNDO_SETS_KEPT = 50
FILE_LIMIT = 16 * 1024 * 1024
LINK = stat.S_IFLNK
"""As in git, a symbolic link is a file of this mode whose content is where it points."""
_SET = re.compile(r"\d+\.set\.json")
_UNDER_WAY = "changing.json"
_BOM = b"\xef\xbb\xbf"


class Outside(Refused):
    """A path leads out of the project, or into the user's own configuration."""


@dataclass(frozen=True)
class Change:
    """One file or link. Content of None means that there is no file."""

    target: str
    before: bytes | None
    after: bytes | None
    mode_before: int | None
    mode: int

    @property
    def action(self) -> str:
        return "delete" if self.after is None else "create" if self.before is None else "update"


class Plan:
    """Changes that have not been made yet. Reads see earlier writes, so steps can build on them.

    Paths are absolute or relative to the repository's root. They must lead into the worktree, the
    git folder or one of `also`.
    """

    def __init__(self, repo: Repo, command: str, *, also: tuple[str, ...] = ()) -> None:
        self.repo = repo
        self.command = command
        self.not_written: list[dict[str, str]] = []
        self.notes: list[str] = []
        self._also = [os.path.realpath(folder) for folder in also]
        self._changes: dict[str, Change] = {}
        self._followups: list[Callable[[], object]] = []

    @property
    def changes(self) -> list[Change]:
        return [
            change
            for change in self._changes.values()
            if change.before != change.after
            or (change.after is not None and change.mode != change.mode_before)
        ]

    def name(self, change: Change) -> str:
        return _name(self.repo, change.target)

    def read_bytes(self, path: str) -> bytes | None:
        target = self._follow(path)
        return self._changes[target].after if target in self._changes else _content(target)

    def read(self, path: str) -> str | None:
        """The text with its own line ends and without a byte-order mark; None if absent."""
        data = self.read_bytes(path)
        return None if data is None else files.decode(data, path)

    def write(self, path: str, content: str | bytes | None, *, mode: int | None = None) -> None:
        """Set a file's content; None deletes it. Its mode stays, and text keeps its mark."""
        change = self._changes.get(target := self.resolve(path)) or _untouched(target)
        if isinstance(content, str):
            content = (_BOM if (change.before or b"").startswith(_BOM) else b"") + content.encode()
        self._changes[target] = Change(
            target, change.before, content, change.mode_before, mode or change.mode
        )

    def move(self, source: str, target: str) -> None:
        """Move a file, or a link itself, over whatever is at `target`."""
        moved, replaced = (_untouched(self._entry(path)) for path in (source, target))
        self._changes[replaced.target] = replace(replaced, after=moved.before, mode=moved.mode)
        self._changes[moved.target] = replace(moved, after=None, mode=0o644)

    def _entry(self, path: str) -> str:
        return os.path.join(self.resolve(os.path.dirname(path)), os.path.basename(path))

    def _follow(self, path: str) -> str:
        """Where a path leads, given that a link which is to be moved leads nowhere any more."""
        folder, name = os.path.split(self.repo.path(path))
        entry = os.path.join(os.path.realpath(folder), name)
        if entry in self._changes:
            return entry
        if os.path.islink(target := os.path.realpath(entry)):
            raise Refused(
                "link-loop",
                f"{path} is a symbolic link that leads round in a circle.",
                hint="Delete the link, or point it at a file.",
            )
        return target

    def delete(self, path: str) -> None:
        self.write(path, None)

    def withdraw(self, change: Change, reason: str) -> None:
        del self._changes[change.target]
        self.skip(self.name(change), reason)

    def skip(self, path: str, reason: str) -> None:
        """Report a file that was deliberately left alone."""
        if (entry := {"path": path, "reason": reason}) not in self.not_written:
            self.not_written.append(entry)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def then(self, step: Callable[[], object]) -> None:
        """Do something once the files are written. It is not previewed and not undone."""
        self._followups.append(step)

    def resolve(self, path: str) -> str:
        target = self._follow(path)
        if any(_inside(target, folder) for folder in self._also):
            return target
        refuse_user_level(self.repo.root)
        if not any(_inside(target, folder) for folder in (self.repo.root, self.repo.common_dir)):
            raise Outside(
                "outside-project",
                f"{path} leads out of the project, to {target}.",
                hint="Handrail writes only inside the project. Replace the link with a real file.",
            )
        return target

    def diff(self) -> str:
        return "".join(_diff(self.name(change), change) for change in self.changes)

    def apply(self) -> None:
        """Make every change or none, after storing what `undo` needs."""
        if changes := self.changes:
            with files.Lock(self.repo.worktree_state("undo.lock")):
                _require_unchanged(self, changes)
                record = _store_undo_set(self.repo, self.command, changes)
                try:
                    state.save(self.repo.worktree_state(_UNDER_WAY), {"command": self.command})
                    _carry_out(self.repo, changes)
                except BaseException:
                    _carry_out(self.repo, [_reversed(c) for c in changes[::-1] if _is_applied(c)])
                    files.remove(record)
                    _finish(self.repo)
                    raise
                _finish(self.repo)
        elif interrupted(self.repo) == self.command:
            _finish(self.repo)
        for step in self._followups:
            step()


def refuse_user_level(root: str) -> None:
    """A project at home, or in a tool's own folder there, would edit user-level configuration."""
    home = os.path.realpath(os.path.expanduser("~"))
    names = (".config", ".opencode", ".claude", ".codex", ".gemini", ".copilot", ".cursor")
    folders = [os.environ.get("XDG_CONFIG_HOME", ""), *(f"{home}/{name}" for name in names)]
    inside = [folder for folder in folders if folder and _inside(root, os.path.realpath(folder))]
    if root == home or any("worktrees" not in root[len(f) :].split("/") for f in inside):
        raise Outside(
            "user-level",
            f"{root} is your home folder or holds user-level configuration.",
            hint="Run this in a project's own folder.",
        )


def undo_sets(repo: Repo) -> list[str]:
    """The stored sets that have not been undone, oldest first."""
    folder = repo.worktree_state("undo")
    return [os.path.join(folder, name) for name in files.names_in(folder) if _SET.fullmatch(name)]


def interrupted(repo: Repo) -> str | None:
    """The command whose changes were begun and never finished, if none has been made since."""
    path = repo.worktree_state(_UNDER_WAY)
    if not os.path.exists(path):
        return None
    with files.Lock(repo.worktree_state("undo.lock")):  # one that is still running holds this
        return state.load_cache(path, command=str).get("command")


@dataclass(frozen=True)
class Written:
    """One file of a stored set: what it was, and the digest of what it became."""

    target: str
    before: bytes | None
    mode_before: int | None
    after_digest: str | None


def read_undo_set(repo: Repo, path: str) -> tuple[str, list[Written]]:
    """The command that made a set, and its files."""
    stored = state.load(path) or {}
    try:
        return stored["command"], [
            Written(
                repo.path(entry["path"]),
                base64.b64decode(entry["beforeBytes"]) if entry["beforeDigest"] else None,
                entry["beforeMode"],
                entry["afterDigest"],
            )
            for entry in stored["entries"]
        ]
    except (KeyError, TypeError, ValueError):
        raise state.Damaged(path, "its entries cannot be read") from None


class Undo(Plan):
    """The plan that takes back the last applied one, if its files are untouched since."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo, "undo")
        if not (sets := undo_sets(repo)):
            raise HandrailError(
                "nothing-to-undo",
                "There is nothing to undo in this worktree.",
                hint="Only commands that were run with --yes can be undone.",
            )
        self._set = sets[-1]
        self.undoes, entries = read_undo_set(repo, self._set)
        touched = []
        for entry in reversed(entries):
            now = _untouched(entry.target)
            # A file still as it was before belongs to a run that was killed half-way.
            if digest(now.before) != entry.after_digest and now.before != entry.before:
                touched.append(self.name(now))
            self._changes[now.target] = replace(
                now, after=entry.before, mode=entry.mode_before or now.mode
            )
        if touched:
            raise HandrailError(
                "changed-since",
                f"{', '.join(touched)} changed after `{self.undoes}`, so nothing was undone.",
                hint="Take back your own edits first, or change the files by hand.",
            )

    def apply(self) -> None:
        with files.Lock(self.repo.worktree_state("undo.lock")):
            _require_unchanged(self, self.changes)
            state.save_cache(self.repo.worktree_state(_UNDER_WAY), {"command": self.command})
            _drop_staged(self.repo, self._changes)
            try:
                _carry_out(self.repo, self.changes)
            except BaseException:
                if not any(map(_is_applied, self.changes)):
                    _finish(self.repo)
                raise
            _finish(self.repo)
            files.remove(self._set)


def _finish(repo: Repo) -> None:
    files.remove(repo.worktree_state(_UNDER_WAY))


def digest(data: bytes | None) -> str | None:
    return None if data is None else f"sha256-{hashlib.sha256(data).hexdigest()}"


def _inside(path: str, folder: str) -> bool:
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def _name(repo: Repo, target: str) -> str:
    return target.removeprefix(repo.root.rstrip("/") + "/")


def _content(target: str) -> bytes | None:
    if os.path.islink(target):
        return os.readlink(os.fsencode(target))
    try:
        return files.read_within(target, FILE_LIMIT)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _untouched(target: str) -> Change:
    data = _content(target)
    if data is None:
        mask = os.umask(0o077)
        os.umask(mask)
        return Change(target, None, None, None, 0o666 & ~mask)
    mode = LINK if os.path.islink(target) else stat.S_IMODE(os.stat(target).st_mode)
    return Change(target, data, data, mode, mode)


def _reversed(change: Change) -> Change:
    mode = change.mode_before or change.mode
    return Change(change.target, change.after, change.before, change.mode, mode)


def _is_applied(change: Change) -> bool:
    return _content(change.target) == change.after


def _require_unchanged(plan: Plan, changes: list[Change]) -> None:
    if moved := [plan.name(c) for c in changes if _content(c.target) != c.before]:
        raise HandrailError(
            "changed-since",
            f"{', '.join(moved)} changed while this command ran, so nothing was written.",
            hint="Run it again.",
        )


def _staging_places(repo: Repo, target: str) -> list[str]:
    """Where new content may wait, nearest first. The name is fixed, so a later run finds it."""
    key = hashlib.sha256(os.fsencode(f"{repo.root}\0{target}")).hexdigest()[:12]
    folders = filter(os.path.isdir, PurePath(target).parents)
    return [os.path.join(folder, files.TEMPORARY.format(key)) for folder in folders]


def _drop_staged(repo: Repo, targets: Iterable[str]) -> None:
    for target in targets:
        for path in filter(os.path.lexists, _staging_places(repo, target)):
            files.remove(path)


def _stage(repo: Repo, target: str, content: bytes, mode: int) -> str:
    path = _staging_places(repo, target)[0]
    try:
        if mode == LINK:
            os.symlink(content, path)
        else:
            files.write_new(path, content, mode=mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, target) from None
    return path


def _carry_out(repo: Repo, changes: list[Change]) -> None:
    """All is written before anything is replaced, since a full disk has no room to go back."""
    targets = [change.target for change in changes]
    _drop_staged(repo, targets)
    try:
        written = [(c.target, c.after, c.mode) for c in changes if c.after is not None]
        _swap_in(repo, changes, {file[0]: _stage(repo, *file) for file in written})
    except BaseException:
        _drop_staged(repo, targets)
        raise


def _swap_in(repo: Repo, changes: list[Change], staged: dict[str, str]) -> None:
    for change in changes:
        folder = os.path.dirname(change.target)
        if change.after is not None:
            os.makedirs(folder, exist_ok=True)
            os.replace(staged[change.target], change.target)
            continue
        files.remove(change.target)
        while _inside(os.path.dirname(folder), repo.root) and not _inside(folder, repo.git_dir):
            try:
                os.rmdir(folder)
            except OSError:
                break
            folder = os.path.dirname(folder)


def _store_undo_set(repo: Repo, command: str, changes: list[Change]) -> str:
    entries = [
        {
            "path": _name(repo, change.target),
            "beforeDigest": digest(change.before),
            "afterDigest": digest(change.after),
            "beforeBytes": base64.b64encode(change.before or b"").decode(),
            "beforeMode": change.mode_before,
        }
        for change in changes
    ]
    earlier = undo_sets(repo)
    number = int(os.path.basename(earlier[-1]).partition(".")[0]) + 1 if earlier else 1
    path = repo.worktree_state("undo", f"{number:08d}.set.json")
    state.save(path, {"command": command, "at": clock.iso(), "entries": entries})
    for old in earlier[: 1 - UNDO_SETS_KEPT]:
        files.remove(old)
    return path


def _diff(name: str, change: Change) -> str:
    def lines(data: bytes | None) -> list[str]:
        return [line.decode(errors="replace") for line in (data or b"").splitlines(keepends=True)]

    old = "/dev/null" if change.before is None else f"a/{name}"
    new = "/dev/null" if change.after is None else f"b/{name}"
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(lines(change.before), lines(change.after), old, new)
    )
