"""What might be worth a lesson, gathered from records that were made anyway."""

from __future__ import annotations

import codecs
import os
import re
import tempfile
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from handrail.core import clock, files, git, git_diff, strings, tree
from handrail.core.errors import HandrailError, Refused
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo
from handrail.documents import lessons
from handrail.ledger.kinds import check_runs, denials, lesson_events, turn_changes
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.secrets.detector import is_sensitive_path
from handrail.testing import failures

Kind = Literal["fail-then-fix", "revert", "review-block", "hook-denial"]

DAYS_KEPT = 90
_MOST_PATHS = 20
_DIFF_CHARS = 4000
_SIMT_FILES = (".simt/lessons.jsonl", ".simt/local/lessons.jsonl")
_COMMON_WORDS = {"and", "assert", "error", "fail", "failed", "for", "not", "the", "this", "with"}


class Candidate(msgspec.Struct, rename="camel", kw_only=True):
    """Something that happened and may be worth a lesson, in the shape that simt stores."""

    id: str
    kind: str
    """A `Kind`, or whatever simt's file says."""
    ts: str = ""
    signature: str | None = None
    error_line: str | None = None
    summary: str = ""
    cmd: str | None = None
    paths: list[str] = []
    keywords: list[str] = []
    evidence: list[str] = []
    fix_diff: str | None = None
    advice: str = ""
    status: str = "candidate"
    """`candidate`, `promoted` or `dismissed`."""
    promoted_to: str | None = None
    seen: int = 1


class Fix(NamedTuple):
    paths: list[str]
    diff: str
    """The start of the diff. A file that holds secrets is only named."""


def _new(
    kind: Kind,
    line: str,
    *,
    paths: list[str],
    evidence: list[str],
    identity: str = "",
    ts: str = "",
    advice: str = "",
) -> Candidate:
    """The id follows from what happened, so that sessions need no shared counter."""
    line = strings.one_line(line, 300)
    digest = failures.signature(kind + (identity or failures.fingerprint(line)))
    words = dict.fromkeys(re.findall(r"[^\W\d]\w{2,}", line.lower()))
    return Candidate(
        id=f"c-{digest[-6:]}",
        kind=kind,
        signature=failures.signature(line),
        error_line=line,
        summary=line,
        keywords=[word for word in words if word not in _COMMON_WORDS][:8],
        paths=paths,
        evidence=evidence,
        ts=ts,
        advice=advice,
    )


def fail_then_fix(line: str, command: str, trees: list[str]) -> Candidate:
    candidate = _new("fail-then-fix", line, paths=[], evidence=trees)
    candidate.cmd = strings.one_line(command, 300)
    return candidate


def fix_between(repo: Repo, before: str, after: str, objects: str) -> Fix:
    """What changed from a failing tree to a passing one. `objects` holds what git does not."""
    comparison = git_diff.between(before, after, tree.objects_env(repo, objects))
    left_out = LeftOut(repo)
    paths = [path for path in git_diff.names(repo, comparison) if path not in left_out]
    paths = paths[:_MOST_PATHS]
    shown = [path for path in paths if not is_sensitive_path(path)]
    if not shown:
        return Fix(paths, "")
    patch = git_diff.patch(repo, comparison, shown, context=3, quick=True)
    diff = re.sub(r"(?m)^index .*\n", "", patch.decode(errors="replace"))  # hashes teach nothing
    if len(diff) > _DIFF_CHARS:
        diff = diff[:_DIFF_CHARS].rpartition("\n")[0] + "\n[...]"
    return Fix(paths, diff.rstrip("\n"))


def recover_fix(repo: Repo, before: str, after: str) -> Fix:
    """`fix_between` for recorded trees, as far as git or the working files still hold them."""
    if not all(len(name) in (40, 64) and name.isalnum() for name in (before, after)):
        return Fix([], "")
    try:
        with tempfile.TemporaryDirectory(prefix="handrail-") as objects:
            tree.current(repo, keep_in=objects)
            recent = (git.maybe(repo, "rev-list", "-5", "HEAD") or "").split()
            commits = {tree.of_commit(repo, commit): commit for commit in recent}
            before, after = commits.get(before, before), commits.get(after, after)
            return fix_between(repo, before, after, objects)
    except HandrailError:
        return Fix([], "")


def record(ledger: Ledger, candidate: Candidate) -> None:
    stored = msgspec.to_builtins(candidate)
    lesson_events.add(ledger, candidate.id, {"type": "noticed", "candidate": stored})


def review_block(ledger: Ledger, defect: str, paths: list[str], reference: str = "") -> Candidate:
    """Note that a review ended in BLOCK. `reference` is where it says so, such as a file."""
    evidence = [reference] if reference else []
    candidate = _new("review-block", defect, paths=paths[:_MOST_PATHS], evidence=evidence)
    record(ledger, candidate)
    return candidate


def dismiss(ledger: Ledger, candidate: Candidate) -> None:
    lesson_events.add(ledger, candidate.id, {"type": "dismissed"})


