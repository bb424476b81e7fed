"""What a work item's visibility means for git."""

from __future__ import annotations

from typing import Literal, NamedTuple

from handrail.core import files, git
from handrail.core.paths import WORK_FILE
from handrail.memory.journal.store import POINTER, Store, logical

GitState = Literal["tracked", "ignored", "untracked", "outside"]
"""How git treats a work item. It has no say over one that is `outside`."""

SHARED = "team_shared"
_IGNORE = ".gitignore"
_MARK = b"# This work item is not shared. `handrail work visibility team_shared` shares it."


class Mismatch(NamedTuple):
    detail: str
    remedy: str


def tell_git(store: Store, slug: str, visibility: str) -> None:
    """An item that is not shared ignores itself, so that `git add -A` cannot publish it."""
    if store.is_external:
        return
    key = f"{slug}/{_IGNORE}"
    lines = (files.read_bytes(store.file(key)) or b"").splitlines(keepends=True)
    at = next((n for n, line in enumerate(lines) if line.strip() == _MARK), None)
    if visibility != SHARED and at is None:
        store.write(key, _MARK + b"\n*\n" + b"".join(lines))
    elif visibility == SHARED and at is not None:
        if theirs := b"".join(lines[:at] + lines[at + 2 :]):
            store.write(key, theirs)
        else:
            files.remove(store.file(key))


def in_git(store: Store, slug: str) -> GitState:
    if store.is_external or not store.repo.git_dir:
        return "outside"
    if git.tracked(store.repo, f":(literal){logical(slug)}"):
        return "tracked"
    ignored = git.maybe(store.repo, "check-ignore", "--", logical(f"{slug}/{WORK_FILE}"))
    return "ignored" if ignored else "untracked"


def mismatch(slug: str, visibility: str, state: GitState) -> Mismatch | None:
    """How git's treatment of an item differs from its visibility, if it does."""
    command = f"handrail work visibility --work {slug}"
    if visibility == SHARED and state == "ignored":
        return Mismatch(
            f"It is {SHARED}, but git ignores it.",
            f"The owner runs `{command} {SHARED}`, and removes any rule that ignores .journal/.",
        )
    if visibility != SHARED and state in ("tracked", "untracked"):
        remove = f" and `git rm -r --cached {logical(slug)}`" if state == "tracked" else ""
        return Mismatch(
            f"It is {visibility}, but git {'tracks' if remove else 'would commit'} it.",
            f"The owner runs `{command} {SHARED}` to share it, "
            f"or `{command} {visibility}`{remove} to keep it out.",
        )
    return None


def explain(store: Store, slug: str, visibility: str) -> str:
    state = in_git(store, slug)
    if problem := mismatch(slug, visibility, state):
        return " ".join(problem)
    if state == "outside":
        where = f"the store that {POINTER} names" if store.is_external else "a folder without git"
        return f"It is {visibility}, and kept in {where}."
    if visibility == SHARED:
        return (
            f"It is {SHARED}: commit it with your work, and all who can read the repository see it."
        )
    return (
        f"It is {visibility}: git ignores it, so it stays in this worktree.\n"
        f"To commit it, the owner runs `handrail work visibility {SHARED}`."
    )
