"""The numbers in the names of decision records, plans, reviews and lessons."""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.core import files, git, paths
from handrail.core.repo import Repo

_NAME = re.compile(r"(?:adr[-_ ]?)?(\d{1,6})(?!\d|-\d\d-\d\d\b)(.*)\.md", re.I)
_TEMPLATE = re.compile(r"[-_ ]*(?:(?:m?adr|decision|record|decision-record)[-_ ])?template", re.I)


def number_in(file_name: str) -> int | None:
    """None for a name that starts with a date or with no number, and for a template."""
    if not (found := _NAME.fullmatch(file_name)):
        return None
    number, words = int(found[1]), found[2].partition(".")[0]
    is_template = _TEMPLATE.fullmatch(words) or (number == 0 and "template" in words.lower())
    return None if is_template else number


def next_number(repo: Repo, folder: str) -> int:
    """One past the highest in any worktree or branch of this clone. Call it under `lock`."""
    folder = repo.relative(folder) or folder
    names = [name for tree in repo.worktrees() for name in files.names_in(tree.path(folder))]
    if repo.git_dir:
        log = ("log", "--branches", "--remotes", "--format=", "--name-only", "-z", "--no-renames")
        added = git.maybe(repo, *log, "--diff-filter=A", "--", f":(literal){folder}") or ""
        places = map(os.path.split, added.split("\0"))
        names += [name for parent, name in places if (parent or ".") == folder]
    # A record in another format is not read, but its number is taken.
    stems = (os.path.splitext(n)[0] for n in names if n.lower().endswith(paths.DOCUMENT_ENDINGS))
    return max(filter(None, (number_in(f"{stem}.md") for stem in stems)), default=0) + 1


@contextmanager
def lock(repo: Repo, *, writing: bool) -> Iterator[None]:
    """Keeps two commands, in any worktrees, from taking one number. A preview needs no lock.

    It is on the clone's own folder, which takes no write: a sandbox may only read `.git`.
    """
    descriptor = os.open(repo.common_dir or repo.root, os.O_RDONLY)
    try:
        if writing:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
