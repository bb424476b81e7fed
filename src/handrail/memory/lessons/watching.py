"""Following a command from its failure to its fix, and showing the lesson for a known failure."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING, TypedDict

from handrail.core import capture, snapshot_store, state, tree
from handrail.core.errors import HandrailError
from handrail.core.paths import LESSONS
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.writer import Ledger
from handrail.memory.lessons import failing
from handrail.secrets.redaction import redact
from handrail.testing import failures

if TYPE_CHECKING:
    from handrail.documents.lessons import Lesson

_MOST_SHOWN = 2
_SHOWN_LIMIT = 1200
_SESSIONS_KEPT = 50
_RUNS_READ = 50


class _Shown(TypedDict):
    sessions: dict[str, list[str]]
    """The paths of the lessons that each session has been shown, the latest session last."""


class Watcher:
    """Watches one agent's commands. A method's result is the text of the lessons to show it."""

    def __init__(self, repo: Repo, ledger: Ledger, session: str, subagent: str = "") -> None:
        self._repo, self._ledger = repo, ledger
        self._reader = f"{session}/{subagent}"  # a subagent has a context of its own

    def command_failed(self, command: str, output: str) -> str:
        if failures.error_lines(output):
            self._keep_failure(command, failures.error_line(output))
        return self._unseen_lessons(output)

    def command_passed(self, command: str) -> None:
        """A pass on other content is a fix. On the same content it is luck, and teaches nothing."""
        try:
            if failure := failing.last(self._repo, command):
                self._record_fix(command, failure)
        finally:
            failing.forget(self._repo, command)

    def goal_checked(self, content: str | None, *, is_held: bool) -> str:
        """Follow the results that a goal's checks have just left in the ledger for this tree."""
        from handrail.ledger.records import Records  # spares a failing command SQLite

        with Records(self._ledger) as records:
            content = content or tree.current(self._repo)
            runs = check_runs.find(records, tree=content, limit=_RUNS_READ)
        latest = {run.cmd: run for run in reversed(runs) if run.origin == "goal"}
        errors = []
        for command, run in latest.items():
            if run.ok:
                self.command_passed(command)
            elif is_held and run.error_line:
                self._keep_failure(command, run.error_line)
                errors.append(run.error_line)
        return self._unseen_lessons("\n".join(errors))

    def _keep_failure(self, command: str, line: str) -> None:
        """While the same error lasts, the first content stays, so that the whole fix is seen."""
        earlier, fingerprint = failing.last(self._repo, command), failures.fingerprint(line)
        if earlier is None or earlier["fingerprint"] != fingerprint:
            failing.keep(self._repo, command, redact(line), fingerprint)

    def _record_fix(self, command: str, failure: failing.Failure) -> None:
        from handrail.memory.lessons import candidates  # spares a stop msgspec

        repo = self._repo
        with snapshot_store.in_use(repo):
            now = capture.take(repo)
            if now.tree == failure["tree"]:
                return
            trees = [failure["tree"], now.tree]
            found = candidates.fail_then_fix(failure["errorLine"], command, trees)
            with suppress(HandrailError):  # the store was erased meanwhile
                found.paths, found.fix_diff = candidates.fix_between(
                    repo, failure["snapshot"], now.snapshot, snapshot_store.objects(repo)
                )
        candidates.record(self._ledger, found)

    def _unseen_lessons(self, output: str) -> str:
        if not (output and os.path.isdir(self._repo.path(LESSONS))):
            return ""
        from handrail.documents import lessons  # spares most failures the Markdown reader

        matches = matching(lessons.promoted(self._repo), output)
        if not matches:
            return ""
        path = self._repo.worktree_state("lessons", "shown.json")
        sessions = state.load_shaped(path, _Shown(sessions={}))["sessions"]
        seen = sessions.pop(self._reader, [])
        unseen = [lesson for lesson in matches if lesson.path not in seen][:_MOST_SHOWN]
        if unseen:
            sessions[self._reader] = seen + [lesson.path for lesson in unseen]
            state.save_cache(path, _Shown(sessions=dict(list(sessions.items())[-_SESSIONS_KEPT:])))
        return "\n\n".join(map(_as_context, unseen))


def checked_unattended(repo: Repo, ledger: Ledger, session: str) -> str:
    """For `goal run`, which runs the checks after the stop hook and not in it."""
    return Watcher(repo, ledger, session).goal_checked(None, is_held=True)


def matching(known: list[Lesson], output: str) -> list[Lesson]:
    """The lessons about this output. Tools differ on which line is the error, so any may match."""
    live = [lesson for lesson in known if not lesson.expired]
    if not live:
        return []
    exact = {failures.signature(line) for line in output.splitlines() if line.strip()}
    errors = [*failures.error_lines(output)[:500], failures.last_line(output)]
    loose = {failures.fingerprint(line) for line in errors if line}
    return [lesson for lesson in live if lesson.signature in exact or _fingerprint(lesson) in loose]


def _fingerprint(lesson: Lesson) -> str:
    """Simt stores no error line, but titles a lesson with it or quotes it."""
    quoted = (lesson.title, *lesson.body.split("`")[1:20:2])
    signed = (text for text in quoted if failures.signature(text) == lesson.signature)
    line = lesson.error or next(signed, "")
    return failures.fingerprint(line) if line else ""


def _as_context(lesson: Lesson) -> str:
    body = lesson.body
    if len(body) > _SHOWN_LIMIT:
        body = body[:_SHOWN_LIMIT].rpartition("\n")[0] or body[:_SHOWN_LIMIT]
        body += "\n[the file has the rest]"
    return f"Handrail: this failure has been seen before ({lesson.path}).\n{lesson.title}\n{body}"
