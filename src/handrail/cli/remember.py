"""`remember`."""

from __future__ import annotations

import os
from typing import TypedDict

import click

from handrail.cli import common
from handrail.cli.decisions import Strict, is_owner
from handrail.core import repo, strings
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import damage, entries, remembering
from handrail.memory.decisions.entries import Entry
from handrail.orient.packet import BUDGET


class Listed(TypedDict):
    id: str
    statement: str
    paths: list[str]
    author: str
    by: str | None
    disclosure: str
    time: str


@click.command("remember", cls=Strict)
@click.argument("words", nargs=-1)
@click.option(
    "--for", "paths", multiple=True, metavar="PATH", help="Tell it at the first edit there instead."
)
@click.option("--team", is_flag=True, help="Let `team push` share it. Default: private.")
@click.option("--forget", is_flag=True, help="Retract the one with these words, or this id.")
@click.option("--as-agent", is_flag=True, help="Mark it as an agent's, in any shell.")
def remember(
    words: tuple[str, ...], paths: tuple[str, ...], team: bool, forget: bool, as_agent: bool
) -> common.Reply:
    """Tell every later session a rule. Without WORDS, list what is remembered.

    Saying a rule again adds nothing, and saying it for more paths or for the team replaces the
    narrower one. Sent as a prompt, it must be one line that does not end in `?`, with any options
    before or after the words.

    \b
    handrail remember "never add runtime dependencies"
    handrail remember "amounts are integer cents" --for src/billing --team
    """
    found = repo.require()
    ledger = common.ledger(found)
    if not (words or paths or team or forget):
        return _listing(ledger)
    # The shell has expanded `"a sentence" --for src/*.py`, and all but one path look like words.
    if paths and words[1:] and " " in words[0] and all(map(os.path.lexists, words[1:])):
        words, paths = words[:1], paths + words[1:]
    said = " ".join(words)
    if not as_agent and is_owner(f"remember {said}"):
        ledger.actor.author = "human"
    if not forget:
        places = remembering.located(found, paths)
        reply = _kept(ledger, remembering.remember(ledger, said, places, team=team))
        absent = [path for path in places if not os.path.lexists(found.path(path))]
        reply.warnings += [f"There is no {path} yet." for path in absent]
        return reply
    if paths or team or not words:
        raise click.UsageError("--forget takes an id or the words, and nothing else.")
    return _forgotten(remembering.forget(ledger, said))


def _kept(ledger: Ledger, kept: remembering.Kept) -> common.Reply:
    entry = kept.entry
    when = f"at its first edit of {_places(entry)}" if entry.paths else "when it starts"
    reach = "It is private." if entry.disclosure == "private" else "`handrail team push` shares it."
    lines = [
        f"{'Remembered' if kept.is_new else 'Already remembered'}: {entry.summary()}",
        f"Every later session is told {when}." + ("" if entry.by else f" {reach}"),
        f"To take it back: `handrail remember --forget {entry.id}`",
    ]
    data = {"ok": True, **_listed(entry), "new": kept.is_new, "queued": kept.queued}
    crowding = [] if entry.paths else _crowding(entries.remembered(ledger))
    return common.Reply(data, "\n".join(lines), warnings=kept.warnings + crowding)


def _forgotten(gone: list[Entry]) -> common.Reply:
    lines = [f"Forgot: {entry.summary()}" for entry in gone]
    if any(entry.disclosure != "private" for entry in gone):
        lines.append("`handrail team push` tells the team.")
    return common.Reply({"ok": True, "forgotten": [*map(_listed, gone)]}, "\n".join(lines))


def _listing(ledger: Ledger) -> common.Reply:
    every, lines = entries.remembered(ledger), []
    for entry in reversed(every):
        facts = [entry.id, entry.time[:10], entry.disclosure]
        facts += [f"for {_places(entry)}"] if entry.paths else []
        lines += [entry.summary(), f"  {strings.one_line(' · '.join(facts))}"]
    nothing = 'Nothing is remembered. Try `handrail remember "never add runtime dependencies"`.'
    data = {"ok": True, "remembered": [*map(_listed, reversed(every))]}
    warnings = damage.caution(ledger) + _crowding(every)
    return common.Reply(data, "\n".join(lines) or nothing, warnings=warnings)


def _crowding(every: list[Entry]) -> list[str]:
    if not (left_out := remembering.for_packet(every, BUDGET).left_out):
        return []
    return [
        f"A session's packet has no room for {strings.some([entry.id for entry in left_out], 3)},"
        " so agents are sent to this list. Forget some, or move them to a path with --for."
    ]


def _places(entry: Entry) -> str:
    return strings.some(entry.paths)


def _listed(entry: Entry) -> Listed:
    return {
        "id": entry.id,
        "statement": entry.text("statement"),
        "paths": entry.paths,
        "author": entry.event["author"],
        "by": entry.by or None,
        "disclosure": entry.disclosure,
        "time": entry.time,
    }
