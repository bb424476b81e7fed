"""The ledger's three advisory reports: decayed sources, nudges to record, and claimed checkouts."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from handrail.core import clock, files, strings
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.ledger import citations
from handrail.ledger.kinds import session_events
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.writer import ENTRY_KINDS
from handrail.memory.decisions import kinds, listing, recording
from handrail.memory.decisions.outcomes import Outcomes
from handrail.secrets.redaction import redact_values

Status = Literal["passing", "failing", "drifted", "not-checkable", "not-implemented"]
Result = tuple[Status, str]

_CLAIM_SECONDS = "3600"
_SHOWN = 10
_BEFORE_COMPACTION = """\
This context is about to be compacted. Before it goes, use `handrail record` for:
- any decision, finding, blocker or progress of this session that is not on record;
- each thing you took on trust, as `--kind assumption --checked no`."""
_CHANGES_A_LIVE_SYSTEM = re.compile(
    r"\b(?:kubectl (?:apply|delete|patch|scale|set)|(?:terraform|tofu) (?:apply|destroy)"
    r"|helm (?:install|upgrade|rollback|uninstall)|(?:secrets?|config|env)[ :](?:put|set|add|rm)"
    r"|(?:wrangler|fly|flyctl|vercel|netlify|serverless|cdk) deploy|(?:npm|cargo|uv) publish)\b"
)


class Recheck(TypedDict):
    entryId: str
    type: str
    ref: str | None
    status: Status
    detail: str


class Decay(TypedDict):
    findings: list[Recheck]
    checked: int
    notCheckable: int
    notImplemented: int


class Claim(TypedDict):
    id: str
    session: str
    claimedAt: str
    checkout: str
    worktree: NotRequired[str]
    branch: NotRequired[str]
    expiresAt: NotRequired[str]
    malformedTtl: NotRequired[bool]


def decay(records: Records, codebase: Repo | None) -> Decay:
    """Whether what entries rested on still holds. What was not checked is never `passing`."""
    outcomes = Outcomes.of_all(records)
    # An entry that fell only with its source is still reported: the finding explains its fall.
    withdrawn = {target for _, type, target in outcomes.edges if type != "influences"}
    findings = []
    for event in records.in_merge_order(records.select(f"WHERE kind IN {ENTRY_KINDS}")):
        if event["id"] in withdrawn:
            continue
        influences = citations.objects(event["data"], "influences")
        cited = [(i["type"], citations.text(i, "ref")) for i in influences if _is_known(i)]
        cited += [
            ("environment", r) for r in citations.refs(event["data"], "anchors", "environment")
        ]
        for type, ref in cited:
            status, detail = _check(records, outcomes, codebase, type, ref)
            findings.append(
                Recheck(
                    entryId=event["id"], type=type, ref=ref or None, status=status, detail=detail
                )
            )
    counts = Counter(finding["status"] for finding in findings)
    return {
        "findings": findings,
        "checked": counts["passing"] + counts["failing"] + counts["drifted"],
        "notCheckable": counts["not-checkable"],
        "notImplemented": counts["not-implemented"],
    }


def _is_known(influence: Mapping[str, object]) -> bool:
    return influence.get("type") in kinds.INFLUENCE_TYPES


def _check(
    records: Records, outcomes: Outcomes, codebase: Repo | None, type: str, ref: str
) -> Result:
    if type in ("person", "conversation", "model_knowledge"):
        return "not-checkable", "nothing can ask this source again"
    if type in ("url", "ticket", "document"):
        return "not-implemented", f"Handrail does not look at a {type}"
    if type == "codebase":
        return _in_codebase(codebase, ref)
    if ref in outcomes.erased or not (event := records.get(ref)):
        return "not-checkable" if type == "environment" else "failing", "it is not in the ledger"
    if type == "environment":
        return _same_environment(event["data"] if event["kind"] == "environment" else {})
    if outcomes.is_retracted(ref):
        return "failing", f"it was {'invalidated' if ref in outcomes.invalidated else 'superseded'}"
    return "passing", "it is in the ledger and stands"


def _in_codebase(codebase: Repo | None, ref: str) -> Result:
    """A ref is a path, which may be followed by a line or by `:symbol`."""
    if codebase is None:
        return "not-checkable", "no repository was given"
    name, _, symbol = citations.without_line(ref).partition(":")
    if not name.isprintable() or not (path := codebase.relative(name)):
        return "not-checkable", "it is outside the repository"
    if not (name and os.path.exists(full := codebase.path(path))):
        return "failing", "the path is gone"
    if (
        symbol
        and os.path.isfile(full)
        and os.fsencode(symbol) not in (files.read_bytes(full) or b"")
    ):
        return "failing", f"{name} no longer holds {symbol}"
    return "passing", "it is in the repository"


def _same_environment(then: Mapping[str, object]) -> Result:
    now = redact_values(recording.environment())
    if not (compared := [key for key in now if key in then]):
        return "not-checkable", "the anchor names no observed environment"
    changes = [f"{key} was {then[key]}, is {now[key]}" for key in compared if then[key] != now[key]]
    return ("drifted", "; ".join(changes)) if changes else ("passing", "it is the same")


def compaction_nudge(records: Records, since: str | None) -> str:
    """A nudge asks; it never drafts the entry, and never writes."""
    is_active = records.find(since=_after(since), limit=1)
    return _BEFORE_COMPACTION if is_active else ""


def consequence_nudge(records: Records, since: str | None, subject: str) -> str:
    seen = records.find("permission", "denial", "tool_call", since=_after(since))
    lines = [line for event in seen if (line := _consequence_of(event))][:_SHOWN]
    for found in listing.bearing_on([subject], listing.live_constraints(records)):
        lines.append(f"constraint-match: {found.id} says: {found.title}")
    if not lines:
        return ""
    items = [f"- {strings.one_line(line, 300)}" for line in lines]
    closing = "If one of them matters later, say what you did and why with `handrail record`."
    return "\n".join(["These may have consequences that nobody has recorded:", *items, closing])


def _consequence_of(event: Record) -> str:
    id, data = event["id"], event["data"]
    if event["kind"] != "tool_call":
        answer = citations.text(data, "decision") or citations.text(data, "policy")
        return f"permission: {citations.text(data, 'tool')} {answer} (--anchor tool_use:{id})"
    found = _CHANGES_A_LIVE_SYSTEM.search(citations.text(data, "input"))
    return f"mutation: {found[0]} (--anchor runtime:{id})" if found else ""


def _after(since: str | None) -> str | None:
    if not since:
        return None
    if (ms := clock.parse_iso(since)) is None:
        raise Refused(
            "bad-time",
            f"--since {since!r} is not a time.",
            hint="Write it as 2026-01-31 or 2026-01-31T09:00:00Z.",
        )
    return clock.iso(ms + 1)


def claims(records: Records) -> list[Claim]:
    """Which sessions say that they are working in which checkout. Nothing waits on a claim."""
    newest = {event["session"]: event for event in records.find("path_claim")[::-1]}
    found = []
    for session, event in newest.items():
        checkout = citations.text(event["data"], "checkout")
        if not checkout or session_events.find(records, "session_end", session=session, limit=1):
            continue
        claim = Claim(id=event["id"], session=session, claimedAt=event["time"], checkout=checkout)
        for key in ("worktree", "branch"):
            if place := citations.text(event["data"], key):
                claim[key] = place
        ttl = citations.text(event["data"], "ttlSeconds") or _CLAIM_SECONDS
        if not (ttl.isascii() and ttl.isdigit() and len(ttl) < 12):
            found.append(claim | {"malformedTtl": True})
            continue
        ends = (clock.parse_iso(event["time"]) or 0) + int(ttl) * 1000
        if clock.now_ms() <= ends:
            found.append(claim | {"expiresAt": clock.iso(ends)})
    return found
