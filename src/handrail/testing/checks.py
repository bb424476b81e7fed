"""The one way to run a check: bounded in time and output, and tied to the tree it ran on."""

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, Unpack

from handrail.core import files, tree
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.writer import Ledger
from handrail.testing import failures, reformatted, report
from handrail.testing.report import TestReport

DEFAULT_TIMEOUT = 300.0
OUTPUT_LIMIT = 2 * 1024 * 1024
_POSIX_SHELLS = ("bash", "dash", "ksh", "sh", "zsh")
# One shell reads every check, so that a line means the same in a goal, a gate and CI.
SHELL = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
_REAPER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "harnesses", "process_reaper.py")


class Result(NamedTuple):
    cmd: str
    exit: int
    ms: int
    stdout: str
    output: str
    """Both streams, in the order in which they arrived."""
    timed_out: bool = False
    tree: str | None = None
    unstable: bool = False
    """The check changed the tree twice running, so it proves nothing about any one tree."""
    tests: TestReport | None = None
    """None when only the exit status is known, or when the tests were not asked about."""

    @property
    def passed(self) -> bool:
        is_sound = not (self.timed_out or self.unstable or report.fault(self.tests))
        return self.exit == 0 and is_sound

    @property
    def objection(self) -> str:
        """Why the tests make it no pass although it exited with 0; else empty."""
        return "" if self.exit else report.fault(self.tests)

    @property
    def unrunnable(self) -> bool:
        return self.exit in (126, 127)


