"""Calls that prompts and git hooks make often enough that loading click would show."""

from __future__ import annotations


def answer(arguments: list[str]) -> int | None:
    """The exit status, or None when the full command line must handle the call."""
    if arguments == ["status", "--line"]:
        from handrail.cli import status_line

        return status_line.answer()
    if arguments[:1] == ["git-hook"]:
        from handrail.cli import git_hook

        return git_hook.answer(arguments[1:])
    return None
