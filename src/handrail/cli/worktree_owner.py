"""How a command that makes a worktree shows its progress and asks its one question."""

from __future__ import annotations

import sys
from functools import partial

import click

from handrail.core.repo import Repo
from handrail.harnesses.identity import Identity
from handrail.setup.new_worktree import Owner


def at_terminal(repo: Repo) -> Owner:
    def agrees(question: str) -> bool:
        # Some agents run their commands in a terminal too.
        is_agent = Identity.of_caller(repo).harness is not None
        return (
            sys.stdin.isatty()
            and sys.stderr.isatty()
            and not is_agent
            and click.confirm(question, err=True)
        )

    return Owner(partial(click.echo, err=True), agrees)
