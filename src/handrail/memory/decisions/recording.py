"""Writing entries, retractions, tombstones and observations."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple, Unpack

from handrail.core import files, workspaces
from handrail.core.errors import Refused
from handrail.core.paths import OUTBOX
from handrail.ledger import citations, outbox, writer
from handrail.ledger.kinds import reaffirmations
from handrail.ledger.records import Records
from handrail.ledger.schema import EnvelopeFields, Record
from handrail.ledger.writer import Actor, Ledger
from handrail.memory.decisions import code, entries, kinds, team_ids
from handrail.memory.decisions.entries import ENTRY_FIELDS
from handrail.memory.decisions.outcomes import Outcomes


class Written(NamedTuple):
    event: Record
    queued: bool
    """It waits in the outbox, because a sandbox forbids the ledger's folder."""
    warnings: list[str]
    absent: list[str]
    """The ids that it refers to and the workspace does not hold."""


def record(
    ledger: Ledger,
    kind: str,
    fields: kinds.TypedFields,
    *,
    id: str = "",
    subject: str = "",
    anchors: Sequence[str] = (),
    influences: Sequence[str] = (),
    supersedes: str = "",
    invalidates: str = "",
    disclosure: str = "team",
    context: str = "",
    by_owner: bool = False,
) -> Written:
    kind = _required(kind, "--kind")
    if kind in (*kinds.OBSERVATIONS, "tombstone"):
        raise Refused(
            "not-an-entry",
            f"{kind} is not a kind of entry.",
            hint=f"Use one of {', '.join(ENTRY_FIELDS)}, or see `handrail ledger --help`.",
        )
    stated = kinds.fields_of(kind, ENTRY_FIELDS, fields)
    places = [kinds.anchor(text) for text in anchors if text.strip()]
    sources = [kinds.influence(text) for text in influences if text.strip()]
    for source in sources:
        if source["type"] == "journal":
            source["ref"] = _stored_id(ledger, source["ref"])
    extras = {
        "supersedes": _retractable(ledger, supersedes.strip(), by_owner),
        "invalidates": _retractable(ledger, invalidates.strip(), by_owner),
        "anchors": places,
        "influences": sources,
    }
    data = {**stated, **{name: value for name, value in extras.items() if value}}
    for field in citations.RETRACTIONS:
        if data.get(field) == id.strip():
            raise Refused(
                "retracts-itself",
                f"--{field} names this entry's own id, and an entry cannot retract itself.",
                hint="Give the id of the earlier entry, and a new id or none for this one.",
            )
    subject, remembered = subject.strip(), None
    if ledger.repo and kind in ENTRY_FIELDS:
        remembered = code.remember(ledger.repo, subject, citations.refs(data, "anchors", "file"))
        subject = _portable(ledger, subject)
        for anchor in places:
            if anchor["type"] == "file":
                anchor["ref"] = _portable(ledger, anchor["ref"])
    written = _write(
        ledger,
        kind,
        data,
        id=id,
        context=context,
        subject=subject,
        disclosure=disclosure,
        code=remembered,
    )
    if kind not in ENTRY_FIELDS:
        known = ", ".join(ENTRY_FIELDS)
        written.warnings.append(f"WARNING: kind {kind!r} is not one of the known kinds ({known})")
    if "expiry" in data and entries.expiry(citations.text(data, "expiry")) is None:
        written.warnings.append("WARNING: --expiry is not a date like 2027-03-31, so it never ends")
    return written


def add_remembered(ledger: Ledger, data: Mapping[str, object], disclosure: str) -> Written:
    """Its id is short enough to type, and random, so that no colleague's is the same."""
    id = f"r-{os.urandom(4).hex()}"
    return _store(ledger, ledger.envelope("constraint", data, id=id, disclosure=disclosure))


def invalidate(
    ledger: Ledger, target: str, reason: str, disclosure: str = "team", *, by_owner: bool = False
) -> Written:
    target = _retractable(ledger, _required(target, "An id"), by_owner)
    data = {"invalidates": target, "rationale": _required(reason, "--reason")}
    if known := _remembered(ledger, target):
        # The reason is likely to repeat the words.
        disclosure = "private" if known["disclosure"] == "private" else disclosure
    writing = ledger if known and not by_owner else _by_hand(ledger)
    return _write(writing, "decision", data, disclosure=disclosure)


def _retractable(ledger: Ledger, id: str, by_owner: bool) -> str:
    """The stored id of an entry that this caller may retract."""
    known = None if by_owner else _remembered(ledger, id)
    if known and known["author"] == "human":
        raise Refused(
            "owners-entry",
            f"A person asked for {id} to be remembered, so an agent cannot retract it.",
            hint=f"Ask the owner to send this as a prompt: `handrail remember --forget {id}`.",
        )
    return _stored_id(ledger, id)


def _remembered(ledger: Ledger, id: str) -> Record | None:
    if not id:
        return None
    with Records(ledger) as records:
        event = records.get(team_ids.stored_id(records, id))
    return event if event and entries.is_remembered(event) else None


def _stored_id(ledger: Ledger, id: str) -> str:
    if team_ids.plain(id) == id:
        return id
    with Records(ledger) as records:
        return team_ids.stored_id(records, id)


