"""Reading a test run that Handrail only watched, from its command, output and exit status.

The output may be coloured, cut or filtered, and may hold several runs. Nothing is run.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from handrail.core import patterns
from handrail.core.errors import HandrailError
from handrail.shell.options import Options
from handrail.testing import failures, report, steps
from handrail.testing.reach import Invocation, Reach, follow
from handrail.testing.report import TestReport
from handrail.testing.runners import table
from handrail.testing.runners.model import Tool

Outcome = Literal["passed", "failed", "nothing ran", "unknown"]
_CUT = "the output was cut or filtered, and what is left proves nothing"
_PRELUDES = {"cd", "export", "set", "sh"}  # `source` is read as `sh`
_TASK_FAILED = (
    r"(?m)^g?make(?:\[\d+\])?: \*\*\* |ERROR task failed$|^error: Recipe .{1,80} failed|ELIFECYCLE"
    r"|^npm (?:error|ERR!) |^error Command failed|evaluation failed :\("
)
_GREP_VALUED = "-e --regexp -A -B -C -m --max-count --after-context --before-context --context"


@dataclass(frozen=True)
class Reading:
    outcome: Outcome
    reason: str
    """Why it is no pass; empty for a pass."""
    whole: bool
    """The whole suite was asked for, and not a part of it."""
    tests: TestReport | None
    """None when only the exit status is known."""
    places: tuple[int, ...] = ()
    """Which of the line's steps run tests."""


def runs_tests(line: str, *, deciding: bool = False) -> bool:
    """No file is read, so a task counts by its name. `deciding` asks that the status is theirs."""
    found, parts = follow(line, os.devnull), steps.of(line)
    origins = {run.origin for run in found.test_runs if not run.tool.incidental}
    return any(
        step.starts(origin) and (not deciding or steps.decides(parts, at))
        for at, step in enumerate(parts)
        for origin in origins.union(found.test_tasks)
    )


def read(
    line: str, reach: Reach, output: str, status: int | None, *, root: str, configured: str = ""
) -> Reading | None:
    """None when the line is no test run.

    `reach` is what `reach.follow` found for the line, `root` is the project's folder, and
    `configured` is the project's own test command. `status` is None when it is not known.
    """
    parts, runs = steps.of(line), reach.test_runs
    own = [(*words,) for step in steps.of(configured)[-1:] for words in step.commands]
    origins = {run.origin for run in runs} | {*reach.test_tasks}
    configured_at = {at for at, step in enumerate(parts) if _extends(step, own)}
    places = sorted(
        configured_at | {at for at, s in enumerate(parts) if any(map(s.starts, origins))}
    )
    if not places:
        idle = any(one.tool.judges == "tests" for one in reach.invocations)
        return Reading("nothing ran", "no tests ran", False, None) if idle else None
    found = table.read_output(output, [run.tool for run in runs])
    if not found and (reach.unknown or not runs):
        found = table.read_output(output, table.RUNNERS)
    is_sure = any(run.certain and not run.tool.incidental for run in runs)
    if not (found or is_sure or configured_at or reach.test_tasks):
        return None
    tests = report.merge(found)
    outcome, reason = _judge(reach, parts, places, tests, output, status)
    is_piped = any(steps.filters(parts, at) for at in places)
    if tests and is_piped and any(table.named(one.runner).failure_line for one in found):
        tests = tests._replace(counted=False)  # some of its summaries may be gone
    whole = any(parts[at].starts(one) for at in places for one in own) or any(
        _is_whole(run, os.path.abspath(root)) for run in runs
    )
    return Reading(outcome, reason, whole, tests, (*places,))


def _is_whole(run: Invocation, root: str) -> bool:
    if run.asked_in == root:
        return not run.partial
    # npm and its like look upwards, so from `src/` they run the root's script.
    return run.folder == root and not run.tool.runs_a_part(run.arguments)


def _extends(step: steps.Step, commands: list[tuple[str, ...]]) -> bool:
    return any((*words[: len(one)],) == one for words in step.commands for one in commands)


