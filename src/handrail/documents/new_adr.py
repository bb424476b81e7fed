"""Starting a decision record."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core import clock, git, paths, record_places, strings
from handrail.core.errors import Refused
from handrail.documents import adr, front_matter, numbering, scope
from handrail.edits.changes import Plan
from handrail.secrets.redaction import redact

_ITEM = re.compile(rf"(?:adr[-_ ]?)?(\d{{1,6}})(?:[#:](\d+))?(?::({'|'.join(adr.KINDS)}))?", re.I)


@dataclass(frozen=True)
class Draft:
    """Plain text. What is left empty gets a prompt for the author."""

    title: str
    status: str = "accepted"
    affects: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    context: Sequence[str] = ()
    ruling: str = ""
    consequences: Sequence[str] = ()
    rejected: Sequence[str] = ()
    entry: str = ""
    """The ledger entry that it was promoted from."""


def scaffold(plan: Plan, draft: Draft) -> tuple[str, str]:
    """Plan the next record, under `numbering.lock`, and return its id and path."""
    repo = plan.repo
    if not strings.one_line(draft.title):
        raise Refused("blank-title", "The title is blank.", hint="Say what was decided.")
    records = adr.load(repo)
    supersedes = [_supersession(word, records) for word in draft.supersedes]
    if earlier := next((r for r in records if draft.entry and r.entry == draft.entry), None):
        message = f"Entry {draft.entry} is already {earlier.id}."
        raise Refused("already-promoted", message, hint=f"Edit {earlier.path}.")
    folder = (
        os.path.dirname(records[-1].path)
        if records
        else [*record_places.adr_folders(repo), *paths.ADR_FOLDERS][0]
    )
    number = numbering.next_number(repo, folder)
    # A folder that numbers its files as 0007-title.md goes on doing so.
    bare = re.match(r"\d+", os.path.basename(records[-1].path)) if records else None
    stem = str(number).zfill(len(bare[0])) if bare else adr.name(number)
    words = strings.slug(redact(draft.title, secrets_only=True))
    path = f"{folder}/{stem}-{words or 'decision'}.md"
    plan.write(path, _text(adr.name(number), draft, supersedes))
    present = git.working_files(repo) if draft.affects else []
    for word in draft.affects:
        if phrase := scope.why_unmatched(repo, word, [word], present):
            plan.note(f"{phrase}. Correct it, unless its files are yet to be written.")
    return adr.name(number), path


def _supersession(word: str, records: list[adr.Adr]) -> dict[str, str | int]:
    if not (found := _ITEM.fullmatch(word.strip())):
        hint = "Write ADR-003 for a whole record, ADR-003#2 for a ruling, or ADR-003#2:narrowed."
        raise Refused("bad-supersedes", f"`{word}` does not name a record.", hint=hint)
    name = adr.name(int(found[1]))
    if all(record.id != name for record in records):
        raise Refused("no-such-adr", f"There is no {name}.", hint="Check the number.")
    item = {"adr": name, "ruling": found[2] and int(found[2]), "kind": (found[3] or "").lower()}
    return {key: value for key, value in item.items() if value}


def _prose(text: str) -> str:
    return strings.markdown(redact(text, secrets_only=True))


def _text(name: str, draft: Draft, supersedes: list[dict[str, str | int]]) -> str:
    def bullets(items: Sequence[str], prompt: str) -> str:
        return "\n".join(f"- {_prose(item)}" for item in items) or f"- {prompt}"

    front: dict[str, object] = {"affects": [*draft.affects], "supersedes": supersedes}
    if draft.entry:
        front["entry"] = draft.entry
    context = "\n\n".join(map(_prose, draft.context))
    ruling = _prose(draft.ruling) if draft.ruling else ""
    blocks = [
        f"# {name} — {_prose(draft.title)}",
        f"Status: **{draft.status}** · {clock.iso()[:10]}",
        "## Context",
        context or adr.PROMPTS["context"],
        "## Rulings",
        f"1. {ruling or adr.PROMPTS['ruling']}",
        "## Consequences",
        bullets(draft.consequences, adr.PROMPTS["consequences"]),
        "## Rejected",
        bullets(draft.rejected, adr.PROMPTS["rejected"]),
    ]
    return front_matter.render(front, "\n\n".join(blocks) + "\n")
