"""What leaves a ledger for the team, and what comes back. Nothing here touches a remote.

An entry may be stored under one id here and another there (see `team_ids`), so links are translated
on the way, and a retraction never hits the wrong entry.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable
from typing import Final, cast

from handrail.core import state
from handrail.ledger import citations, envelope, writer
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.writer import ENTRY_KINDS, Actor, Ledger
from handrail.memory.decisions import team_ids
from handrail.memory.decisions.outcomes import Outcomes
from handrail.memory.decisions.team_ids import uid
from handrail.secrets.redaction import MARK

Shared = dict[str, Record]
"""Entries by uid."""

FORGOTTEN = "forgotten.json"
_BARE: Final = "bare"
_TRAVELS = (
    *("schemaVersion", "id", "source", "sourceEpoch", "time", "workspace", "session", "agent"),
    *("author", "provenance", "harness", "context", "capabilities", "kind", "subject", "data"),
    *("disclosure", "code", "by"),
)


class LocalEntries:
    """A ledger's entries, as sharing sees them."""

    def __init__(self, records: Records) -> None:
        events = records.select(f"WHERE kind IN {ENTRY_KINDS} ORDER BY time, id")
        self.entries: Shared = {uid(event): event for event in events}
        self.outcomes = Outcomes.of_all(records).without_erased_edges()
        self.taken = {id for (id,) in records.rows("SELECT id FROM events")} | self.outcomes.erased
        stored = state.load(os.path.join(records.ledger.folder, FORGOTTEN)) or {}
        self.forgotten: dict[str, str] = stored.get("entries", {})
        """The id that each compacted entry had, by uid."""

    def ids(self) -> dict[str, str]:
        return self.forgotten | {key: event["id"] for key, event in self.entries.items()}

    def may_leave(self, event: Record) -> bool:
        return envelope.visible(event, "team") and event["id"] not in self.outcomes.erased


def forget(records: Records, ids: set[str]) -> None:
    """Note the entries that compaction removes, so that a pull does not bring them back."""
    clause = f"WHERE +kind IN {ENTRY_KINDS} AND id IN (SELECT value FROM json_each(?))"
    if events := records.select(clause, json.dumps([*ids])):
        with state.Update(os.path.join(records.ledger.folder, FORGOTTEN)) as stored:
            stored.setdefault("entries", {}).update({uid(event): event["id"] for event in events})


def outgoing(local: LocalEntries, remote: Shared, name: str) -> Shared:
    """What the remote lacks, in the form in which it may leave. `name` is this person's."""
    new = {k: e for k, e in local.entries.items() if k not in remote and local.may_leave(e)}
    taken = {event["id"] for event in remote.values()}
    # A link to an entry that stays here gives away neither its id nor a match for someone else's.
    names = {
        id: remote[key]["id"] if key in remote else f"unshared-{key[:12]}"
        for key, id in local.ids().items()
    }
    for key, event in new.items():
        names[event["id"]] = _claim(_without_machine(event["id"], event), key, taken)
    leaving = {key: _leaving(_relinked(event, names)) for key, event in new.items()}
    leaving |= _bare_facts(local, remote | leaving)
    for key, event in leaving.items():
        if name and not (key in new and team_ids.is_pulled(new[key])):
            event["by"] = name
    return leaving


def incoming(local: LocalEntries, remote: Shared, workspace: str) -> list[Record]:
    """What the ledger lacks, ready to store."""
    known, taken = local.ids(), set(local.taken)
    ordered = sorted(remote.items(), key=lambda item: (envelope.instant(item[1]), item[0]))
    new = {key: event for key, event in ordered if key not in known}
    names = {remote[key]["id"]: id for key, id in known.items() if key in remote}
    names |= {f"unshared-{key[:12]}": id for key, id in known.items()}
    for key, event in new.items():
        names[event["id"]] = _claim(event["id"], key, taken)
    arriving = []
    for key, event in new.items():
        event = _anonymous(_relinked(event, names)) | {"workspace": workspace, team_ids.UID: key}
        if event.get(_BARE):
            if all(_holds(local.outcomes, *link) for link in citations.links(event["data"])):
                continue
            event["disclosure"] = "private"  # as on its author's machine, a digest omits it
        arriving.append(event)
    # Retractions first, so that a pull that is cut short leaves nothing wrongly alive.
    return sorted(arriving, key=lambda event: not citations.links(event["data"]))


