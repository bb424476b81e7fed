"""A review's skeleton for the staged change. Facts decide its verdict; a model never does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NotRequired, TypedDict

from handrail.core import git_diff, strings, tree
from handrail.core.errors import Refused
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.gates import secret_scan
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.writer import Ledger
from handrail.llm.models import Chat
from handrail.memory.lessons import candidates
from handrail.memory.note import Note
from handrail.orient.governing import Requirement
from handrail.review import proposals, staged
from handrail.secrets.redaction import redact
from handrail.testing import evidence

BLOCK = "BLOCK"
RESIDUAL = "APPROVE WITH RESIDUAL RISK"
DefectKind = Literal["stated", "secret", "conflict", "check", "rule"]


class Defect(TypedDict):
    kind: DefectKind
    defect: str
    file: str | None
    line: int | None
    reference: str
    lesson: NotRequired[str]


class ReviewedFile(TypedDict):
    path: str
    status: git_diff.Status
    added: int | None
    """Lines; None for a binary file."""
    removed: int | None


class ReviewedCheck(TypedDict):
    cmd: str
    passed: bool
    outcome: str
    exit: int | None
    origin: str


class Governing(TypedDict):
    kind: str
    id: str
    title: str
    source: str


class Model(TypedDict):
    name: str
    endpoint: str
    rejected: int


class Review(TypedDict):
    ok: bool
    verdict: str
    tree: str
    files: list[ReviewedFile]
    defects: list[Defect]
    checks: list[ReviewedCheck]
    governing: list[Governing]
    model: Model | None
    proposals: list[proposals.Proposal]
    notReviewed: list[str]


def draft(
    repo: Repo,
    ledger: Ledger,
    *,
    governing: Sequence[Note | Requirement],
    breaches: Sequence[Problem] = (),
    chat: Chat | None = None,
    block: tuple[str, str] | None = None,
) -> Review:
    """The JSON of `review`. `block` is the reviewer's own defect, and where it is.

    `breaches` are the errors of `check`.
    """
    if not (files := staged.files(repo)):
        raise Refused("nothing-staged", "Nothing is staged.", hint="Stage a change with `git add`.")
    paths, content = [file.path for file in files], tree.staged(repo)
    runs = evidence.latest_per_command(evidence.runs_on(ledger, content))
    scan = secret_scan.staged(repo)
    defects = [*([_stated(repo, files, *block)] if block else []), *_found(files, scan, runs)]
    defects += _staged_breaches(repo, breaches, paths)
    reading = proposals.read(repo, chat, files) if chat else None
    for defect in defects:
        at = [defect["file"]] if defect["file"] else paths
        noted = candidates.review_block(ledger, defect["defect"], at, defect["reference"])
        defect["lesson"] = noted.id
    model: Model | None = None
    if chat and reading:
        model = {"name": chat.name, "endpoint": chat.endpoint.url, "rejected": reading.rejected}
    return {
        "ok": not defects,
        "verdict": BLOCK if defects else RESIDUAL,
        "tree": content,
        "files": [
            {"path": f.path, "status": f.status, "added": f.added, "removed": f.removed}
            for f in files
        ],
        "defects": defects,
        "checks": [
            {
                "cmd": run.cmd,
                "passed": run.passed,
                "outcome": run.outcome,
                "exit": run.exit,
                "origin": run.origin,
            }
            for run in runs
        ],
        "governing": [
            {"kind": notice.kind, "id": notice.id, "title": notice.title, "source": notice.source}
            for notice in governing
            if not notice.retired and (notice.scope or notice.source != "built-in")
            if any(notice.covers(file.path) or notice.covers(file.old_path) for file in files)
        ],
        "model": model,
        "proposals": reading.proposals if reading else [],
        "notReviewed": list(_not_reviewed(scan, runs, reading)),
    }


def _defect(
    kind: DefectKind, text: str, file: str | None, line: int | None, reference: str = ""
) -> Defect:
    reference = reference or f"{file}" + (f":{line}" if line else "")
    return {"kind": kind, "defect": text, "file": file, "line": line, "reference": reference}


def _stated(repo: Repo, files: list[staged.File], text: str, where: str) -> Defect:
    if not (text := strings.one_line(redact(text, secrets_only=True))):
        raise Refused("blank-defect", "--block is blank.", hint="Say what goes wrong.")
    numbered = re.fullmatch(r"(.+):([0-9]{1,9})", where)
    name, line = (numbered[1], int(numbered[2])) if numbered else (where, None)
    by_path = {file.path: file for file in files}
    if not (file := by_path.get(repo.relative(name, ".") or "") or by_path.get(name)):
        hint = f"Name one of {strings.one_line(strings.some(list(by_path)))}."
        raise Refused("bad-reference", f"{strings.one_line(name)} is not staged.", hint=hint)
    if line is not None:
        blob = "" if file.is_submodule else file.new_blob or file.old_blob
        if not 1 <= line <= staged.content(repo, blob).removesuffix("\n").count("\n") + 1:
            message = f"{strings.one_line(name)} has no line {line}."
            raise Refused("bad-reference", message, hint="Count in the staged file.")
    return _defect("stated", text, file.path, line)


def _found(
    files: list[staged.File], scan: secret_scan.Scan, runs: list[CheckRun]
) -> Iterator[Defect]:
    for hit in scan.findings:
        yield _defect("secret", f"A possible secret ({hit.pattern}) is staged", hit.file, hit.line)
    for file in files:
        if line := file.conflict_marker():
            yield _defect("conflict", "Conflict markers are staged", file.path, line)
    for run in runs:
        if not run.ok:
            said = f": {run.error_line}" if run.error_line else ""
            text = strings.one_line(f"{run.cmd} fails on this content{said}", 300)
            yield _defect("check", text, None, None, run.id)


def _staged_breaches(repo: Repo, breaches: Sequence[Problem], paths: list[str]) -> Iterator[Defect]:
    """`check` reads working files, so it speaks only for those that are staged as they stand."""
    judged = set(paths) - set(git_diff.names(repo, git_diff.unstaged()) if breaches else ())
    for found in breaches:
        if found.file in judged:
            text = redact(f"{found.code}: {found.detail}", secrets_only=True)
            yield _defect("rule", strings.one_line(text, 300), found.file, found.line)


def _not_reviewed(
    scan: secret_scan.Scan, runs: list[CheckRun], reading: proposals.Reading | None
) -> Iterator[str]:
    if reading and reading.answers:
        yield "Logic and design: only a model has read the change, and its silence proves nothing."
    else:
        yield "Logic and design: nobody has read the change."
    if not runs:
        yield "Behaviour: no check has run on the staged content."
    if scan.unread:
        yield f"Not scanned for secrets, being binary: {strings.some(scan.unread)}"
    if reading:
        for path, why in reading.unread.items():
            yield f"The model did not read all of {path}: {why}"


def render(review: Review) -> str:
    """Markdown, for a person to finish."""
    text, code = strings.markdown, strings.code

    def size(file: ReviewedFile) -> str:
        return "binary" if file["added"] is None else f"+{file['added']} -{file['removed']}"

    sections = {
        "Defects": [f"{code(d['reference'])}: {text(d['defect'])}" for d in review["defects"]],
        "Change": [f"{code(f['path'])}: {f['status']}, {size(f)}" for f in review["files"]],
        "Checks on this content": [
            f"{code(run['cmd'])} {run['outcome']} ({text(run['origin'])})"
            for run in review["checks"]
        ],
        "To hold it against": [
            f"{item['kind']} {code(item['id'])}: {text(item['title'])}"
            for item in review["governing"]
        ],
    }
    if model := review["model"]:
        listed = [
            f"{code(p['file'] + ':' + str(p['line']))} {code(p['quote'])}: {text(p['defect'])}"
            for p in review["proposals"]
        ]
        if model["rejected"]:
            dropped = strings.count(model["rejected"], "finding")
            listed.append(f"Dropped {dropped} that tied no defect to an added line.")
        sections[f"Proposed by {code(model['name'])}, unconfirmed"] = listed or ["Nothing."]
    sections["Not reviewed"] = list(map(text, review["notReviewed"]))
    lines = ["# Review of the staged change", "", f"Verdict (advisory): **{review['verdict']}**"]
    for title, items in sections.items():
        lines += ["", f"## {title}", "", *(f"- {item}" for item in items)] if items else []
    return "\n".join(lines)
