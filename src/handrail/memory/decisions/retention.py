"""Compaction: the one thing that removes entries. It changes no surviving entry's outcome."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import msgspec

from handrail.core import clock, files
from handrail.ledger import activity, citations, governed, outbox, segments
from handrail.ledger.records import Records
from handrail.ledger.schema import CarriedLink, Record
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.decisions import damage, entries, kinds, reminders, sharing
from handrail.memory.decisions.outcomes import Outcomes

_DAY_MS = 86_400_000


class Compaction(msgspec.Struct, rename="camel"):
    expired: list[str] = []
    tombstoned: list[str] = []
    pinned: list[str] = []
    downgraded: list[str] = []
    unclassified: list[str] = []
    tombstones_marked_purged: list[str] = []
    kept_for_outcomes: list[str] = []
    """Entries past their time that stay, since without them another would come back to life."""
    activity_expired: list[str] = []
    skipped: list[str] = []


def compact(
    ledger: Ledger, entry_days: int | None, observation_days: int | None, *, apply: bool
) -> Compaction:
    if apply and ledger.repo:
        outbox.drain_records(ledger.repo, ledger)
    with Records(ledger) as records:  # brought up to date first, so that writers wait less
        if not apply:
            return _plan(records, entry_days, observation_days)
        with segments.alone(ledger):
            records.refresh()
            report = _plan(records, entry_days, observation_days)
            _apply(records, report)
    if report.expired or report.tombstoned:
        governed.clear(ledger.folder)
        reminders.refresh(ledger)
    return report


def _cutoff(days: int | None) -> str:
    """The time at or before which an event has expired. Nothing is as early as the empty one."""
    return "" if days is None else clock.iso(max(0, clock.now_ms() - days * _DAY_MS))


def _plan(records: Records, entry_days: int | None, observation_days: int | None) -> Compaction:
    damage.refuse_if_any(records, "compact")
    outcomes, report = Outcomes.of_all(records), Compaction()
    cutoffs = dict.fromkeys(ENTRY_KINDS, _cutoff(entry_days))
    cutoffs |= dict.fromkeys(kinds.OBSERVATIONS, _cutoff(observation_days))
    cutoffs["reaffirmation"] = _cutoff(entry_days)
    old_entries, old_observations, staying = set[str](), set[str](), set[str]()
    constraints = filter(entries.is_remembered, records.find("constraint"))
    remembered = {event["id"] for event in constraints if not outcomes.is_retracted(event["id"])}
    for id, kind, time in records.rows("SELECT id, kind, time FROM records ORDER BY time, id"):
        if kind == "tombstone":
            continue
        if id in outcomes.erased:
            report.tombstoned.append(id)
        elif time <= cutoffs.get(kind, "") and id not in remembered:
            (old_entries if kind in ENTRY_KINDS else old_observations).add(id)
        else:
            staying.add(id)
            if kind not in cutoffs:
                report.unclassified.append(id)
    needed = needed_for_outcomes(outcomes, staying, old_entries)
    staying |= needed
    anchors: dict[str, list[str]] = defaultdict(list)
    sql = (
        f"SELECT id, json_extract(body, '$.data.anchors') FROM records WHERE kind IN {ENTRY_KINDS}"
    )
    for id, cited in records.rows(sql + " AND json_type(body, '$.data.anchors') = 'array'"):
        if id in staying:
            anchors[id] = citations.refs({"anchors": json.loads(cited)}, "anchors")
    cited = {ref for id in anchors.keys() - outcomes.invalidated for ref in anchors[id]}
    report.pinned = sorted(old_observations & cited)
    report.kept_for_outcomes = sorted(needed)
    report.expired = sorted((old_entries - needed) | (old_observations - cited))
    erased = set(report.tombstoned)
    going = erased | set(report.expired)
    report.downgraded = sorted(id for id, refs in anchors.items() if going.intersection(refs))
    report.tombstones_marked_purged = [
        event["id"]
        for event in records.find("tombstone")[::-1]
        if (target := citations.tombstoned(event))
        and event["data"].get("purged") is not True
        # With `carried` and no target, an earlier run was stopped before it could say so.
        and (target in erased or ("carried" in event and not records.get(target)))
    ]
    report.activity_expired = activity.expired(records.ledger)
    return report


def needed_for_outcomes(outcomes: Outcomes, staying: set[str], old: set[str]) -> set[str]:
    """Those of `old` without which something that stays would no longer read as retracted."""
    retractors, rests_on = defaultdict(list), defaultdict(list)
    for origin, type, target in outcomes.edges:
        if type in citations.RETRACTIONS:
            retractors[target].append(origin)
        elif type == "influences" and target in outcomes.invalidated:
            rests_on[origin].append(target)
    needed, seen = set[str](), set(staying)
    pending = [id for id in staying if outcomes.is_retracted(id)]
    while pending:
        id = pending.pop()
        # An entry in the middle of a chain holds the link to the next, so it stays too.
        needed |= old.intersection([*retractors[id], *([id] if rests_on[id] else [])])
        reached = {*retractors[id], *rests_on[id]} - seen
        seen |= reached
        pending += reached
    return needed


def _apply(records: Records, report: Compaction) -> None:
    """In an order that leaves every outcome as it was if the process dies between two files."""

    def each(ids: set[str], change: Callable[[Record], Record | None]) -> None:
        for path in records.files_holding(ids):
            if not segments.rewrite(path, partial(segments.edited, ids, change)):
                report.skipped = sorted({*report.skipped, path})
        records.refresh()

    def carry(event: Record) -> Record:
        erased = records.get(citations.text(event["data"], "target"))
        links = citations.links(erased["data"]) if erased else []
        carried = [CarriedLink(type=type, target=target) for type, target in links]
        return event | {"carried": carried} if erased else event

    going = {*report.expired, *report.tombstoned}
    sharing.forget(records, going)
    erased = set(report.tombstoned)
    tombstones = {e["id"]: citations.tombstoned(e) for e in records.find("tombstone")}
    each({id for id, target in tombstones.items() if target in erased}, carry)
    for layer in _layers(Outcomes.of_all(records), going):
        if not report.skipped:
            each(layer, lambda _: None)
    purged = [id for id in report.tombstones_marked_purged if not records.get(tombstones[id])]
    each(set(purged), lambda event: event | {"data": event["data"] | {"purged": True}})
    report.tombstones_marked_purged = [
        id for id in purged if (event := records.get(id)) and event["data"].get("purged")
    ]
    if report.skipped:
        report.expired = [id for id in report.expired if not records.get(id)]
        report.tombstoned = [id for id in report.tombstoned if not records.get(id)]
    for path in report.activity_expired:
        files.remove(path)


def _layers(outcomes: Outcomes, going: set[str]) -> list[set[str]]:
    """What retracts nothing goes first, and a retraction only after its target."""
    retracting = {origin for origin, type, _ in outcomes.edges if type in citations.RETRACTIONS}
    passing_on = {
        target
        for _, type, target in outcomes.edges
        if type == "influences" and target in outcomes.invalidated
    }
    return [going - retracting - passing_on, going & passing_on - retracting, going & retracting]
