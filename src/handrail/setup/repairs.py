"""The repair that suits most damaged state files."""

from __future__ import annotations

import os

from handrail.core import clock, state
from handrail.setup.options import Finding


def damaged(error: state.Damaged, consequence: str) -> Finding:
    """A finding whose fix renames the file, so that none of its bytes are lost."""

    def set_aside() -> None:
        os.replace(error.path, f"{error.path}.damaged-{clock.now_ms()}")

    return Finding(
        "error",
        error.code,
        f"{error.message} {consequence}",
        "Run `handrail doctor --fix` to set the file aside.",
        error.path,
        lambda plan: plan.then(set_aside),
    )
