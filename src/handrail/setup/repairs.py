"""The repair that suits most damaged state files."""

from __future__ import annotations

from handrail.core import state
from handrail.setup.options import Finding


def damaged(error: state.Damaged, consequence: str) -> Finding:
    """A finding whose fix renames the file, so that none of its bytes are lost."""
    return Finding(
        "error",
        error.code,
        f"{error.message} {consequence}",
        "Run `handrail doctor --fix` to set the file aside.",
        error.path,
        lambda plan: plan.then(error.set_aside),
    )
