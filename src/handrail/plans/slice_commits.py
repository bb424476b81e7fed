"""The line by which a commit says that it finishes a slice. Unlike a SHA, it outlives a rebase."""

from __future__ import annotations

import re

from handrail.core import git
from handrail.core.repo import Repo
from handrail.plans.tracker import Slice

_LINE = re.compile(r"(?m)^ *Slice (.+?) of (.+)\.$")  # a squashed merge indents it


def line(row: Slice) -> str:
    return f"Slice {row.id} of {row.path}."


def named_in(messages: str) -> list[tuple[str, str]]:
    """Each slice's plan and id."""
    return [(path, id) for id, path in _LINE.findall(messages)]


def finished(repo: Repo, revisions: str) -> list[tuple[str, str]]:
    """The plan and id of each slice that one of these commits finishes."""
    flags = ("--no-show-signature", "--format=%b", "--grep=Slice .* of ")
    return named_in(git.maybe(repo, "log", *flags, revisions, "--") or "")