def is_bare(event: Record) -> bool:
    return bool(event.get(_BARE))


def accept(data: bytes) -> Record | None:
    """A teammate's entry, redacted; None for anything that should not have been shared."""
    try:
        event = envelope.parse(data)
        if event["kind"] in ENTRY_KINDS and envelope.visible(event, "team"):
            return writer.redacted(event)
    except (ValueError, writer.TooLarge):
        pass
    return None


def _bare_facts(local: LocalEntries, shared: Shared) -> Shared:
    """A retraction without a reason, for each shared entry that only a private one brings down."""
    facts: Shared = {}
    ids = local.ids()
    direct = {target for _, type, target in local.outcomes.edges if type != "influences"}
    for directly in (True, False):  # the first round's facts may spread as far as is needed
        seen = Outcomes(e for event in (shared | facts).values() for e in citations.edges(event))
        for key, event in shared.items():
            # An entry may be retracted here by its id before it has been pulled.
            id = ids.get(key, "" if event["id"] in local.taken else event["id"])
            for type in citations.RETRACTIONS if (id in direct) == directly else ():
                if _holds(local.outcomes, type, id) and not _holds(seen, type, event["id"]):
                    fact = fact_uid(type, key)
                    facts[fact] = _fact(fact, type, event["id"])
    return facts


def fact_uid(type: str, key: str) -> str:
    """The uid of the bare retraction of the entry whose uid is `key`."""
    return team_ids.digest([type, key])


def _fact(key: str, type: str, target: str) -> Record:
    blank = Ledger("team", Actor(author="human"))
    event = blank.envelope("decision", {type: target}, id=f"retraction-{key[:12]}")
    return _anonymous(event) | {"disclosure": "team", _BARE: True}


def _holds(outcomes: Outcomes, type: str, id: str) -> bool:
    return id in (outcomes.invalidated if type == "invalidates" else outcomes.superseded)


def _claim(id: str, key: str, taken: set[str]) -> str:
    while id in taken:
        id = team_ids.suffixed(id, key)
    taken.add(id)
    return id


def _relinked(event: Record, names: dict[str, str]) -> Record:
    data = dict(event["data"])
    for field in citations.RETRACTIONS:
        if target := citations.text(data, field):
            data[field] = names.get(target, target)
    if influences := citations.objects(data, "influences"):
        data["influences"] = [
            item | {"ref": names[ref]}
            if (ref := citations.text(item, "ref")) in names and item.get("type") == "journal"
            else item
            for item in influences
        ]
    return event | {"id": names[event["id"]], "data": data}


def _anonymous(event: Record) -> Record:
    return event | {"source": team_ids.SOURCE, "workspace": "team", "session": "-", "agent": "-"}


def _leaving(event: Record) -> Record:
    """Only listed keys leave. Redaction runs again, for entries that another tool wrote."""
    anonymous = _anonymous(event)
    kept = {key: anonymous.get(key) for key in _TRAVELS if key in anonymous}
    for key in kept.keys() & {"subject", "data", "context", "harness"}:
        kept[key] = _each_text(kept[key], lambda text: _without_machine(text, event))
    return writer.redacted(cast(Record, kept))


def _without_machine(text: str, event: Record) -> str:
    """Without this machine's home folder and name, or the name of the one that wrote the event."""
    if len(home := os.path.expanduser("~").rstrip("/")) > 1 and home in text:
        text = re.sub(rf"(?<![\w.-]){re.escape(home)}(?![\w-])", f"/{MARK}", text)
    for host in _names([os.uname().nodename, *event["source"].split("/")[1:2]]):
        if host in text.lower():
            text = re.sub(rf"(?i)(?<![^\W_]){re.escape(host)}(?![^\W_])", MARK, text)
    return text


def _names(hosts: Iterable[str]) -> list[str]:
    forms = [form.lower() for host in hosts for form in (host, host.partition(".")[0])]
    return [form for form in forms if len(form) > 2 and form != "localhost"]


def _each_text(value: object, change: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
