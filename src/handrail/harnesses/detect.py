"""Which harnesses a person uses in a repository."""

from __future__ import annotations

import os
import shutil

from handrail.core.repo import Repo
from handrail.harnesses.sites import SITES


def on_path(harness: str) -> bool:
    return any(shutil.which(program) for program in SITES[harness].programs)


def found(repo: Repo) -> list[str]:
    """Those with files in the repository, or with a program on PATH."""
    return [
        harness
        for harness, site in SITES.items()
        if any(os.path.lexists(repo.path(mark)) for mark in site.marks) or on_path(harness)
    ]
