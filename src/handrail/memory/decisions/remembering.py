"""`remember`: a constraint in plain words, which holds until it is retracted."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from handrail.core import strings
from handrail.core.errors import Refused
from handrail.core.paths import is_within
from handrail.core.repo import Repo
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import entries
from handrail.memory.decisions.conflicts import wording
from handrail.memory.decisions.entries import REMEMBERED, Entry
from handrail.memory.decisions.outcomes import Outcomes
from handrail.memory.note import LONGEST_REMEMBERED
from handrail.secrets.redaction import redact

PACKET_SHARE = 2
"""They may take one part in this many of a packet."""


class Kept(NamedTuple):
    entry: Entry
    is_new: bool
    queued: bool
    warnings: list[str]


class Told(NamedTuple):
    """The lines of a packet, and the entries for which it had no room."""

    lines: list[str]
    left_out: list[Entry]


def remember(ledger: Ledger, words: str, paths: Sequence[str], *, team: bool) -> Kept:
    """As the ledger's actor, who is the owner only if their `author` is `human`."""
    from handrail.memory.decisions import recording  # a session start only reads

    statement = _statement(words)
    anchors = [{"type": "file", "ref": path} for path in paths]
    data = {"statement": statement, REMEMBERED: True} | ({"anchors": anchors} if paths else {})
    disclosure = "team" if team else "private"
    new = Entry(ledger.envelope("constraint", data, disclosure=disclosure), Outcomes(()))
    with recording.claiming_ids(ledger):  # or saying it twice at once would keep it twice
        same = _saying(entries.remembered(ledger), statement)
        if known := next((old for old in same if _makes_needless(old, new)), None):
            return Kept(known, False, False, [])
        replaced = next((old for old in same if _replaces(new, old)), None)
        data |= {"supersedes": replaced.event["id"]} if replaced else {}
        written = recording.add_remembered(ledger, data, disclosure)
    return Kept(Entry(written.event, Outcomes(())), True, written.queued, written.warnings)


def forget(ledger: Ledger, named: str) -> list[Entry]:
    """Retract the entry with this id, or those with these words."""
    from handrail.memory.decisions import recording

    every = entries.remembered(ledger)
    if not (found := [entry for entry in every if entry.id == named] or _saying(every, named)):
        message = f"Nothing is remembered as {strings.one_line(redact(named), 80)!r}."
        raise Refused("no-such-entry", message, hint="`handrail remember` lists the ids.")
    is_owner = ledger.actor.author == "human"
    for entry in sorted(found, key=lambda entry: entry.is_agents):  # so that a refusal comes first
        reason = "It is no longer wanted."
        recording.invalidate(ledger, entry.id, reason, entry.disclosure, by_owner=is_owner)
    return found


def for_packet(every: list[Entry], budget: int) -> Told:
    """Those for no path in particular, each whole: people's before agents', the newest first."""
    general = sorted((entry for entry in every if not entry.paths), key=lambda e: e.is_agents)
    once: dict[str, Entry] = {}
    for entry in general:
        once.setdefault(wording(entry.text("statement")), entry)
    told, room = Told([], []), budget // PACKET_SHARE
    for entry in once.values():
        line = f"- {entry.note().redacted().summary()}"
        if len(line) < room:
            told.lines.append(line)
            room -= len(line) + 1
        else:
            told.left_out.append(entry)
            room = 0  # or an agent's short note would take the place of the owner's long one
    return told


def located(repo: Repo, typed: Sequence[str]) -> list[str]:
    """Paths from the root, tried from the working folder first. The root itself is no path."""
    found = []
    for text in typed:
        name = text.strip().removesuffix("/**")
        tries = [repo.relative(name, base) for base in (os.getcwd(), repo.root)]
        existing = [path for path in tries if path and os.path.lexists(repo.path(path))]
        path = existing[0] if existing else tries[0]
        if not (name and path and path.isprintable()):
            message = f"`{strings.one_line(text, 80)}` is not in this repository."
            raise Refused("outside-project", message, hint=f"Give a path inside {repo.root}.")
        if not existing and set(name) & set("*?{"):
            message = f"--for takes a file or a folder, and `{name}` is a pattern."
            raise Refused("usage", message, hint="Name the folder, or repeat --for.")
        found.append(path)
    return [] if "." in found else sorted(set(found))


def _statement(words: str) -> str:
    if not (line := strings.one_line(words)):
        hint = 'Try `handrail remember "never add runtime dependencies"`.'
        raise Refused("no-statement", "There are no words to remember.", hint=hint)
    if len(line) > LONGEST_REMEMBERED:
        raise Refused(
            "too-long",
            f"That is {len(line)} characters, and the limit is {LONGEST_REMEMBERED}.",
            hint="Every session reads it, so say it shorter, or write an ADR: `handrail decide`.",
        )
    return line


def _saying(every: list[Entry], words: str) -> list[Entry]:
    wanted = wording(redact(strings.one_line(words)))
    return [entry for entry in every if wording(entry.text("statement")) == wanted]


def _reaches(wider: Entry, other: Entry) -> bool:
    inside = all(is_within(path, *wider.paths) for path in other.paths)
    return not wider.paths or (bool(other.paths) and inside)


def _makes_needless(old: Entry, new: Entry) -> bool:
    """The owner's word counts for more than an agent's, and then a shared one than a private."""

    def rank(entry: Entry) -> tuple[bool, bool]:
        return not entry.is_agents, entry.disclosure != "private"

    return _reaches(old, new) and rank(old) >= rank(new)


def _replaces(new: Entry, old: Entry) -> bool:
    """A private entry takes nothing from the team, nor an agent's from a person."""
    keeps_readers = old.disclosure in ("private", new.disclosure)
    return _reaches(new, old) and keeps_readers and old.is_agents >= new.is_agents
