"""Running a goal's commands in a scratch copy, with one side of the change put back."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.core.snapshots import Overrides
from handrail.goals import checker, environment
from handrail.goals.model import CommandCheck
from handrail.testing import checks, failures, scratch
from handrail.testing.report import TestReport


@dataclass(frozen=True)
class Trial:
    fault: str
    """Why the check was not met; empty when it was."""
    tests: TestReport | None
    error: str
    """The line of its output that says most about a failure."""

    @property
    def failed(self) -> list[str]:
        cases = self.tests.cases if self.tests else {}
        return [name for name, outcome in cases.items() if outcome == "failed"]


class Trials(ExitStack):
    """One copy serves every trial, and is made only for the first."""

    def __init__(self, repo: Repo) -> None:
        super().__init__()
        self.repo = repo
        self._sound: set[str] = set()

    @cached_property
    def _copy(self) -> scratch.Copy:
        env = os.environ | environment.for_checks(self.repo)
        return self.enter_context(scratch.copy(self.repo, {}, env))

    def run(self, check: CommandCheck, overrides: Overrides) -> Trial:
        """Raises HandrailError where the result would say nothing about the work."""
        self._copy.apply(overrides)
        if leak := self._copy.leak():
            raise HandrailError("no-copy", leak, hint="")
        trial = self._run(check)
        if trial.fault and check["run"] not in self._sound:
            self._require_final_files_pass(check)
        return trial

    def _require_final_files_pass(self, check: CommandCheck) -> None:
        self._copy.apply({})
        if (control := self._run(check)).fault:
            message = f"Even the final files fail there: {control.error or control.fault}"
            lacks = f" (the copy lacks {self._copy.left_out[0]})" if self._copy.left_out else ""
            raise HandrailError("no-copy", f"{message}{lacks}.", hint="")
        self._sound.add(check["run"])

    def _run(self, check: CommandCheck) -> Trial:
        copy = self._copy
        result = checks.run(
            copy.translate(check["run"]),
            copy.root,
            timeout=check["timeout"],
            env=copy.env,
            login=True,
            tests=True,
        )
        result = result._replace(stdout=copy.restore_paths(result.stdout))
        error = failures.error_line(copy.restore_paths(result.output))
        return Trial(checker.unmet(check, result), result.tests, error)
