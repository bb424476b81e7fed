"""Which version a repository was set up with."""

from __future__ import annotations

import json
import re

from handrail.core import files
from handrail.core.repo import Repo
from handrail.workspace.members import SIMT_MANIFESTS


def order(version: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", version)), 0, 0, 0][:3]


def of_simt(repo: Repo) -> str | None:
    manifest = next(filter(None, (files.read_bytes(repo.path(n)) for n in SIMT_MANIFESTS)), b"")
    try:
        return str(json.loads(manifest)["projection"]["version"])
    except (ValueError, KeyError, TypeError):
        return None
