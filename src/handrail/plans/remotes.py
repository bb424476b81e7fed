"""What the last fetch shows of other clones' work on a plan. Nothing here uses the network."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from typing import TypedDict

from handrail.core import clock, git, strings
from handrail.core.repo import Repo
from handrail.plans import slice_commits, tracker
from handrail.plans.tracker import Slice

_FRESH_SECONDS = 3600


class Taker(TypedDict):
    branch: str
    """Such as `origin/slice/S1`."""
    author: str | None
    """None while the branch has no commit of its own."""


def branch_names(row: Slice) -> tuple[str, str]:
    """A slice's usual name, and the one with its plan's number for when that is in use."""
    name = row.id.replace(" ", "-")
    return name, f"{strings.slug(os.path.basename(row.path)).partition('-')[0]}-{name}"


def slice_branches(repo: Repo) -> list[str]:
    """Each pushed slice, as `REMOTE/slice/NAME`."""
    pattern = "refs/remotes/*/slice/*"
    return git.text(repo, "for-each-ref", "--format=%(refname:lstrip=2)", pattern).split()


def takers(repo: Repo, rows: Sequence[Slice]) -> dict[tuple[str, str], Taker]:
    """Who has pushed a branch for each open slice, by the slice's plan and id."""
    found: dict[tuple[str, str], Taker] = {}
    for branch in slice_branches(repo) if repo.git_dir and rows else ():
        name = branch.rpartition("/")[2]
        named = [row for row in rows if name in branch_names(row)]
        if not any(row.state in tracker.OPEN for row in named):
            continue
        ref = f"refs/remotes/{branch}"
        others = ("--not", "--exclude=*/slice/*", "--remotes", "--")
        own = git.text(repo, "log", "--no-show-signature", "-1", "--format=%aN%n%b", ref, *others)
        author, _, body = own.partition("\n")
        if (row := _meant(repo, ref, named, body, is_merged=not own)) and row.state in tracker.OPEN:
            found[row.path, row.id] = {"branch": branch, "author": strings.one_line(author) or None}
    return found


def _meant(repo: Repo, ref: str, named: list[Slice], body: str, *, is_merged: bool) -> Slice | None:
    """Plans share ids, and the branch of an earlier plan's slice is often left on the remote."""
    if said := slice_commits.named_in(body):
        return next((row for row in named if (row.path, row.id) in said), None)
    known = [row for row in named if git.maybe(repo, "rev-parse", "--verify", f"{ref}:{row.path}")]
    likely = known if known or is_merged else named
    return next((row for row in likely if row.state in tracker.OPEN), None)


def describe(taker: Taker) -> str:
    return f"taken by {taker['author'] or 'someone'} on {taker['branch']}"


def is_pushed(repo: Repo, path: str) -> bool:
    """Whether others can have the plan."""
    if not repo.git_dir:
        return False
    tips = git.text(repo, "for-each-ref", "--format=%(objectname)", "refs/remotes").split()
    asked = os.fsencode("".join(f"{tip}:{path}\n" for tip in set(tips)))
    kinds = git.text(repo, "cat-file", "--batch-check=%(objecttype)", stdin=asked)
    return "blob" in kinds.split("\n")


def staleness(repo: Repo, path: str) -> list[str]:
    """A reminder to fetch, where others have the plan and this clone has not looked for a while."""
    marks = [f"{tree.git_dir}/FETCH_HEAD" for tree in repo.worktrees()]
    fetched = max((os.path.getmtime(mark) for mark in marks if os.path.exists(mark)), default=0)
    if time.time() - fetched < _FRESH_SECONDS or not is_pushed(repo, path):
        return []
    when = f"your last fetch, {clock.span(time.time() - fetched)} ago" if fetched else "you cloned"
    return [f"A slice that someone has pushed since {when} shows as taken after `git fetch`."]
