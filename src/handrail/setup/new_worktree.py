"""Making a new worktree ready for work, for a slice and for an unattended goal alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from handrail.core import consent, settings, strings, worktrees
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.secrets.redaction import redact
from handrail.setup.parts import agent_hooks
from handrail.testing import own_code, preparation


@dataclass(frozen=True)
class Owner:
    """The way to reach whoever asked for the worktree."""

    show: Callable[[str], None]
    agrees: Callable[[str], bool]
    """Puts a question to them. False where nobody is there to ask, or only an agent."""


def preview(origin: Repo) -> list[str]:
    setup = preparation.current(origin)
    if not setup.command:
        return [*setup.doubts]
    if consent.allows(origin, _for_consent(origin, setup.command)):
        return [f"It is set up with: {_shown(setup.command)}", *setup.doubts]
    return [_unaccepted(setup.command), *setup.doubts]


def make_ready(origin: Repo, made: Repo, owner: Owner, *, for_goal: bool) -> list[str]:
    """Returns what the owner should know. Only a goal cannot do without the setup's success."""
    notes = []
    if exposed := worktrees.copy_ignored_files(origin, made):
        notes.append(f"The worktree lacks {strings.some(exposed)}: no committed rule ignores it.")
    agent_hooks.prepare_worktree(origin, made)
    if missing := worktrees.clone_submodules(origin, made):
        notes.append(
            f"The worktree lacks the submodule {strings.some(missing)}, since this checkout does "
            "not have its commit. `git submodule update --init --recursive` there fetches it."
        )
    values = settings.current(origin)
    setup = preparation.find(made.root, values.setup, values.packages)
    notes += setup.doubts
    if not setup.command:
        return notes
    if not _is_accepted(origin, setup.command, owner):
        return [*notes, _unaccepted(setup.command)]
    try:
        preparation.run(setup.command, made.root, lambda line: owner.show(_shown(line)))
    except HandrailError as error:
        said = redact(error.message, secrets_only=True)
        if for_goal:
            raise HandrailError(error.code, said, hint=f"Nothing was made. {error.hint}") from None
        return [*notes, f"{said}\n{error.hint}"]
    if preparation.activation(made.root):
        own_code.prefer_own_venv(made)
        notes.append("Checks there use its own .venv. To work there, run `. .venv/bin/activate`.")
    return notes


def _is_accepted(origin: Repo, line: str, owner: Owner) -> bool:
    command = _for_consent(origin, line)
    if consent.allows(origin, command):
        return True
    if agreed := owner.agrees(f"Set up this and later worktrees with `{_shown(line)}`?"):
        consent.accept(origin, [command])
    return agreed


def _for_consent(origin: Repo, line: str) -> consent.Command:
    return consent.setup(line, detected=not settings.current(origin).setup)


def _unaccepted(line: str) -> str:
    return (
        f"The worktree gets no dependencies until the owner accepts `{_shown(line)}`. "
        f"{consent.NEXT_STEP}"
    )


def _shown(text: str) -> str:
    return strings.one_line(redact(text, secrets_only=True).replace("\n", "\\n"))
