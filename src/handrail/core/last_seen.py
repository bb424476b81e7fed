"""The worktree's content as Handrail last saw it, so that a status line need not look. Hot path."""

from __future__ import annotations

from handrail.core import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.repo import Repo

EDITED = "edited"
"""In place of a tree's hash: content so new that nothing has run on it."""


def path(repo: Repo) -> str:
    """It is written anew whenever the content, or what is known of it, may have changed."""
    return repo.worktree_state("last-seen.json")


def note(repo: Repo, tree: str = "") -> None:
    """Without a tree, the next reader has to hash the content."""
    state.save_cache(path(repo), {"tree": tree})


def tree(repo: Repo) -> str:
    return state.load_cache(path(repo), tree=str).get("tree") or ""
