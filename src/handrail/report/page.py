"""The report: one HTML file that loads nothing and runs only its own script."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

import jinja2
from markupsafe import Markup

from handrail.core import clock, files, git, paths, strings
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.ledger import outbox
from handrail.ledger.kinds import check_runs
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import digest
from handrail.plans.board import Board, Status
from handrail.report import checks, decisions, facts, goals, sessions
from handrail.secrets import detector
from handrail.secrets.redaction import redact, redact_values

_ASSETS = Path(__file__).parent.parent / "assets" / "report"

_TITLE_END = "Handrail report</title>"


class Counts(TypedDict):
    goals: int
    sessions: int
    entries: int
    plans: int
    runs: int
    denials: int


class Content(TypedDict):
    """The variables of the page's templates."""

    project: str
    branch: str | None
    level: str
    mine: bool
    now: str
    zone: str
    counts: Counts
    goals: list[goals.Goal]
    damaged: list[str]
    sessions: list[sessions.Session]
    unread_sessions: int
    checks: list[checks.CheckRow]
    denials: list[checks.DenialRow]
    board: Status
    nodes: list[decisions.Node]
    withheld: int
    stale: int


class Written(NamedTuple):
    path: str
    counts: Counts
    withheld: int


def write(repo: Repo, ledger: Ledger, level: str, out: str | None = None) -> Written:
    """By default into `.handrail/local`, which git ignores."""
    facts.require_shareable(level)
    chosen = out and digest.destination(out, level)
    if out and chosen:
        digest.refuse_other_file(chosen, out, "report", lambda text: _TITLE_END in text)
    content = _gather(repo, ledger, level, mine=False)
    path = chosen or os.path.join(outbox.local_dir(repo), "report.html")
    digest.write(path, _render(content))
    return Written(path, content["counts"], content["withheld"])


def write_mine(repo: Repo, ledger: Ledger, level: str) -> Written:
    """The owner's view, in the one place where git cannot take it."""
    path = repo.path(paths.OWN_REPORT)
    if repo.relative(paths.LOCAL) != paths.LOCAL:
        _refuse_place(f"{paths.LOCAL} is reached through a link", "Replace the link with a folder.")
    outbox.local_dir(repo)
    # `check-ignore` also says no for a file that is tracked.
    if repo.git_dir and not git.maybe(repo, "check-ignore", "--", paths.OWN_REPORT):
        hint = f"Delete {paths.LOCAL}/.gitignore, which is then written anew"
        _refuse_place(f"git would commit {paths.OWN_REPORT}", f"{hint}, and untrack that folder.")
    content = _gather(repo, ledger, level, mine=True)
    files.write_atomic(path, _render(content).encode(errors="replace"), mode=0o600)
    return Written(path, content["counts"], content["withheld"])


def _refuse_place(why: str, hint: str) -> None:
    raise Refused("private-out", f"Your own report holds private text, and {why}.", hint=hint)


def _gather(repo: Repo, ledger: Ledger, level: str, *, mine: bool) -> Content:
    nodes, withheld = decisions.gather(repo, ledger, level)
    with Records(ledger) as records:
        runs = check_runs.find(records)
        tracked = set(git.tracked(repo)) if repo.git_dir else set()
        audience = facts.Audience(mine, facts.public_commands(runs), tracked)
        goal_runs, damaged = goals.gather(repo, records, audience)
        calls = checks.denied_calls(records, audience)
        worked, unread = sessions.gather(ledger, records, runs, calls, audience)
    board = Board(repo).status()
    return {
        "project": os.path.basename(repo.root),
        "branch": repo.branch(),
        "level": level,
        "mine": mine,
        "now": clock.iso(),
        "zone": time.strftime("%Z"),
        "counts": {
            "goals": len(goal_runs),
            "sessions": len(worked),
            "entries": len(nodes),
            "plans": len(board["plans"]),
            "runs": len(runs),
            "denials": len(calls),
        },
        "goals": goal_runs,
        "damaged": damaged,
        "sessions": worked,
        "unread_sessions": unread,
        "checks": checks.evidence(repo, runs, audience),
        "denials": checks.denied(calls),
        "board": board,
        "nodes": nodes,
        "withheld": withheld,
        "stale": sum("stale" in node for node in nodes),
    }


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        finalize=_without_secrets,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # folding constants takes longer than it saves in one rendering
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"of": _of, "when": _when, "span": _span, "some": strings.some}
    environment.filters["anchor"] = files.safe_name
    return environment


def _render(content: Content) -> str:
    style, script = ((_ASSETS / name).read_text("utf-8") for name in ("style.css", "script.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:;"
        " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = _json(content["nodes"])
    if detector.scan(data, eager=True):  # one scan costs far less than one for each text
        data = _json(redact_values(content["nodes"], secrets_only=True))
    # Without `<`, no text can end the script element that holds the data.
    trusted = {"style": style, "script": script, "data": data.replace("<", "\\u003c")}
    markup = {name: Markup(text) for name, text in (trusted | {"policy": policy}).items()}
    return templates().get_template("page.html").render(content, **markup)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _without_secrets(value: object) -> object:
    """The page also quotes files that people wrote, and records that older versions redacted."""
    return _redacted(value) if type(value) is str else value


@cache
def _redacted(text: str) -> str:
    return redact(text, secrets_only=True)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _of(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {strings.count(number, noun, plural).partition(' ')[2]}"


def _when(stored: str) -> str:
    if not (seconds := (clock.parse_iso(stored) or 0) / 1000):
        return "time unknown"
    return time.strftime("%-d %b %Y, %H:%M", time.localtime(seconds)).replace(" ", "\xa0")


def _span(seconds: float) -> str:
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours}h {minutes}m" if 0 < hours < 48 else clock.span(seconds)
