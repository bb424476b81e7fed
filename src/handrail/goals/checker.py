"""What a host check is run with, and how a command check runs."""

import re
from collections.abc import Callable
from typing import NamedTuple

from handrail.core import patterns, tree
from handrail.core.repo import Repo
from handrail.goals import environment
from handrail.goals.model import CommandCheck
from handrail.secrets.redaction import redact
from handrail.testing import checks, failures, report
from handrail.testing.report import TestReport

_CANNOT_RUN = re.compile(r"(?m)^\S*sh: .*[Ss]yntax error|^\S*python[\d.]*: No module named ")


class CheckResult(NamedTuple):
    passed: bool
    detail: str
    tree: str
    output: str = ""
    unrunnable: bool = False
    unstable: bool = False


class Checker:
    def __init__(
        self,
        repo: Repo,
        present: str,
        changed: Callable[[], list[str]],
        on_run: Callable[[str, checks.Result, bool], object] = lambda *_: None,
    ) -> None:
        self.repo = repo
        self.tree = present
        """Kept up to date as commands change it."""
        self.tree_now: Callable[[], str] = lambda: tree.current(repo)
        self.changed = changed
        """The watched paths that differ from the start."""
        self.on_run = on_run
        """Given the criterion's id, each run of its command, and whether that was as expected."""
        self.reports: dict[str, TestReport | None] = {}
        """By criterion, what its command's runners last reported."""

    def run_command(self, id: str, check: CommandCheck) -> CheckResult:
        env = environment.for_checks(self.repo)
        first, detail = None, ""
        for number in range(1, check["runs"] + 1):
            result = checks.run_on_tree(
                self.repo,
                check["run"],
                timeout=check["timeout"],
                env=env,
                login=True,
                before=self.tree,
                tree_now=self.tree_now,
                tests=True,
            )
            self.reports[id] = result.tests
            self.tree = result.tree or self.tree
            first = first or self.tree
            fault = unmet(check, result)
            self.on_run(id, result, not fault)
            which = f"run {number}/{check['runs']}: " if check["runs"] > 1 else ""
            detail = which + (redact(fault, secrets_only=True) or f"exit {result.exit}")
            if fault:
                unrunnable = result.unrunnable or bool(_CANNOT_RUN.search(result.output))
                output = redact(failures.tail(result.output), secrets_only=True)
                return CheckResult(False, detail, self.tree, output, unrunnable, result.unstable)
        return CheckResult(True, detail, first or self.tree)


def unmet(check: CommandCheck, result: checks.Result) -> str:
    """Why this run does not meet the check; empty when it does."""
    if result.timed_out:
        return f"timed out after {check['timeout']:g} s"
    if result.exit != check["exit"]:
        return f"exit {result.exit}, expected {check['exit']}"
    if not check["exit"] and (objection := report.fault(result.tests)):
        return objection
    if result.unstable:
        return "it changes the files each time it runs; have git ignore what it writes"
    if check["stdout_contains"] not in result.stdout:
        return f"stdout does not contain `{check['stdout_contains']}`"
    regex = check["stdout_regex"]
    if regex and not patterns.compile_user(regex).search(result.stdout):
        return f"stdout does not match `{regex}`"
    return ""
