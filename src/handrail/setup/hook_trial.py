"""Running the hook as a harness would, since a program that is found may still not start."""

from __future__ import annotations

import json
import os
import shutil
import subprocess

from handrail.core import strings
from handrail.core.repo import Repo
from handrail.harnesses import entries
from handrail.harnesses.entries import Place
from handrail.harnesses.hook_config import PROGRAM

EDITOR_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
"""What a program gets that is started from the Dock."""
REMEDY = "Install Handrail again with `uv tool install` or `pipx install`, and open a new shell."

_EVENT = "session-start"
_SECONDS = 30


def failure(repo: Repo, place: Place, path: str | None = None) -> str:
    """Why this place's entries get no answer from the hook; empty when they do.

    The call leaves no trace. Only a line that Handrail writes is run, never a repository's own.
    """
    hooks = place.hooks
    standing = entries.commands(repo, place)
    if standing and not any(hooks.programs[-1] in one["command"] for one in standing):
        hooks = hooks._replace(programs=hooks.programs[:1])  # as an earlier release wrote them
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", hooks.command(_EVENT)],
            input=json.dumps({"cwd": "/", "handrail_trial": True}),
            cwd="/",
            env=os.environ | ({} if path is None else {"PATH": path}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"`{PROGRAM}` did not answer within {_SECONDS} s"
    if done.stdout.startswith('{"handrail"'):
        return ""
    if not done.stderr:
        return f"the `{PROGRAM}` that is found is not this Handrail's"
    if place.scope != "user" and not shutil.which(PROGRAM, path=path):
        return f"`{PROGRAM}` is not on PATH"
    return f"`{PROGRAM}` does not start ({strings.one_line(done.stderr.splitlines()[0], 200)})"