def _judge(
    reach: Reach,
    parts: list[steps.Step],
    places: list[int],
    tests: TestReport | None,
    output: str,
    status: int | None,
) -> tuple[Outcome, str]:
    if tests and tests.failed:
        return "failed", report.fault(tests)
    decisive = all(steps.decides(parts, at) for at in places)
    piped = [step for at in places for step in steps.filters(parts, at)]
    if tests and tests.complete and not tests.passed and not piped:
        return "nothing ran", report.fault(tests)
    if status in (126, 127) and not tests:
        return "nothing ran", "the command could not be started"
    if status:
        # The status is the tests' own if they came last, and no step before them can have failed.
        before = {words[0] for step in parts[: places[0]] for words in step.commands}
        is_theirs = decisive and places[-1] == len(parts) - 1 and (tests or before <= _PRELUDES)
        return "failed" if is_theirs else "unknown", f"the command exited with {status}"
    if tests and report.fault(tests):
        return "unknown", _CUT if piped else report.fault(tests)
    if any(step.join != "&&" for step in parts[:-1]) and _has_failed_task(output):
        return "unknown", "a task failed"
    if decisive and status == 0:
        return "passed", ""
    if not tests:
        return "unknown", "the exit status is not that of the tests, and they printed no result"
    seen = [table.named(name) for name in tests.runner.split(", ")]
    if any(run.certain and run.tool.name not in tests.runner for run in reach.test_runs):
        return "unknown", "one of the runners printed no result"
    hidden = sum(not steps.decides(parts, at) for at in places)
    if hidden > 1 and _summaries(output, seen) < hidden:
        return "unknown", "one of the runs printed no result"
    length = len(output.splitlines())
    if all(_keeps_failures(step, seen, length, len(places)) for step in piped):
        return "passed", ""
    return "unknown", _CUT


def _summaries(output: str, tools: list[Tool]) -> int:
    """How many results the end of the output holds, each of at most three lines."""
    lines, found, start = output.splitlines()[-500:], 0, 0
    for end in range(1, len(lines) + 1):
        window = "\n".join(lines[max(start, end - 3) : end])
        if any(one.complete for one in table.read_output(window, tools)):
            found, start = found + 1, end
    return found


def _has_failed_task(output: str) -> bool:
    return re.search(_TASK_FAILED, failures.plain(output)) is not None


def _keeps_failures(step: steps.Step, tools: Iterable[Tool], length: int, runs: int) -> bool:
    """Whether a failure would have shown after this filter, given that a pass did."""
    if len(step.commands) != 1:
        return False
    program, *arguments = step.commands[0]
    signs = [tool.failure_line for tool in tools if tool.failure_line]
    if program in ("cat", "tee", "sort", "uniq"):
        return program in ("cat", "tee") or not signs
    if program in ("head", "tail"):
        sizes = re.findall(r"\d{1,9}", " ".join(arguments))
        size = int(sizes[0]) if sizes else 10
        if any(word.startswith(("-c", "--bytes")) for word in arguments):
            return False
        # Runners sum up last, and the first lines of a short output are all of it.
        return program == "tail" or length < size or (not signs and runs == 1)
    if program not in ("grep", "egrep", "rg"):
        return False
    options = Options(arguments, _GREP_VALUED)
    if options.has("-o -m -c -l --only-matching --max-count --count"):
        return False
    wanted = "|".join(options.values("-e --regexp") or options.operands[:1])
    if program == "grep" and not options.has("-E -P --extended-regexp"):
        # In a basic expression a backslash gives these characters their meaning.
        wanted = re.sub(r"\\?[|()+?]", lambda m: m[0][1:] or f"\\{m[0]}", wanted)
    try:
        pattern = patterns.compile_user(("(?i)" if options.has("-i") else "") + wanted)
    except HandrailError:
        return False
    if not signs and runs > 1:
        signs = ["1 failed", "FAILED"]
    return all(bool(pattern.search(sign)) != options.has("-v --invert-match") for sign in signs)