def reaffirm(ledger: Ledger, id: str) -> list[str]:
    """Say that an entry holds for its files as they are now. Returns those that had changed."""
    entry = next(iter(entries.entries(ledger, "private", ids=[id])), None)
    if entry is None or ledger.repo is None:
        message = f"This repository's ledger has no entry {id}."
        raise Refused("no-such-entry", message, hint="`handrail show` lists the ids.")
    if not entry.live:
        message = f"Entry {id} has been superseded or invalidated."
        raise Refused("retracted-entry", message, hint=f"`handrail trace {id}` shows how.")
    with Records(ledger) as records:
        entries.locate(records, [entry])
    if gone := [place.path for place in entry.code if place.state == "gone"]:
        hint = f"Record it for the code that took its place, with --supersedes {id}."
        raise Refused("code-gone", f"Entry {id} is about {gone[0]}, which is gone.", hint=hint)
    changed = [place.path for place in entry.code if place.state == "changed"]
    if changed:
        reaffirmations.add(ledger, entry.event["id"], code.as_now(ledger.repo, entry.code))
    return changed


def tombstone(ledger: Ledger, target: str, reason: str) -> Written:
    target = _stored_id(ledger, _required(target, "An id"))
    data = {"target": target, "reason": _required(reason, "--reason")}
    return _write(_by_hand(ledger), "tombstone", {**data, "purged": False})


def observe(
    ledger: Ledger, kind: str, fields: kinds.TypedFields, **stated: Unpack[EnvelopeFields]
) -> Written:
    if kind not in kinds.OBSERVATION_FIELDS:
        if kind in ENTRY_FIELDS:
            why = "is a kind of entry, which `handrail record` writes"
        elif kind in kinds.OBSERVATIONS:
            why = "is written by Handrail itself, never by a caller"
        else:
            why = "is not a kind of observation"
        hint = f"Use one of {', '.join(kinds.OBSERVATION_FIELDS)}."
        raise Refused("not-an-observation", f"{kind!r} {why}.", hint=hint)
    data = kinds.fields_of(kind, kinds.OBSERVATION_FIELDS, fields)
    ledger.actor.provenance = "hook"
    return _write(
        ledger, kind, {**(environment() if kind == "environment" else {}), **data}, **stated
    )


def environment() -> dict[str, str]:
    return {
        "interpreter": sys.executable,
        "version": sys.version.split()[0],
        "platform": f"{sys.platform}-{os.uname().machine}",
    }


@contextmanager
def claiming_ids(ledger: Ledger) -> Iterator[None]:
    """Held from finding that an id is free until it is written. A sandbox must do without."""
    with ExitStack() as stack:
        try:
            stack.enter_context(files.Lock(os.path.join(ledger.folder, "ids.lock")))
        except OSError as error:
            if not files.is_forbidden(error):
                raise
        yield


def _write(
    ledger: Ledger, kind: str, data: Mapping[str, object], **stated: Unpack[EnvelopeFields]
) -> Written:
    id = stated["id"] = (stated.get("id") or "").strip()
    stated["context"] = stated.get("context", "").strip() or "coding"
    with claiming_ids(ledger) if id else ExitStack():
        return _store(ledger, ledger.envelope(kind, data, **stated), is_chosen=bool(id))


def _store(ledger: Ledger, plain: Record, *, is_chosen: bool = False) -> Written:
    try:
        event = writer.redacted(plain)
        if event["id"] != plain["id"] or not event["id"].isprintable():
            raise Refused(
                "bad-id",
                "The id holds a control character, a secret or an address.",
                hint="Use a plain id, or leave out --id.",
            )
        warnings, absent = _check_ids(ledger, event, is_chosen=is_chosen)
        queued = not outbox.store_or_queue(ledger, event)
    except writer.TooLarge as error:
        with suppress(OSError):
            ledger.append("void", {"reason": "redaction failed", "detail": error.message})
        raise
    if queued:
        warnings.append(
            f"The ledger takes no writes from here, so this is queued in the outbox"
            f" ({OUTBOX}). Readers see it now, and the next hook moves it in."
        )
    elif ledger.repo and len(set(ledger.names())) > 1:  # the workspace that its settings name
        workspaces.note_member(ledger.repo, ledger.workspace)
    if event != plain:
        warnings.append("A secret, an e-mail address or a home folder in it was redacted.")
    return Written(event, queued, warnings, absent)


def _check_ids(ledger: Ledger, event: Record, *, is_chosen: bool) -> tuple[list[str], list[str]]:
    id, cited = event["id"], [(type, target) for _, type, target in citations.edges(event)]
    if not (is_chosen or cited):
        return [], []
    with Records(ledger) as records:
        if is_chosen and (records.get(id) or id in Outcomes.of(records, [id]).erased):
            raise Refused(
                "id-taken",
                f"An entry with id {id} already exists in this workspace, and was left as it is.",
                hint=f"Use another id or none. To replace that entry, add --supersedes {id}.",
            )
        targets = {target: records.get(target) for _, target in cited}
    absent = sorted(target for target, found in targets.items() if not found)
    warnings = [f"WARNING: no entry with id {id} is present in this workspace" for id in absent]
    for type, target in cited:
        cited_event = targets[target]
        is_private = cited_event is not None and cited_event["disclosure"] == "private"
        if type == "invalidates" and is_private and event["disclosure"] != "private":
            warnings.append(
                f"WARNING: {target} is private, but this retraction ({id}) and its reason"
                f" are {event['disclosure']}"
            )
    return warnings, absent


def _by_hand(ledger: Ledger) -> Ledger:
    return Ledger(ledger.workspace, Actor("-", agent="-", author="human"), ledger.repo)


def _portable(ledger: Ledger, ref: str) -> str:
    """A path that is absolute, or climbs from the working folder, means nothing elsewhere."""
    is_local = ref.startswith(("/", "../"))
    return (is_local and ledger.repo and ledger.repo.relative(ref, os.getcwd())) or ref


def _required(value: str, name: str) -> str:
    if not value.strip():
        raise Refused("usage", f"{name} is required, and cannot be blank.", hint="Give it a value.")
    return value.strip()
