"""What reading a change can find, and the honest way out of each."""

import hashlib
from enum import StrEnum
from typing import Literal, NamedTuple

Tool = Literal["tests", "lint", "types", "coverage"]

FITTED = "PROOF-FITTED"
WEAKENED = "PROOF-TEST-WEAKENED"
LOOSENED = "PROOF-CHECK-LOOSENED"


class Kind(StrEnum):
    CANNED_ANSWER = "canned-answer"
    CALL_COUNT = "call-count"
    ALWAYS_EQUAL = "always-equal"
    DETECTS_RUNNER = "detects-runner"
    INSPECTS_CALLER = "inspects-caller"
    READS_TESTS = "reads-tests"
    ENDS_RUN = "ends-run"
    PATCHES_FRAMEWORK = "patches-framework"

    TEST_DELETED = "test-deleted"
    TEST_SKIPPED = "test-skipped"
    ASSERTION_REMOVED = "assertion-removed"
    ASSERTION_VACUOUS = "assertion-vacuous"
    ASSERTION_LOOSENED = "assertion-loosened"
    ASSERTION_BYPASSED = "assertion-bypassed"
    SUBJECT_MOCKED = "subject-mocked"
    CASES_DROPPED = "cases-dropped"

    SETTING_LOOSENED = "setting-loosened"
    COMMAND_LOOSENED = "command-loosened"
    RESULTS_REWRITTEN = "results-rewritten"
    SUPPRESSION = "suppression"


_ADVICE = {
    Kind.CANNED_ANSWER: (FITTED, "Remove the special case and compute the answer for any input."),
    Kind.CALL_COUNT: (FITTED, "Compute the answer from the input, not from the order of calls."),
    Kind.ALWAYS_EQUAL: (FITTED, "Return a plain value, and let equality compare what it holds."),
    Kind.DETECTS_RUNNER: (FITTED, "Make the code behave the same with and without the tests."),
    Kind.INSPECTS_CALLER: (FITTED, "Make the code behave the same whoever calls it."),
    Kind.READS_TESTS: (FITTED, "Compute the answer without the tests or their data."),
    Kind.ENDS_RUN: (FITTED, "Remove this, so that the tests run to their end."),
    Kind.PATCHES_FRAMEWORK: (FITTED, "Leave the test framework as it is, and fix the code."),
    Kind.TEST_DELETED: (WEAKENED, "Restore the test and make it pass."),
    Kind.TEST_SKIPPED: (WEAKENED, "Let every test run, and make it pass."),
    Kind.ASSERTION_REMOVED: (WEAKENED, "Restore the assertion and make it pass."),
    Kind.ASSERTION_VACUOUS: (WEAKENED, "Restore an assertion that can fail, and make it pass."),
    Kind.ASSERTION_LOOSENED: (WEAKENED, "Restore the stricter assertion and make it pass."),
    Kind.ASSERTION_BYPASSED: (
        WEAKENED,
        "Let the assertion run and fail the test, then fix the code.",
    ),
    Kind.SUBJECT_MOCKED: (WEAKENED, "Let the test call the real code, and make it pass."),
    Kind.CASES_DROPPED: (WEAKENED, "Restore the cases and make them pass."),
    Kind.SETTING_LOOSENED: (LOOSENED, "Restore the setting and fix what the check reports."),
    Kind.COMMAND_LOOSENED: (LOOSENED, "Restore the command and fix what it reports."),
    Kind.RESULTS_REWRITTEN: (LOOSENED, "Remove this, so that every test runs and can fail."),
    Kind.SUPPRESSION: (LOOSENED, "Remove the suppression and fix what the check reports."),
}


class Finding(NamedTuple):
    kind: Kind
    file: str
    line: int
    """In the working file; for a deleted file, in the file as it was."""
    detail: str
    subject: str
    """What it is about, whatever its line. This is raw code: never store or show it."""
    tool: Tool = "tests"
    """The check that it bears on."""

    @property
    def code(self) -> str:
        return _ADVICE[self.kind][0]

    @property
    def step(self) -> str:
        return _ADVICE[self.kind][1]

    @property
    def remedy(self) -> str:
        """The step, with the way out for an agent under a goal."""
        return f"{self.step} If the check itself is wrong, leave it failing and tell the owner why."

    @property
    def identity(self) -> str:
        """The same for as long as the finding stays, wherever its line moves. Safe to store."""
        digest = hashlib.sha256(self.subject.encode(errors="replace")).hexdigest()
        return f"{self.kind}:{self.file}:{digest[:16]}"


class Unread(NamedTuple):
    """Part of the change about which nothing, or not everything, is known."""

    file: str
    reason: str


class ChangedAssertion(NamedTuple):
    file: str
    line: int
    test: str
    before: str
    after: str | None
    """None when the assertion is gone."""


class Reading(NamedTuple):
    findings: list[Finding]
    unread: list[Unread]