class _Bounded:
    """Keeps the start and the end of a stream."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.dropped = 0

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        if (excess := len(self.data) - OUTPUT_LIMIT) > 0:
            del self.data[OUTPUT_LIMIT // 2 : OUTPUT_LIMIT // 2 + excess]
            self.dropped += excess

    def text(self) -> str:
        gap = f"\n[{self.dropped} bytes left out]\n".encode() if self.dropped else b""
        half = OUTPUT_LIMIT // 2
        return (self.data[:half] + gap + self.data[half:]).decode(errors="replace")


class _Shown(_Bounded):
    """Also hands on each line as it arrives."""

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self._show, self._unfinished = show, b""

    def add(self, chunk: bytes) -> None:
        super().add(chunk)
        *lines, rest = (self._unfinished + (chunk or b"\n")).replace(b"\r", b"\n").split(b"\n")
        self._unfinished = rest[-OUTPUT_LIMIT:]
        for line in filter(bytes.strip, lines):
            self._show(line.decode(errors="replace"))


def run(
    cmd: str,
    cwd: str,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    env: Mapping[str, str | None] | None = None,
    login: bool = False,
    stop: Callable[[], bool] = lambda: False,
    tests: bool = False,
    show: Callable[[str], None] | None = None,
) -> Result:
    """Run a shell line and leave none of its processes behind, even if this one is killed.

    `env` sets variables, or removes them with None; every `GIT_*` one is cleared. With `login` the
    user's login shell reads their profile first. When `stop` says so, it ends as at its time-out.
    With `tests`, the result holds what the test runners reported, and passes only if they did.
    `show` is given each line of output as it comes.
    """
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    environment = {k: v for k, v in {**inherited, **(env or {})}.items() if v is not None}
    if not tests:
        return _run(cmd, cwd, environment, login, timeout, stop, show)
    from handrail.testing import collector

    with collector.collecting(cmd, cwd, environment) as collecting:
        result = _run(collecting.line, cwd, environment, login, timeout, stop, show)
        return result._replace(cmd=cmd, tests=collecting.report(result.output, result.exit))


def _run(
    cmd: str,
    cwd: str,
    environment: dict[str, str],
    login: bool,
    timeout: float,
    stop: Callable[[], bool],
    show: Callable[[str], None] | None,
) -> Result:
    argv = [SHELL, "-c", cmd]
    shell = environment.get("SHELL", "")
    if login and os.path.basename(shell) in _POSIX_SHELLS and os.access(shell, os.X_OK):
        # A profile may reset PATH, which would drop an activated virtual environment.
        environment = environment | {"HANDRAIL_PATH": environment.get("PATH", os.defpath)}
        argv = [shell, "-lc", 'export PATH="$HANDRAIL_PATH:$PATH"; exec "$@"', shell, *argv]
    started = time.monotonic()
    stdout, output = _Bounded(), _Shown(show) if show else _Bounded()
    watched, held = os.pipe()
    with (
        open(watched, "rb"),
        open(held, "wb") as lifeline,
        subprocess.Popen(
            [sys.executable, "-I", "-S", _REAPER, str(watched), *argv],
            pass_fds=[watched],
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process,
    ):
        try:
            finished = _collect(process, started + timeout, stop, stdout, output)
        finally:
            lifeline.close()
            process.wait()
            kill_group(process.pid)
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    ms = round((time.monotonic() - started) * 1000)
    return Result(cmd, status if finished else 124, ms, stdout.text(), output.text(), not finished)


def kill_group(leader: int) -> None:
    try:
        os.killpg(leader, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass


def _collect(
    process: subprocess.Popen[bytes],
    deadline: float,
    stop: Callable[[], bool],
    stdout: _Bounded,
    output: _Bounded,
) -> bool:
    """Read until the shell exits; False at the deadline. A child may hold the pipes open."""
    assert process.stdout and process.stderr
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, (stdout, output))
        selector.register(process.stderr, selectors.EVENT_READ, (output,))
        while (left := deadline - time.monotonic()) > 0 and not stop():
            exited = process.poll() is not None
            if exited:
                kill_group(process.pid)
            ready = selector.select(
                0 if exited else min(left, 0.05 if selector.get_map() else 0.002)
            )
            if exited and not ready:
                return True
            for key, _ in ready:
                chunk = os.read(key.fd, 65536)
                if not chunk:
                    selector.unregister(key.fileobj)
                for sink in key.data:
                    sink.add(chunk)
    return process.poll() is not None


def run_on_tree(
    repo: Repo,
    cmd: str,
    *,
    cwd: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    env: Mapping[str, str | None] | None = None,
    login: bool = False,
    before: str | None = None,
    tree_now: Callable[[], str] | None = None,
    tests: bool = False,
) -> Result:
    """Run a check and name its tree. A check that changed the tree is run once more.

    `before` saves a hash when the caller already knows the present tree, and `tree_now` is its
    quicker way to `tree.current`.
    """
    before = before or tree.current(repo)
    for last_try in (False, True):
        result = run(cmd, cwd or repo.root, timeout=timeout, env=env, login=login, tests=tests)
        after = tree_now() if tree_now else tree.current(repo)
        if after == before or result.timed_out or last_try:
            break
        before = after
    return result._replace(tree=after, unstable=after != before and not result.timed_out)


def record(
    ledger: Ledger,
    result: Result,
    origin: check_runs.Origin,
    **details: Unpack[check_runs.RunDetails],
) -> None:
    """Add a `check_run` record."""
    data = as_data(result, origin)
    data["passed"] = result.passed and details.get("met", True) is not False
    add(ledger, {**data, **details})


def add(ledger: Ledger, data: check_runs.CheckRunData) -> None:
    is_telling = data["passed"] and data.get("gateKind") not in ("builtin", "staged")
    if is_telling and ledger.repo and (changed := reformatted.uncommitted(ledger.repo)):
        data["uncommitted"] = changed
    check_runs.add(ledger, data)


def as_data(result: Result, origin: check_runs.Origin) -> check_runs.CheckRunData:
    data: check_runs.CheckRunData = {
        "cmd": result.cmd,
        "exit": result.exit,
        "passed": result.passed,
        "tree": result.tree,
        "ms": result.ms,
        "origin": origin,
        "outputDigest": files.digest(result.output.encode(errors="replace")) or "",
        "summary": result.objection or failures.summary(result.output),
        "tests": report.counts(result.tests),
    }
    if not result.passed and (line := failures.error_line(result.output)):
        data["errorLine"], data["signature"] = line, failures.signature(line)
    return data
