"""`check`: everything that can be told about a repository without running its code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from handrail.core import config, record_places
from handrail.core.errors import HandrailError
from handrail.core.paths import ADR_POINTER, CONFIG, HOME, LESSONS
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.documents import markdown
from handrail.documents.adr import Adr
from handrail.edits.changes import Plan
from handrail.harnesses.readers import AGENTS, IgnoreFile
from handrail.proof.findings import Tool, Unread
from handrail.rules import (
    catalogue,
    checkers,
    document_checks,
    drift,
    findings,
    ignore,
    last_check,
    outputs,
)
from handrail.rules.catalogue import Catalogue
from handrail.rules.change import Change
from handrail.rules.findings import Code, FindingJson
from handrail.rules.projection import Readers

_ABOUT_RULES = (Code.DRIFT, Code.REGION_INVALID, Code.RULE_INVALID, Code.PACK_DIGEST_MISMATCH)


class UnreadJson(TypedDict):
    file: str
    reason: str


class ResultJson(TypedDict):
    ok: bool
    command: str
    root: str
    base: str | None
    preexisting: int
    findings: list[FindingJson]
    unread: list[UnreadJson]


@dataclass(frozen=True)
class Result:
    root: str
    findings: list[Problem]
    rules: int
    checkers: int
    base: str | None = None
    excused: int = 0
    """Findings that are left out because the base had them too."""
    unread: list[Unread] = field(default_factory=list)
    """The parts of the change in which a `PROOF-…` finding could have been missed."""

    @property
    def errors(self) -> list[Problem]:
        return [finding for finding in self.findings if finding.is_error]

    @property
    def ok(self) -> bool:
        return not self.errors

    def as_json(self) -> ResultJson:
        return {
            "ok": self.ok,
            "command": "check",
            "root": self.root,
            "base": self.base,
            "preexisting": self.excused,
            "findings": [findings.as_json(finding) for finding in self.findings],
            "unread": [{"file": file, "reason": reason} for file, reason in self.unread],
        }

    def summary(self) -> last_check.Summary:
        codes = {finding.code for finding in self.errors}
        return {
            "ok": self.ok,
            "errors": len(self.errors),
            "warnings": len(self.findings) - len(self.errors),
            "codes": sorted(codes),
            "rules": not any(code.label in codes for code in _ABOUT_RULES),
            "base": self.base,
        }


def run(
    repo: Repo,
    known: Readers,
    ignore_files: Sequence[IgnoreFile] = (),
    *,
    frozen: bool = False,
    base: str | None = None,
    judged: Callable[[], set[Tool]] = set,
) -> Result:
    """Writes nothing but caches. `known` and `ignore_files` describe the harnesses.

    `judged` gives the tools whose suppressions count. It is asked only if code changed.
    """
    config.load(repo)
    change = Change(repo, base)
    file_checks = _FileChecks(known, ignore_files, frozen)
    with markdown.cached(repo, "check"):
        rules, records, in_files = file_checks.run(repo)
        found = file_checks.new_since_base(change, rules, in_files)
        excused = len(in_files) - len(found)
        if not change.base:
            found = document_checks.lenient_to_old(repo, found)
        for new, old in _in_change(change, rules, records):
            found += new
            excused += old
    signs, unread = _signs(change, judged)
    found += signs
    return Result(
        repo.root,
        sorted(found, key=lambda f: (not f.is_error, f.code, f.file, f.line or 0)),
        len(rules.active),
        sum(len(rule.checks) for rule in rules.active),
        change.base,
        excused,
        unread,
    )


def _signs(change: Change, judged: Callable[[], set[Tool]]) -> tuple[list[Problem], list[Unread]]:
    """The `PROOF-…` warnings, and what could not be read for them."""
    if not change.touched:
        return [], []
    from handrail.proof import judge, reading  # the parsers are slow to load

    if not any(map(judge.matters, change.touched)):
        return [], []
    signs, unread = reading.read(change.repo, change.since, judged(), edited=change.edited)
    return [findings.named(s.code).warning(s.file, s.detail, s.step, s.line) for s in signs], unread


def _in_change(
    change: Change, rules: Catalogue, records: list[Adr]
) -> Iterator[tuple[list[Problem], int]]:
    """Each source's findings, and how many more it left out because the base had them too.

    A new source gets a line here, and its codes go in `Code`. All of them run before `init` too.
    """
    yield checkers.findings(change, rules)
    yield document_checks.unmatched_globs(change, rules, records)


class _Checked(NamedTuple):
    rules: Catalogue
    records: list[Adr]
    findings: list[Problem]


@dataclass(frozen=True)
class _FileChecks:
    """The checks that depend on a few files alone, and so can be run on another commit too."""

    known: Readers
    ignore_files: Sequence[IgnoreFile]
    frozen: bool

    def run(self, repo: Repo) -> _Checked:
        plan = Plan(repo, "check")
        rules = catalogue.load(plan)
        records, in_documents = document_checks.read_and_check(repo, rules.settings.plans)
        found = [
            *drift.findings(plan, self.known, rules, frozen=self.frozen),
            *ignore.findings(plan, self.ignore_files),
            *in_documents,
        ]
        return _Checked(rules, records, found)

    def new_since_base(
        self, change: Change, rules: Catalogue, found: list[Problem]
    ) -> list[Problem]:
        if not (change.base and found):
            return list(found)
        with change.earlier(self._paths(change.repo, rules)) as earlier:
            try:
                old = Counter(_key(finding, finding.file) for finding in self.run(earlier).findings)
            except HandrailError:
                old = Counter()  # a base that cannot be judged excuses nothing
        new = []
        for finding in found:
            key = _key(finding, change.origins.get(finding.file, finding.file))
            old[key] -= 1
            if old[key] < 0:
                new.append(finding)
        return new

    def _paths(self, repo: Repo, rules: Catalogue) -> list[str]:
        """All that `run` reads."""
        plans, readers = rules.settings.plans, self.known.values()
        names = {AGENTS, *(name for reader in readers for name in reader.files)}
        paths = [CONFIG, HOME, ADR_POINTER, *record_places.adr_folders(repo), LESSONS]
        paths += [plans.folder, plans.reviews, *plans.more_folders, *outputs.BASELINES]
        paths += [file.path for file in self.ignore_files]
        paths += [reader.names_setting[0] for reader in readers if reader.names_setting]
        paths += [f"{folder}/{name}" for folder in rules.stacks for name in names]
        return [path for path in paths if repo.relative(path)]


def _key(finding: Problem, file: str) -> tuple[str, str, str]:
    # Which of two files with one number is reported depends on their names.
    place = file.rpartition("/")[0] if finding.code == Code.DUPLICATE_NUMBER.label else file
    return finding.code, place, finding.identity or finding.detail
