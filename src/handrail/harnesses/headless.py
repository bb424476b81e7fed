"""Running a harness unattended."""

from __future__ import annotations

import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from handrail.core.errors import Refused
from handrail.harnesses import registry
from handrail.harnesses.agent import Agent, Outcome, Task
from handrail.harnesses.headless_run import HeadlessRun
from handrail.harnesses.model import Harness
from handrail.testing import failures

_METER_SECONDS = 20
_RATE_LIMIT = re.compile(
    r"\b(429|529)\b|rate.?limit|too many requests|usage limit|hit your .{0,20}limit|quota"
    r"|resource.exhausted|overloaded",
    re.IGNORECASE,
)
_OWN_VARIABLES = ("HANDRAIL_SENT_BACK", "HANDRAIL_SESSION")


def _capable() -> dict[str, Harness]:
    return {harness.id: harness for harness in registry.configs() if harness.headless}


def installed() -> list[str]:
    return [id for id, harness in _capable().items() if shutil.which(harness.programs[0])]


def agent(harness_id: str) -> Agent:
    capable = _capable()
    if harness_id not in capable:
        raise Refused(
            "no-headless-mode",
            f"Handrail cannot run {harness_id!r} unattended.",
            hint=f"Use one of {', '.join(capable)}.",
        )
    harness = capable[harness_id]
    program = harness.programs[0]
    if not shutil.which(program):
        others = f", or use {' or '.join(installed())}" if installed() else ""
        raise Refused(
            "harness-not-installed", f"`{program}` is not on PATH.", hint=f"Install it{others}."
        )
    return _HeadlessAgent(harness.id, program, harness.measures_cost != "never")


def any_agent(preferred: str) -> Agent:
    """A verifier: the named harness, or the first installed one if that has no read-only mode."""
    able = [id for id in _capable() if registry.headless_run(id).can_be_read_only]
    present = [id for id in installed() if id in able]
    if preferred in _capable() and preferred not in able and not present:
        raise _cannot_only_read(preferred, f"Install one of {', '.join(able)}.")
    return agent(preferred if preferred in able else next(iter(present or able)))


def _cannot_only_read(name: str, hint: str) -> Refused:
    return Refused("no-read-only-mode", f"Handrail cannot keep {name} from writing.", hint=hint)


@dataclass(frozen=True)
class _HeadlessAgent:
    name: str
    program: str
    measures_cost: bool

    def run(self, task: Task) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="handrail-agent-") as scratch:
            run = registry.headless_run(self.name)(task, scratch)
            if task.read_only and not run.can_be_read_only:
                raise _cannot_only_read(self.name, "Use another harness.")
            with _started([self.program, *run.arguments()], run) as process:
                finished = _follow(process, run)
            stderr = Path(scratch, "stderr").read_bytes()[-4000:].decode(errors="replace")
        error = run.error
        if not finished:
            how = f"did not finish in {task.timeout:g} s" if task.timeout else "was stopped"
            error = f"{self.name} {how}. {error}".strip()
        elif process.returncode and not error:
            said = failures.error_line(stderr)
            error = f"{self.name} exited with status {process.returncode}. {said}".strip()
        limited = bool(error and _RATE_LIMIT.search(run.error or stderr))
        return Outcome(
            run.session, run.reply, run.usage(), error[:600] or None, limited, not finished
        )


def _environment() -> dict[str, str]:
    """A run started from another agent's shell or hook must not pass for that agent's session."""
    dropped = {*_OWN_VARIABLES}
    for harness, signs in registry.HARNESSES.items():
        dropped |= {signs.shell, signs.session, *registry.config(harness).variables}
    return {name: value for name, value in os.environ.items() if name not in dropped}


@contextmanager
def _started(argv: list[str], run: HeadlessRun) -> Iterator[subprocess.Popen[bytes]]:
    task, scratch = run.task, Path(run.scratch)
    (scratch / "prompt").write_bytes(task.prompt.encode(errors="replace"))
    reaper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("process_reaper.py"))]
    watched, held = os.pipe()
    with (
        open(watched, "rb"),
        open(held, "wb") as lifeline,
        open(scratch / "prompt", "rb") as stdin,
        open(scratch / "stderr", "wb") as stderr,
        subprocess.Popen(
            [*reaper, str(watched), *argv],
            cwd=task.cwd,
            env=_environment() | {"PWD": task.cwd} | run.env | task.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=[watched],
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            lifeline.close()
            process.wait()


def _follow(process: subprocess.Popen[bytes], run: HeadlessRun) -> bool:
    """Read the stream to its end; False at the time-out, or when the caller wants it stopped."""
    assert process.stdout
    task, started, rest = run.task, time.monotonic(), b""
    named, metered = task.resume, started
    while task.timeout is None or time.monotonic() - started < task.timeout:
        if task.on_usage and time.monotonic() - metered > _METER_SECONDS:
            task.on_usage(run.usage())
            metered = time.monotonic()
        if task.should_stop and task.should_stop():
            break
        if not select.select([process.stdout], [], [], 0.2)[0]:
            if process.poll() is not None:
                return True
            continue
        chunk = os.read(process.stdout.fileno(), 1 << 20)
        *lines, rest = (rest + (chunk or b"\n")).split(b"\n")
        for line in lines:
            # A line of any other shape is not for us.
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                run.read(json.loads(line.decode(errors="replace")))
        if task.on_session and run.session and run.session != named:
            named = run.session
            task.on_session(named)
        if not chunk:
            return True
    return False
