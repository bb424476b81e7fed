"""Once a goal's checks pass: looking at the work behind them, for what would void the proof."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from handrail.core import file_kinds, snapshots, strings
from handrail.core.repo import Repo
from handrail.core.snapshots import Overrides, Snapshot
from handrail.goals import findings, new_tests, proof, starting_point, starting_tests
from handrail.goals.model import (
    ChangedAssertion,
    Finding,
    Run,
    Scrutiny,
    essential_commands,
)
from handrail.goals.starting_tests import Passed
from handrail.goals.trials import Trials
from handrail.llm.privacy import Hidden
from handrail.proof import dependencies, reading, set_aside, sides
from handrail.proof.change import FileChange
from handrail.proof.findings import LOOSENED, WEAKENED, Unread
from handrail.proof.findings import ChangedAssertion as ChangedLine
from handrail.secrets.redaction import redact
from handrail.testing import config_files, reach
from handrail.testing.report import TestReport

_MOST_NOTES = 10
_MOST_ASSERTIONS = 30


def safe(text: str, limit: int = 500) -> str:
    """Code and test names are the agent's text, and end up in messages and the receipt."""
    return strings.one_line(redact(text, secrets_only=True), limit)


class Examination:
    def __init__(self, repo: Repo, run: Run, reports: dict[str, TestReport | None]) -> None:
        self._repo, self._run = repo, run
        self._point, self.start = starting_point.load(repo, run)
        self._commands = [
            Passed(
                id,
                check,
                reach.follow(check["run"], repo.root),
                self._point["tests"].get(check["run"]),
                reports.get(id),
            )
            for id, check in essential_commands(run["contract"]).items()
        ]
        self._notes = [self._point["gap"]] if self._point["gap"] else []
        for passed in self._commands:
            self._notes += (
                [f"{passed.id}: {gap}." for gap in passed.now.unseen] if passed.now else []
            )
        self._starting_tests: Overrides = {}
        self.new_tests: new_tests.Shown | None = None
        """Set by `carry_out`, for a goal that asks for new tests."""

    def carry_out(self, content: str) -> Scrutiny:
        found = list(self._compare(self.start)) if self.start else list(self._without_start())
        if proof.lacks_work(self._run, content) and not self.new_tests:
            found.append(self._unchanged(content))
        for finding in found:
            finding["id"], finding["detail"] = safe(finding["id"]), safe(finding["detail"])
        assertions = self._changed_assertions(self.start) if self.start and found else []
        notes = [safe(note) for note in dict.fromkeys(self._notes)]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"And {len(notes) - _MOST_NOTES} more that could not be read."]
        return {"findings": found, "changedAssertions": assertions, "notes": notes}

    def _compare(self, start: Snapshot) -> Iterator[Finding]:
        yield from self._signs(start)
        if not self._commands:
            return
        yield from self._tampering(start)
        split = sides.split(self._repo, start, self._config)
        self._note(split.unread)
        kept = {p: file for p, file in split.starting_tests.items() if not self._is_waived(p)}
        self._starting_tests = kept
        if ignored := set_aside.find(self._repo, split.starting_source):
            kept = kept | dict.fromkeys(ignored)  # the checks must pass without them
            split = split._replace(only_new_tests=False)
        with Trials(self._repo) as trials:
            if "new_tests" in self._run["contract"]:
                red = {id for id, passed in self._run["rehearsal"].items() if not passed}
                self.new_tests = new_tests.judge(trials, self._commands, split, red)
                if self.new_tests.fault:
                    return
                yield from filter(None, [self.new_tests.finding])
            split = split._replace(starting_tests=kept)
            for passed in self._commands:
                yield from starting_tests.judge(trials, passed, split, self._config)

    def _without_start(self) -> Iterator[Finding]:
        """A goal that failed to keep a starting point goes to the owner.

        One from before they were kept is read against its commit. What that shows may have been
        there at the start, so it is for the owner to judge.
        """
        if "startedOn" in self._run or "new_tests" in self._run["contract"]:
            remedy = "Say which tests you changed, and why."
            yield findings.make(findings.UNJUDGED, "", self._point["gap"], remedy, for_owner=True)
        elif base := starting_point.base_commit(self._repo, self._run):
            for sign in self._signs(base):
                yield sign | {"forOwner": True}

    @cached_property
    def _config(self) -> list[str]:
        """The start's: the present one would also name the settings of a new package."""
        if "startedOn" in self._run:
            return self._point["config"]
        return config_files.configuration(self._repo, starting_point.commands_of(self._run), [], [])

    def _is_waived(self, path: str) -> bool:
        return any(path == entry.partition("#")[0] for entry in self._point["waived"])

    def _note(self, unread: Iterable[Unread]) -> None:
        for gap in unread:
            subject = "The project" if gap.file == "." else gap.file
            self._notes.append(f"{subject} was not examined in full: {gap.reason}.")

    def _signs(self, start: Snapshot) -> Iterator[Finding]:
        judged = {tool for passed in self._commands for tool in passed.reach.judges}
        read = reading.read(self._repo, start.tree, judged, env=snapshots.env(self._repo, start))
        self._note(read.unread)
        is_opaque = any(passed.reach.unknown for passed in self._commands)
        for sign in read.findings:
            is_beside = sign.code == LOOSENED and sign.tool not in {"tests", *judged}
            is_waived = sign.code in (LOOSENED, WEAKENED) and self._is_waived(sign.file)
            if not (is_waived or (is_beside and not is_opaque)):
                yield {
                    "id": sign.identity,
                    "code": sign.code,
                    "file": sign.file,
                    "line": sign.line,
                    "detail": sign.detail,
                    "remedy": sign.remedy.partition(" If the check itself")[0],
                    "forOwner": False,
                }

    def _tampering(self, start: Snapshot) -> Iterator[Finding]:
        changed, unread = dependencies.changed(self._repo, start)
        self._note(unread)
        remedy = "Put the installed packages back as the lock file has them, and fix the code."
        for each in changed:
            subject = f"{each.how}:{each.path}"
            finding = findings.make(
                findings.DEPENDENCY, subject, each.message, remedy, for_owner=False
            )
            yield finding | {"file": each.path}

    def _unchanged(self, content: str) -> Finding:
        return findings.make(
            findings.UNCHANGED,
            content,
            "No file has changed since the goal started, so the passing checks show no work.",
            "Do the work that the goal asks for.",
            for_owner=not proof.has_not_begun(self._run, content),
        )

    def _changed_lines(self) -> Iterator[ChangedLine]:
        """What an assertion expects may be in a table, a fixture or a snapshot."""
        hidden = Hidden(self._repo)
        for path, old in self._starting_tests.items():
            full = self._repo.path(path)
            if not old or file_kinds.role(path) != "test" or b"\0" in old.data:
                continue
            if hidden.reason(path) or os.path.islink(full) or not os.path.isfile(full):
                continue
            if max(len(old.data), os.path.getsize(full)) <= sides.MAX_PARSED_BYTES:
                change = FileChange(path, old.data, Path(full).read_bytes())
                for gone, new in zip_longest(change.removed, change.added[: len(change.removed)]):
                    after = None if new is None else change.after.lines[new]
                    line = 1 + (gone if new is None else new)
                    yield ChangedLine(path, line, "its data", change.before.lines[gone], after)

    def _changed_assertions(self, start: Snapshot) -> list[ChangedAssertion]:
        env = snapshots.env(self._repo, start)
        changed = reading.changed_assertions(self._repo, start.tree, env=env)[0]
        changed = changed or list(self._changed_lines())
        if len(changed) > _MOST_ASSERTIONS:
            self._notes.append(
                f"{_MOST_ASSERTIONS} of {len(changed)} changed assertions are shown."
            )
        return [
            {
                "file": each.file,
                "line": each.line,
                "test": safe(each.test),
                "before": safe(each.before),
                "after": each.after and safe(each.after),
            }
            for each in changed[:_MOST_ASSERTIONS]
        ]
