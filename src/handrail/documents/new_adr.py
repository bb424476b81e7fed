"""Starting a decision record."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from handrail.core import clock, files, git, paths, record_places, strings
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.documents import adr, adr_forms, document, front_matter, numbering, scope
from handrail.edits.changes import Plan
from handrail.secrets.redaction import redact

_ITEM = re.compile(rf"(?:adr[-_ ]?)?(\d{{1,6}})(?:[#:](\d+))?(?::({'|'.join(adr.KINDS)}))?", re.I)
_NAMING = re.compile(r"(\D*)(\d+)([-_])?")
_ABOVE_RECORDS = re.compile(r"(?:^|/)(?:docs?|\.?adrs?|decisions|architecture)(?:/.*)?$", re.I)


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
    folder = _folder(repo, records, draft.affects)
    beside = [record for record in records if os.path.dirname(record.path) == folder]
    latest = beside[-1] if beside else None
    number = numbering.next_number(repo, folder)
    family = [record.number for record in records if paths.is_within(record.path, _top(folder))]
    number = max([number, *(taken + 1 for taken in family)])
    words = strings.slug(redact(draft.title, secrets_only=True)) or "decision"
    # A folder that names its files as 0007-title.md, or as adr_007_title.md, goes on doing so.
    if named := _NAMING.match(os.path.basename(latest.path) if latest else ""):
        joint = named[3] or "-"
        path = f"{folder}/{named[1]}{number:0{len(named[2])}d}{joint}{words}.md"
    else:
        path = f"{folder}/{adr.name(number)}-{words}.md"
    template = _template(repo, folder)
    model = document.read(repo, latest.path) if latest else template
    if model and (template or adr_forms.is_foreign(model)):
        filling = _filling(number, draft, supersedes, beside, model)
        plan.write(path, adr_forms.text(model, template, filling))
    else:
        plan.write(path, _text(adr.name(number), draft, supersedes))
    present = git.working_files(repo) if draft.affects else []
    for word in draft.affects:
        if phrase := scope.why_unmatched(repo, word, [word], present):
            plan.note(f"{phrase}. Correct it, unless its files are yet to be written.")
    return adr.name(number), path


def _folder(repo: Repo, records: list[adr.Adr], affects: Sequence[str]) -> str:
    """That of the package which holds the first affected path, else the project's own."""
    if not records:
        return next(iter(record_places.adr_folders(repo)), paths.DECISIONS)

    def fit(record: adr.Adr) -> tuple[bool, int, int]:
        package = _ABOVE_RECORDS.sub("", os.path.dirname(record.path))
        holds = not package or bool(affects and paths.is_within(affects[0], package))
        return holds, len(package) if holds else 0, record.number

    return os.path.dirname(max(reversed(records), key=fit).path)


def _top(folder: str) -> str:
    """Records that are sorted into subfolders, such as `adr/archive`, share one series."""
    parent = os.path.dirname(folder)
    return parent if re.search(r"adr|decision", os.path.basename(parent), re.I) else folder


def _template(repo: Repo, folder: str) -> document.Document | None:
    for place in (folder, f"{folder}/templates", _top(folder)):
        for name in sorted(files.names_in(repo.path(place)), key=len):
            is_template = "template" in name.lower() and numbering.number_in(name) is None
            if is_template and name.lower().endswith(".md"):
                found = document.read(repo, f"{place}/{name}")
                return found if adr_forms.is_foreign(found) else None
    return None


def _filling(
    number: int,
    draft: Draft,
    supersedes: list[dict[str, str | int]],
    beside: list[adr.Adr],
    model: document.Document,
) -> adr_forms.Filling:
    is_lower = "accepted" in model.body and "Accepted" not in model.body
    parts = {
        "status": draft.status if is_lower else draft.status.capitalize(),
        "date": clock.iso()[:10],
        "context": "\n\n".join(map(_prose, draft.context)),
        "decision": _prose(draft.ruling) if draft.ruling else "",
        "consequences": _bullets(draft.consequences),
        "rejected": _bullets(draft.rejected),
    }
    front = {key: value for key, value in _front(draft, supersedes).items() if value}
    file_of = {record.id: os.path.basename(record.path) for record in beside}
    lines = None
    if not draft.entry and all(len(one) == 1 and one["adr"] in file_of for one in supersedes):
        links = (f"[{one['adr']}]({quote(file_of[str(one['adr'])])})" for one in supersedes)
        lists = {"Supersedes": links, "Affects:": map(strings.code, draft.affects)}
        lines = [f"{label} {said}" for label, items in lists.items() if (said := ", ".join(items))]
    return adr_forms.Filling(number, _prose(draft.title), parts, front, lines)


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


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {_prose(item)}" for item in items)


def _front(draft: Draft, supersedes: list[dict[str, str | int]]) -> dict[str, object]:
    front: dict[str, object] = {"affects": [*draft.affects], "supersedes": supersedes}
    return front | {"entry": draft.entry} if draft.entry else front


def _text(name: str, draft: Draft, supersedes: list[dict[str, str | int]]) -> str:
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
        _bullets(draft.consequences or [adr.PROMPTS["consequences"]]),
        "## Rejected",
        _bullets(draft.rejected or [adr.PROMPTS["rejected"]]),
    ]
    return front_matter.render(_front(draft, supersedes), "\n\n".join(blocks) + "\n")
