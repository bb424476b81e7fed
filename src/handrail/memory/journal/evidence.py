"""The evidence in an entry: commits and files from git, check runs from the ledger."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from handrail.core import git, strings, tree
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.journal import bodies, changed
from handrail.memory.journal.documents import CodeReference
from handrail.secrets.redaction import redact

_FILES_REFERENCED = 40
_LISTED = 12
_RUNS_READ = 200


class CheckJson(TypedDict):
    cmd: str
    exit: int | None
    passed: bool
    current: bool
    summary: str


class EvidenceJson(TypedDict):
    head: str | None
    commits: list[changed.Commit]
    files: list[str]
    checks: list[CheckJson]


class Check(NamedTuple):
    run: check_runs.CheckRun
    is_current: bool
    """Whether it ran on the content that is there now."""

    def as_json(self) -> CheckJson:
        return {
            "cmd": strings.one_line(self.run.cmd, 200),
            "exit": self.run.exit,
            "passed": self.run.ok,
            "current": self.is_current,
            "summary": strings.one_line(self.run.summary, 160),
        }

    def markdown(self) -> str:
        shown = self.as_json()
        status = "" if self.run.exit is None else f", exit {self.run.exit}"
        outcome = self.run.outcome if self.run.ok else f"did not pass{status}"
        content = "on this content" if self.is_current else "on other content"
        summary = f" ({strings.markdown(shown['summary'])})" if shown["summary"] else ""
        return f"{strings.code(shown['cmd'])}: {outcome} {content}{summary}"


@dataclass
class Evidence:
    head: str | None = None
    commits: list[changed.Commit] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def code_references(self) -> list[CodeReference]:
        return [CodeReference.changed_file(redact(path)) for path in self.files[:_FILES_REFERENCED]]

    def as_json(self) -> EvidenceJson:
        checks = [check.as_json() for check in self.checks]
        return {"head": self.head, "commits": self.commits, "files": self.files, "checks": checks}

    def markdown(self) -> str:
        made = [f"{strings.code(c['hash'])} {strings.markdown(c['subject'])}" for c in self.commits]
        files = strings.some([strings.code(path) for path in self.files], _LISTED)
        lines = [f"- Changed files: {files or 'none'}"]
        lines += _nested("Commits", made, "none")
        lines += _nested("Check runs", [check.markdown() for check in self.checks], "none recorded")
        return redact("\n".join([f"### {bodies.EVIDENCE}", "", *lines]))


def _nested(label: str, items: list[str], empty: str) -> list[str]:
    more = [f"and {len(items) - _LISTED} more"] if items[_LISTED:] else []
    lines = [f"  - {item}" for item in items[:_LISTED] + more]
    return [f"- {label}:", *lines] if items else [f"- {label}: {empty}"]


def gather(repo: Repo, ledger: Ledger, since: changed.Since) -> Evidence:
    """What happened after `since`. A first entry also takes in what was uncommitted before it."""
    if not repo.git_dir:
        return Evidence()
    made, is_first = changed.commits(repo, since), since.entry is None
    files = changed.touched(repo, made, "" if is_first else since.time)
    return Evidence(git.commit(repo), made, files, _checks(repo, ledger, since.time, is_first))


def _checks(repo: Repo, ledger: Ledger, since: str, is_first: bool) -> list[Check]:
    """The last run of each command, whether on this very content or by this session."""
    with Records(ledger) as records:
        runs = check_runs.find(records, since=None if is_first else since, limit=_RUNS_READ)
    now = tree.current(repo) if runs else None
    latest: dict[tuple[str, str], Check] = {}
    for run in runs:
        is_ours = run.session in (ledger.actor.session, "unknown") and run.time >= since
        if run.tree == now or is_ours:
            latest.setdefault(run.key, Check(run, run.tree == now))
    return list(latest.values())
