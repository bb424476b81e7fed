"""The one way to change the user's files: plan, preview, apply atomically, undo."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypedDict

from handrail.core import files, state
from handrail.core.errors import HandrailError, Refused
from handrail.core.paths import is_within
from handrail.core.repo import Repo
from handrail.edits import staging, undo
from handrail.edits.staging import FileEdit
from handrail.harnesses import registry

_BOM = b"\xef\xbb\xbf"


class ListedFile(TypedDict):
    path: str
    action: staging.Action


class SkippedFile(TypedDict):
    path: str
    reason: str


class Outside(Refused):
    """A path leads out of the project, or into the user's own configuration."""


class Plan:
    """Changes that have not been made yet. Reads see earlier writes, so steps can build on them.

    Paths are absolute or relative to the repository's root. They must lead into the worktree, the
    git folder or one of `also`.
    """

    def __init__(self, repo: Repo, command: str, *, also: tuple[str, ...] = ()) -> None:
        self.repo = repo
        self.command = command
        self.not_written: list[SkippedFile] = []
        self.notes: list[str] = []
        self._also = [os.path.realpath(folder) for folder in also]
        self._changes: dict[str, FileEdit] = {}
        self._followups: list[Callable[[], object]] = []

    @property
    def changes(self) -> list[FileEdit]:
        return [
            change
            for change in self._changes.values()
            if change.before != change.after
            or (change.after is not None and change.mode != change.mode_before)
        ]

    def copy(self) -> Plan:
        """The same file changes, for trying a further step without keeping it."""
        trial = Plan(self.repo, self.command, also=tuple(self._also))
        trial._changes = dict(self._changes)
        return trial

    def name(self, change: FileEdit) -> str:
        return staging.name_of(self.repo, change.target)

    def listing(self) -> list[ListedFile]:
        return [{"path": self.name(change), "action": change.action} for change in self.changes]

    def read_bytes(self, path: str) -> bytes | None:
        target = self._follow(path)
        return (
            self._changes[target].after if target in self._changes else staging.content_of(target)
        )

    def read(self, path: str) -> str | None:
        """The text with its own line ends and without a byte-order mark; None if absent."""
        data = self.read_bytes(path)
        return None if data is None else files.decode(data, path)

    def write(self, path: str, content: str | bytes | None, *, mode: int | None = None) -> None:
        """Set a file's content; None deletes it. Its mode stays, and text keeps its mark."""
        change = self._changes.get(target := self.resolve(path)) or staging.untouched(target)
        if isinstance(content, str):
            content = (_BOM if (change.before or b"").startswith(_BOM) else b"") + content.encode()
        self._changes[target] = FileEdit(
            target, change.before, content, change.mode_before, mode or change.mode
        )

    def move(self, source: str, target: str) -> None:
        """Move a file, or a link itself, over whatever is at `target`."""
        moved, replaced = (staging.untouched(self._entry(path)) for path in (source, target))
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

    def withdraw(self, change: FileEdit, reason: str) -> None:
        del self._changes[change.target]
        self.skip(self.name(change), reason)

    def skip(self, path: str, reason: str) -> None:
        """Report a file that was deliberately left alone."""
        entry: SkippedFile = {"path": path, "reason": reason}
        if entry not in self.not_written:
            self.not_written.append(entry)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def then(self, step: Callable[[], object]) -> None:
        """Do something once the files are written. It is not previewed and not undone."""
        self._followups.append(step)

    def resolve(self, path: str) -> str:
        target = self._follow(path)
        if any(is_within(target, folder) for folder in self._also):
            return target
        refuse_user_level(self.repo.root)
        if not any(is_within(target, folder) for folder in (self.repo.root, self.repo.common_dir)):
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
            with undo.lock(self.repo):
                _require_unchanged(self, changes)
                record = undo.store(self.repo, self.command, changes)
                try:
                    state.save(undo.marker(self.repo), {"command": self.command})
                    staging.carry_out(self.repo, changes)
                except BaseException:
                    staging.take_back(self.repo, changes)
                    files.remove(record)
                    undo.finish(self.repo)
                    raise
                undo.finish(self.repo)
        elif undo.interrupted(self.repo) == self.command:
            undo.finish(self.repo)
        for step in self._followups:
            step()


def refuse_user_level(root: str) -> None:
    """A project at home, or in a tool's own folder there, would edit user-level configuration."""
    home = os.path.realpath(os.path.expanduser("~"))
    names = [".config"]
    for harness in registry.configs():
        names += [*harness.user_marks, *harness.other_user_folders]
    folders = [os.environ.get("XDG_CONFIG_HOME", ""), *(f"{home}/{name}" for name in names)]
    inside = [folder for folder in folders if folder and is_within(root, os.path.realpath(folder))]
    if root == home or any("worktrees" not in root[len(f) :].split("/") for f in inside):
        raise Outside(
            "user-level",
            f"{root} is your home folder or holds user-level configuration.",
            hint="Run this in a project's own folder.",
        )


class Undo(Plan):
    """The plan that takes back the last applied one, if its files are untouched since."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo, "undo")
        if not (sets := undo.sets(repo)):
            raise HandrailError(
                "nothing-to-undo",
                "There is nothing to undo in this worktree.",
                hint="Only commands that were run with --yes can be undone.",
            )
        self._set = sets[-1]
        self.undoes, entries = undo.read(repo, self._set)
        touched = []
        for entry in reversed(entries):
            now = staging.untouched(entry.target)
            # A file still as it was before belongs to a run that was killed half-way.
            if files.digest(now.before) != entry.after_digest and now.before != entry.before:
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
        with undo.lock(self.repo):
            _require_unchanged(self, self.changes)
            state.save_cache(undo.marker(self.repo), {"command": self.command})
            staging.drop_staged(self.repo, self._changes)
            try:
                staging.carry_out(self.repo, self.changes)
            except BaseException:
                if not any(map(staging.is_applied, self.changes)):
                    undo.finish(self.repo)
                raise
            undo.finish(self.repo)
            files.remove(self._set)


def _require_unchanged(plan: Plan, changes: list[FileEdit]) -> None:
    if moved := [plan.name(c) for c in changes if staging.content_of(c.target) != c.before]:
        raise HandrailError(
            "changed-since",
            f"{', '.join(moved)} changed while this command ran, so nothing was written.",
            hint="Run it again.",
        )


def _diff(name: str, change: FileEdit) -> str:
    def lines(data: bytes | None) -> list[str]:
        return [line.decode(errors="replace") for line in (data or b"").splitlines(keepends=True)]

    old = "/dev/null" if change.before is None else f"a/{name}"
    new = "/dev/null" if change.after is None else f"b/{name}"
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(lines(change.before), lines(change.after), old, new)
    )
