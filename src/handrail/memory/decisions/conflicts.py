"""Decisions in force that answer one question differently, where one of them came from the team."""

from __future__ import annotations

import json
import unicodedata
from collections import defaultdict
from itertools import combinations

from handrail.core.paths import is_within
from handrail.ledger import citations
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.memory.decisions import team_ids
from handrail.memory.decisions.outcomes import Outcomes

_QUESTIONS = """
    SELECT id, json_extract(body, '$.data.question'), json_extract(body, '$.data.supersedes')
    FROM events WHERE kind = 'decision' AND json_type(body, '$.data.chosen') = 'text'
    ORDER BY time DESC
"""
_MOST_COMPARED = 50


def wording(text: str) -> str:
    """The same for texts that differ only in case, spacing and their closing mark."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(" .?!。")


def rivals(records: Records) -> dict[str, list[Record]]:
    """By the stored id of each decision in a conflict, those that it conflicts with."""
    if not records.rows("SELECT 1 FROM writers WHERE source = ? LIMIT 1", team_ids.SOURCE):
        return {}
    # Two decisions are on one question if they ask the same, or replace the same entry.
    asked: dict[tuple[int, str], list[str]] = defaultdict(list)
    for id, *questions in records.rows(_QUESTIONS):
        for way, question in enumerate(questions):
            if isinstance(question, str) and question.strip():
                asked[way, wording(question)].append(id)
    groups = [ids for ids in asked.values() if len(ids) > 1]
    in_force = _in_force(records, [id for ids in groups for id in ids])
    found: dict[str, dict[str, Record]] = defaultdict(dict)
    for ids in groups:
        events = [in_force[id] for id in ids if id in in_force][:_MOST_COMPARED]
        for one, other in combinations(events, 2):
            if _disagree(one, other):
                found[one["id"]][other["id"]], found[other["id"]][one["id"]] = other, one
    return {id: [*others.values()] for id, others in found.items()}


def _in_force(records: Records, ids: list[str]) -> dict[str, Record]:
    outcomes = Outcomes.of(records, ids)
    events = records.select("WHERE id IN (SELECT value FROM json_each(?))", json.dumps(ids))
    return {
        event["id"]: event
        for event in events
        if outcomes.name(event) in ("unknown", "held") and event["id"] not in outcomes.erased
    }


def _disagree(one: Record, other: Record) -> bool:
    """One question may have one answer for the server and another for the client."""
    ours, theirs = citations.paths(one), citations.paths(other)
    overlap = any(is_within(a, b) or is_within(b, a) for a in ours for b in theirs)
    answers = {wording(citations.text(event["data"], "chosen")) for event in (one, other)}
    is_shared = team_ids.is_pulled(one) or team_ids.is_pulled(other)
    return is_shared and len(answers) > 1 and (overlap or not (ours and theirs))
