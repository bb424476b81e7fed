"""Whether Handrail's hooks will fire in an unattended run, which grants its own trust."""

from __future__ import annotations

from collections.abc import Sequence

from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.setup.parts import agent_hooks


def problems(repo: Repo, harnesses: Sequence[str]) -> list[str]:
    found = [agent_hooks.status_of(repo, harness) for harness in dict.fromkeys(harnesses)]
    lines = [
        f"The guards will not run in {s.harness}: {s.problem}. {s.remedy}"
        for s in found
        if s.problem and not (s.code == "hooks-untrusted" and s.trust.lacks_consent)
    ]
    failures = () if lines else agent_hooks.trial_failures(repo, found).values()
    return lines + [f"The guards will not run: {why}." for why in dict.fromkeys(failures)]


def require(made: Repo, harnesses: Sequence[str]) -> None:
    """Refuse a new worktree in which they will not."""
    if found := problems(made, harnesses):
        hint = "Mend that in this checkout and try again. No worktree was made."
        raise Refused("worktree-without-hooks", " ".join(found), hint=hint)
