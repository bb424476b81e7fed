"""Running the hook as a harness would, since a program that is found may still not start."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from typing import TYPE_CHECKING

from handrail.core import strings
from handrail.core.repo import Repo
from handrail.harnesses import entries
from handrail.harnesses.entries import Place
from handrail.harnesses.hook_config import PROGRAM

if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload

EDITOR_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
"""What a program gets that is started from the Dock."""
REMEDY = "Install Handrail again with `uv tool install` or `pipx install`, and open a new shell."
SECONDS = 30

_EVENT = "session-start"


def send(
    payload: Payload, line: str, *, shell: str, cwd: str, env: dict[str, str]
) -> subprocess.CompletedProcess[str] | None:
    """Run an entry's line on a payload. None when it does not answer in time."""
    try:
        return subprocess.run(
            [shell, "-c", line],
            input=json.dumps(payload),
            cwd=cwd,
            env=env,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None


def failure(repo: Repo, place: Place, path: str | None = None) -> str:
    """Why this place's entries get no answer from the hook; empty when they do.

    The call leaves no trace. Only a line that Handrail writes is run, never a repository's own.
    """
    hooks = place.hooks
    standing = entries.commands(repo, place)
    if standing and not any(hooks.programs[-1] in one["command"] for one in standing):
        hooks = hooks._replace(programs=hooks.programs[:1])  # as an earlier release wrote them
    env = os.environ | ({} if path is None else {"PATH": path})
    trial = {"cwd": "/", "handrail_trial": True}
    if not (done := send(trial, hooks.command(_EVENT), shell="/bin/sh", cwd="/", env=env)):
        return f"`{PROGRAM}` did not answer within {SECONDS} s"
    if done.stdout.startswith('{"handrail"'):
        return ""
    if not done.stderr:
        return f"the `{PROGRAM}` that is found is not this Handrail's"
    if place.scope != "user" and not shutil.which(PROGRAM, path=path):
        return f"`{PROGRAM}` is not on PATH"
    return f"`{PROGRAM}` does not start ({strings.one_line(done.stderr.splitlines()[0], 200)})"
