"""The project's own commands: its setup, its gates and its tests, as the base declares them."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from contextlib import suppress

from handrail.core import file_kinds, settings, strings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONFIG
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo
from handrail.gates import declared, run, stages
from handrail.ledger.writer import Ledger
from handrail.review.ci.findings import Code, Results, Status, Step
from handrail.review.ci.proposal import Proposal
from handrail.testing import checks, detection, failures, preparation, reach, report, tool_path

Say = Callable[[str], None]

_TEST_SECONDS = 1800
_CHANGE_FIRST = "If the command itself must change, do that in a change of its own first."


def declared_lines(repo: Repo) -> list[str]:
    """The shell lines of the gates, as run from the root, and the test command."""
    lines = [_from_the_root(gate) for gate in _shell_gates(repo) if gate.command]
    return list(dict.fromkeys(filter(None, [*lines, settings.current(repo).test])))


def _from_the_root(gate: declared.Gate) -> str:
    return f"cd {shlex.quote(gate.cwd)} && {gate.command}" if gate.cwd else gate.command


def are_declared(repo: Repo) -> bool:
    """A gate such as `format` has no command until its tool is installed."""
    return bool(_shell_gates(repo) or settings.current(repo).test)


def _shell_gates(repo: Repo) -> list[declared.Gate]:
    gates = (gate for stage in stages.STAGES for gate in declared.of_stage(repo, stage))
    return [gate for gate in gates if gate.kind != "builtin"]


def set_up(repo: Repo, instead: str, results: Results, say: Say) -> bool:
    """Install what the checks need, and leave it active. False if that failed."""
    setup = preparation.current(repo)
    command = instead or setup.command
    for doubt in () if instead else setup.doubts:
        results.add(Code.SETUP_FAILED.at("warning", "", doubt, ""))
    try:
        if setup.submodules:
            preparation.fetch_submodules(repo.root)
        preparation.run(command, repo.root, say)
    except HandrailError as error:
        said, _, output = error.message.partition("\n")
        results.ran(Step("setup", command, "failed", output))
        results.add(Code.SETUP_FAILED.at("error", "", f"{said} So no check ran.", error.hint))
        return False
    if command:
        results.ran(Step("setup", command, "passed"))
    os.environ.update(preparation.activation(repo.root))
    return True


def run_gates(repo: Repo, fork: str, ledger: Ledger, results: Results, say: Say) -> None:
    lines: dict[str, str] = {}

    def starting(gate: declared.Gate) -> None:
        lines[gate.name] = _from_the_root(gate) + " FILE..." * (gate.kind == "staged")
        say(f"gate {gate.name}: {lines[gate.name]}")

    for outcome in run.over_range(repo, ledger, fork, starting):
        status: Status = "skipped" if outcome.status == "skipped" else "passed"
        status = "failed" if outcome.blocks else status
        detail = outcome.detail.removeprefix(f"$ {outcome.command}\n")
        command = lines.get(outcome.name, outcome.command)
        results.ran(Step(f"gate {outcome.name}", command, status, detail, outcome.tests))
        if outcome.blocks:
            how = {"timeout": "ran out of time", "unrunnable": "cannot run"}.get(
                outcome.status, "fails"
            )
            said = f"The gate {strings.code(outcome.name)} {how}"
            said += f": {strings.code(command)}." if command else "."
            results.add(Code.GATE_FAILED.at("error", "", said, f"{outcome.remedy} {_CHANGE_FIRST}"))


def needs_tests(proposal: Proposal) -> bool:
    """Whether the change holds more than prose and records."""
    left_out = LeftOut(proposal.judge)
    paths = (path for path in proposal.touched if path not in left_out)
    return any(file_kinds.is_code(path) or file_kinds.role(path) != "doc" for path in paths)


def may_run_tests(command: str, folder: str) -> bool:
    """It starts a test runner, or a script of the project's that starts no tool which we know."""
    found = reach.follow(command, folder)
    return bool(found.test_runs or (found.config and not found.invocations))


def runs_a_part(command: str, folder: str) -> bool:
    """Each test runner that it starts is given only some of the tests."""
    runs = reach.follow(command, folder).test_runs
    return bool(runs) and all(run.partial for run in runs)


def run_tests(repo: Repo, ledger: Ledger, results: Results, say: Say) -> None:
    """Only a command that the settings name: a guessed one may need what no runner has."""
    ran = [step for step in results.steps if step.status != "skipped" and step.name != "setup"]
    if not (command := settings.current(repo).test):
        guess = detection.test_command(repo)
        lines = [
            step.command
            for step in ran
            if step.tests or step.command == guess or may_run_tests(step.command, repo.root)
        ]
        if guess and all(line != guess and runs_a_part(line, repo.root) for line in lines):
            detail = "No gate and no goal ran the tests."
            detail = "The gates and goals ran only the tests that they name." if lines else detail
            remedy = f"To have them run, set `test` in {CONFIG}, say to {strings.code(guess)}."
            results.add(Code.UNTESTED.at("warning", "", detail, remedy))
        return
    # An optional criterion may fail and leave the change green.
    if any(s.command == command and (s.status == "passed" or not results.ok) for s in ran):
        return
    say(f"tests: {command}")
    env = tool_path.environment(repo) | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = checks.run_on_tree(repo, command, timeout=_TEST_SECONDS, env=env, tests=True)
    result = result._replace(tree=None, unstable=False) if result.unstable else result
    with suppress(OSError):
        checks.record(ledger, result, "manual")
    output = "" if result.passed else failures.tail(failures.plain(result.output), 4000)
    status: Status = "passed" if result.passed else "failed"
    results.ran(Step("tests", command, status, output, report.counts(result.tests)))
    if not result.passed:
        why = "it ran out of time" if result.timed_out else report.fault(result.tests)
        detail = f"{strings.code(command)} fails: {why or f'exit {result.exit}'}."
        results.add(Code.TESTS_FAILED.at("error", "", detail, f"Make it pass. {_CHANGE_FIRST}"))
