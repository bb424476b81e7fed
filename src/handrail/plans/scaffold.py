"""A new plan or review."""

from __future__ import annotations

import os

from handrail.core import clock, settings, strings
from handrail.core.errors import Refused
from handrail.documents import numbering
from handrail.edits.changes import Plan
from handrail.secrets.redaction import redact

_REVIEW = """## Scope and method

What was read or run, and what was not.

## Severity

- **High:** a concrete defect that blocks the change.
- **Medium:** to be fixed before the next release.
- **Low:** worth doing when someone is nearby.
"""
_PLAN = """## Scope

What this plan delivers, and what it leaves out.
"""


def create(plan: Plan, title: str, slices: list[str], *, review: bool, in_order: bool) -> str:
    """Plan the new document, and return its path. Hold `numbering.lock` until it is applied."""
    if not all(map(strings.one_line, [title, *slices])):
        raise Refused("blank-title", "A title is blank.", hint="Say in a few words what it is for.")
    title, *slices = (redact(text, secrets_only=True) for text in (title, *slices))
    places = settings.current(plan.repo).plans
    folder = places.reviews if review else places.folder
    number = f"{numbering.next_number(plan.repo, folder):04d}"
    kind, letter = ("Review", "R") if review else ("Plan", "S")
    titles = [strings.markdown(text) for text in slices or ["Name the first slice"]]
    lines = [
        f"# {kind} {number} — {strings.markdown(title)}\n",
        f"Status: **queued** · created {clock.iso()[:10]}\n",
        _REVIEW if review else _PLAN,
        "## Tracker\n",
        "<!-- prettier-ignore -->",  # or a longer cell would change every row, and conflict
        "| ID | Slice | State | Depends on | SHA / evidence |",
        "| --- | --- | --- | --- | --- |",
    ]
    for n, text in enumerate(titles, 1):
        needs = f"{letter}{n - 1}" if in_order and n > 1 else "none"
        lines.append(f"| {letter}{n} | {text} | Queued | {needs} | |")
    for n, text in enumerate(titles, 1):
        lines.append(f"\n### {letter}{n} — {text}\n\nWhat changes, and the check that proves it.")
    path = os.path.normpath(f"{folder}/{number}-{strings.slug(title) or kind.lower()}.md")
    plan.write(path, "\n".join(lines) + "\n")
    return path