def gather(repo: Repo, ledger: Ledger) -> tuple[list[Candidate], list[str]]:
    """The candidates, newest first, and a warning for each line that could not be read."""
    since = clock.iso(clock.now_ms() - DAYS_KEPT * 86_400_000)
    with Records(ledger) as records:
        runs = check_runs.find(records, since=since)[::-1]
        turns = turn_changes.find(records, since=since)[::-1]
        refused = denials.find(records, since=since)[::-1]
        events = lesson_events.find(records)[::-1]
    noticed = [candidate for candidate in _noticed(events) if candidate.ts >= since]
    simt, warnings = _from_simt(repo)
    found: dict[str, Candidate] = {}
    watched = {tuple(candidate.evidence) for candidate in noticed}
    fixed = [fix for fix in _fixed(runs, turns) if tuple(fix.evidence) not in watched]
    every = [*fixed, *noticed, *_denied(refused), *_reverts(repo), *simt]
    for candidate in sorted(every, key=lambda candidate: candidate.ts):
        if earlier := found.get(candidate.id):
            candidate.seen += earlier.seen
            if earlier.fix_diff and not candidate.fix_diff:
                candidate.fix_diff, candidate.paths = earlier.fix_diff, earlier.paths
        found[candidate.id] = candidate
    for event in events:
        if event.dismissed and event.candidate_id in found:
            found[event.candidate_id].status = "dismissed"
    for lesson in lessons.promoted(repo):
        # Once a lesson has expired, a new case of the same failure is a candidate again.
        promoted = found.get(lesson.candidate)
        if promoted and not (lesson.expires and promoted.ts[:10] > lesson.expires):
            promoted.status, promoted.promoted_to = "promoted", lesson.path
    return sorted(found.values(), key=lambda candidate: candidate.ts, reverse=True), warnings


def find(repo: Repo, ledger: Ledger, id: str) -> Candidate:
    for candidate in gather(repo, ledger)[0]:
        if candidate.id == id:
            return candidate
    message = f"There is no lesson candidate `{id}`."
    raise Refused("unknown-candidate", message, hint="`handrail lessons list` shows them.")


def _noticed(events: list[lesson_events.LessonEvent]) -> Iterator[Candidate]:
    for event in events:
        try:
            candidate = msgspec.convert(event.candidate, Candidate)
        except msgspec.ValidationError:  # a dismissal, or an event of a later version's
            continue
        candidate.ts = event.time
        yield candidate


def _fixed(runs: list[check_runs.CheckRun], turns: list[turn_changes.Turn]) -> Iterator[Candidate]:
    """Each check that failed, and next passed on other content. Both lists are oldest first."""
    failed: dict[tuple[str, str], check_runs.CheckRun] = {}
    for run in runs:
        if not run.ok:
            if run.error_line and run.tree:
                failed[run.key] = run
            continue
        failure = failed.pop(run.key, None)
        if failure and failure.tree and run.tree and run.tree != failure.tree:
            candidate = fail_then_fix(failure.error_line, run.cmd, [failure.tree, run.tree])
            between = (turn for turn in turns if failure.time <= turn.time <= run.time)
            paths = dict.fromkeys(path for turn in between for path in turn.paths)
            candidate.ts, candidate.paths = run.time, list(paths)[:_MOST_PATHS]
            yield candidate


def _denied(denials: list[denials.Denial]) -> Iterator[Candidate]:
    for denial in denials:
        yield _new(
            "hook-denial",
            f"Policy {denial.policy}: {denial.reason or 'a tool call was refused'}",
            ts=denial.time,
            paths=denial.paths,
            evidence=[denial.id],
            advice=denial.remedy,
        )


def _reverts(repo: Repo) -> Iterator[Candidate]:
    marks = ("--grep=^This reverts commit ", "--grep=^Revert ", "--grep=^revert[:(]")
    listing = ("-z", "--name-only", "--no-show-signature", "--format=%x01%H%x02%ct%x02%s%x02%b%x02")
    log = git.maybe(repo, "log", "-50", f"--since={DAYS_KEPT}.days", *marks, *listing)
    for entry in (log or "").split("\1")[1:]:
        fields = entry.split("\2")
        if len(fields) != 5:
            continue
        commit, seconds, subject, body, names = fields
        yield _new(
            "revert",
            subject,
            identity=commit,
            ts=clock.iso(int(seconds) * 1000),
            paths=[name.lstrip("\n") for name in names.split("\0") if name.strip()][:_MOST_PATHS],
            evidence=[commit, *re.findall(r"This reverts commit (\w+)", body)],
            advice=strings.one_line(re.sub(r"This reverts commit \w+\.?", "", body), 600),
        )


def _from_simt(repo: Repo) -> tuple[list[Candidate], list[str]]:
    found, warnings = {}, []
    for name in _SIMT_FILES:
        data = files.read_bytes(repo.path(name)) if os.path.isfile(repo.path(name)) else b""
        for number, line in enumerate((data or b"").removeprefix(codecs.BOM_UTF8).splitlines(), 1):
            try:
                if line.strip():
                    candidate = msgspec.json.decode(line, type=Candidate)
                    found[candidate.id] = candidate
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                warnings.append(f"{name}:{number} was skipped: {error}.")
    return list(found.values()), warnings
