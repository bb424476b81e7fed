"""The ambient workflow: a reminder at the prompt, and one closure pass at most. Writes no entry."""

from __future__ import annotations

import re
from typing import NotRequired, TypedDict

from handrail.core import clock, files, state, strings
from handrail.harnesses.events import Event, Verdict
from handrail.memory.journal import closure, keeping, selection, store

_TURNS = "journal-turns"
_TURNS_KEPT = 100
_SECTIONS = "what was done, then `## Current State` and `## Next Steps`"
_HOW = "`handrail work entry --title TITLE` (Markdown on stdin; it prints the closing marker)"


class _Turn(TypedDict):
    """What the stop needs to know of a session's latest prompt."""

    at: int
    """When it came; 0 when no prompt was seen."""
    off: bool
    told: NotRequired[str | None]
    """The work item of which the session has been reminded."""
    asked: NotRequired[bool]
    """Set once this turn has had its closure pass."""


def opted_out(prompt: str) -> bool:
    """Whether a request says `journal: off`."""
    return re.search(r"\bjournal\s*:\s*off\b", prompt, re.I) is not None


def _turn_file(event: Event) -> str:
    return event.repo.worktree_state(_TURNS, files.safe_name(event.session) + ".json")


def _turn(event: Event) -> _Turn:
    return state.load_shaped(_turn_file(event), _Turn(at=0, off=False))


def prompt(event: Event) -> Verdict | None:
    if event.synthetic or event.subagent:
        return None
    mode, journal = event.settings.journal.closure, store.open(event.repo)
    if slug := journal.selected(event.session):
        selection.inherit(event.repo, event.session, slug)
    if mode == "off":
        return None
    is_off = opted_out(event.prompt)
    if not (slug or is_off or mode == "always"):
        files.remove(_turn_file(event))  # an item may yet be made in this turn
        return None
    told = _turn(event).get("told")
    turn: _Turn = {"at": clock.now_ms(), "off": is_off, "told": told if is_off else slug}
    state.save_cache(_turn_file(event), turn)
    if told is None:
        state.forget_old(event.repo.worktree_state(_TURNS), keep=_TURNS_KEPT)
    if is_off:
        return Verdict(
            context="Handrail: the journal opt-out applies to this request. Do not read or write "
            "the journal unless asked to, and end with <!-- journal-status: off -->"
        )
    if told == slug and mode != "always":
        return None
    when = "each reply" if mode == "always" else "a reply that changed files"
    active = f"Active work: {slug}." if slug else "No valid active work is selected."
    return Verdict(
        context=f"Handrail journal. {active} Classify each request. After a meaningful change, "
        f"validate it and run {_HOW}. Read-only or trivial work needs no entry. End {when} with "
        "that marker or <!-- journal-status: not-needed -->"
    )


def stop(event: Event) -> Verdict | None:
    if keeping.is_linked(event.repo):  # it may be removed before the next `work` command
        keeping.copy_out(event.repo)
    mode = event.settings.journal.closure
    if mode == "off" or event.after_block or event.subagent or not event.can_hold:
        return None
    journal = store.open(event.repo)
    slug = journal.selected(event.session)
    if not (slug or mode == "always"):
        return None
    turn = _turn(event)
    reason = "" if "asked" in turn else _unclosed(event, journal, slug, turn)
    if not reason:
        return None
    if turn["at"]:  # some harnesses never say that a stop follows a block
        turn["asked"] = True
        state.save_cache(_turn_file(event), turn)
    return Verdict(block=reason)


def _unclosed(event: Event, journal: store.Store, slug: str | None, turn: _Turn) -> str:
    """Why the turn needs its closure pass; empty if it does not."""
    if found := closure.marker(event.message or ""):
        if found.status != "closed" or closure.names_entry(journal, found.path):
            return ""
        return (
            "Handrail: a `closed` marker must name an existing spine entry under "
            f".journal/work/<work>/journal/ that is not empty. Write it with {_HOW}."
        )
    is_seen = event.message is not None
    always = is_seen and event.settings.journal.closure == "always"
    if turn["off"]:
        return f"Handrail: end the reply with {closure.OFF}" if always else ""
    if not (always or event.changed):
        return ""
    if not is_seen and slug and turn["at"] and closure.written_since(journal, slug, turn["at"]):
        return ""
    what = f" This turn changed {strings.some(event.changed, 3)}." if event.changed else ""
    return (
        f"Handrail: journal closure checkpoint.{what} If meaningful state changed and no entry "
        f"says so yet, run {_HOW}, with {_SECTIONS}. Record failed checks as "
        f"failed. End your reply with that marker, or else with {closure.NOT_NEEDED}"
    )
