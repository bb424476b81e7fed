"""`decide`."""

from __future__ import annotations

import os
from dataclasses import replace

import click

from handrail.cli import common
from handrail.core import repo
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.documents import new_adr, numbering
from handrail.documents.new_adr import Draft
from handrail.edits.changes import Plan
from handrail.memory.decisions import entries


@common.command("decide")
@click.argument("title", nargs=-1)
@click.option("--affects", multiple=True, metavar="PATH", help="A path or glob that it governs.")
@click.option("--supersedes", multiple=True, metavar="ADR-NNN[#RULING]", help="What it replaces.")
@click.option("--from", "entry", metavar="ID", help="Promote this ledger entry.")
@click.option("--proposed", is_flag=True, help="It is not accepted yet.")
@common.previews
def decide(
    title: tuple[str, ...],
    affects: tuple[str, ...],
    supersedes: tuple[str, ...],
    entry: str | None,
    proposed: bool,
    yes: bool,
    diff: bool,
) -> common.Reply:
    """Start the next architecture decision record, in the place and form of the others.

    A private ledger entry is refused by --from, because the record is committed.
    """
    if not title and not entry:
        raise click.UsageError("Give a title, or --from with a ledger entry's id.")
    found = repo.require()
    draft = _promoted(found, entry) if entry else new_adr.Draft("")
    draft = replace(
        draft,
        title=" ".join(title) or draft.title,
        status="proposed" if proposed else draft.status,
        affects=[*dict.fromkeys([*draft.affects, *(_from_root(found, path) for path in affects)])],
        supersedes=supersedes,
    )
    with numbering.lock(found, writing=yes):
        plan = Plan(found, "decide")
        name, path = new_adr.scaffold(plan, draft)
        after = f"Fill in {name}, and commit it with the change that it explains."
        return common.conclude(
            plan, yes=yes, diff=diff, data={"id": name, "path": path}, after=after
        )


def _from_root(found: Repo, path: str) -> str:
    """A path as typed in a subfolder; anything that is not there is taken from the root."""
    return (os.path.exists(path) and found.relative(path, os.getcwd())) or path


def _promoted(found: Repo, entry_id: str) -> Draft:
    entry = next(iter(entries.entries(common.ledger(found), "private", ids=[entry_id])), None)
    if entry is None:
        hint = "`handrail show` lists the ids."
        raise Refused("no-such-entry", f"The ledger has no entry {entry_id}.", hint=hint)
    if entry.disclosure not in ("team", "published"):
        message = f"Entry {entry_id} is private, and private text never goes into a file."
        raise Refused("private-entry", message, hint='Write it anew: `handrail decide "TITLE"`.')
    if not entry.live:
        message = f"Entry {entry_id} has been superseded or invalidated."
        raise Refused("retracted-entry", message, hint=f"`handrail trace {entry_id}` shows how.")
    effects = {"Reversibility": "reversibility", "Blast radius": "blastRadius"}
    return Draft(
        title=entry.title,
        affects=entry.paths,
        context=[*filter(None, map(entry.text, ("question", "rationale")))],
        ruling=entry.text("chosen") or entry.title,
        consequences=[f"{label}: {entry.text(k)}" for label, k in effects.items() if entry.text(k)],
        rejected=entry.rejected,
        entry=entry.id,
    )
