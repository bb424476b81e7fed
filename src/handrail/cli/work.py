"""`handrail work`: the work journal."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from handrail.cli import common, work_text
from handrail.core import repo, settings, strings
from handrail.core.errors import Refused
from handrail.memory.journal import (
    audit,
    closure,
    documents,
    entries,
    items,
    links,
    reconcile,
    resume,
    selection,
    store,
    visibility,
)
from handrail.memory.journal.graph import Graph
from handrail.memory.journal.search import WorkIndex
from handrail.memory.journal.store import (
    FOLDER_OF,
    FOLDERS,
    RELATIONS,
    SPINE,
    STATUSES,
    VISIBILITIES,
    Store,
)

if TYPE_CHECKING:
    from handrail.memory.journal.store import EntryType, Relation, Status, Visibility

_work_option = click.option("--work", metavar="NAME", help="Default: the selected work item.")
_all_option = click.option("--all", "every", is_flag=True, help="Every work item.")


def _open(session: str | None) -> tuple[Store, str]:
    here = repo.find_or_folder()
    return store.open(here), common.actor(here, session).session


def _slug(journal: Store, name: str | None, session: str) -> str | None:
    """The work item named, else the one selected, if any."""
    if name is None:
        return journal.selected(session)

    return items.find(journal, name)


def _reply(
    data: Mapping[str, object], text: str, warnings: list[str] | None = None
) -> common.Reply:
    return common.Reply({"ok": True, **data}, text, warnings=warnings)


@common.group("work")
def work() -> None:
    """Keep the work journal: Markdown under .journal/. You give the prose; ids, links, the
    timeline and the evidence are filled in.

    An ENTRY is named by its id, its path, or any part of its file name that only it has.
    """


@work.command("new")
@click.argument("title", nargs=-1, required=True)
@click.option("--objective", default="", help="What the work is for, in a sentence or two.")
@click.option("--draft", is_flag=True, help="Start it as a draft.")
@common.session_option
def new(title: tuple[str, ...], objective: str, draft: bool, session: str | None) -> common.Reply:
    """Start a work item, and select it.

    The title of an item that is still open is refused.
    """
    journal, session = _open(session)
    seen_by = settings.current(journal.repo).journal.visibility
    item = items.create(
        journal, " ".join(title), objective, "draft" if draft else "active", seen_by, session
    )
    note = visibility.explain(journal, item.work, seen_by)
    data = item.fields | {"path": journal.shown(item.key), "note": note}
    return _reply(data, f"Started and selected {item.work}.\n{note}")


@work.command("list")
@click.argument("name", required=False)
@common.session_option
def list_(name: str | None, session: str | None) -> common.Reply:
    """List the work items, or the entries of the one named."""
    journal, session = _open(session)
    warnings = [journal.problem.message] if journal.problem else []
    if name is None:
        found = items.listing(journal, session)
        return _reply({"items": found}, work_text.items(found), warnings=warnings)
    slug = items.find(journal, name)
    with WorkIndex(journal.repo) as index:
        rows = [index.marked(r) for at in FOLDERS for r in index.entries(slug, at)[::-1]]
    return _reply({"slug": slug, "entries": rows}, work_text.entries(slug, rows), warnings=warnings)


@work.command("switch")
@click.argument("name", nargs=-1)
@click.option("--none", is_flag=True, help="Select no work item.")
@common.session_option
def switch(name: tuple[str, ...], none: bool, session: str | None) -> common.Reply:
    """Select a work item, by part of its slug or title."""
    if bool(name) == none:
        raise click.UsageError("Give the name of a work item, or --none.")
    journal, session = _open(session)
    slug = None if none else items.find(journal, " ".join(name))
    selection.choose(journal.repo, session, slug or selection.NOTHING)
    return _reply({"slug": slug}, f"Selected {slug or 'no work item'}.")


@work.command("status")
@click.argument("status", required=False, type=click.Choice(STATUSES))
@_work_option
@common.session_option
def status_(status: Status | None, work: str | None, session: str | None) -> common.Reply:
    """Show where a work item stands, or set its status."""
    journal, session = _open(session)
    if status:
        slug = items.named_or_selected(journal, work, session)
        changed = items.update(journal, slug, "status", status)
        text = f"{slug} is {'now' if changed else 'already'} {status}."
        if status in ("completed", "archived") and slug == journal.selected(session):
            text += " It stays selected until `handrail work switch NAME` or `--none`."
        return _reply({"slug": slug, "status": status, "changed": changed}, text)
    found = resume.summary(journal.repo, session, _slug(journal, work, session))
    return _reply(found or {"slug": None}, work_text.summary(found))


@work.command("visibility")
@click.argument("value", required=False, type=click.Choice(VISIBILITIES))
@_work_option
@common.session_option
def visibility_(value: Visibility | None, work: str | None, session: str | None) -> common.Reply:
    """Show who may see a work item, or (the owner only) change it.

    Git ignores an item unless it is team_shared.
    """
    journal, session = _open(session)
    slug = items.named_or_selected(journal, work, session)
    changed = value is not None and items.update(journal, slug, "visibility", value)
    now = documents.item(journal, slug).visibility
    note = visibility.explain(journal, slug, now)
    data = {"slug": slug, "visibility": now, "changed": changed, "note": note}
    return _reply(data, f"{slug}\n{note}")


def _prose(file: str | None) -> str | None:
    if file in (None, "-"):
        waits = file is None and (sys.stdin is None or sys.stdin.isatty())
        data = b"" if waits else sys.stdin.buffer.read(entries.PROSE_BYTES + 1)
        return entries.prose_from(data, "Standard input") if data or file else None
    return entries.prose_in_file(str(file))


@work.command("entry")
@click.argument("kind", metavar="[TYPE]", required=False, type=click.Choice(tuple(FOLDER_OF)))
@click.option("--title", help="Default: the text's `# ` heading.")
@click.option("--summary", help="A sentence or two. Default: how the text opens.")
@click.option("--file", "-f", metavar="PATH", help="Read the Markdown here, not from stdin.")
@click.option("--update", metavar="ENTRY", help="Change this entry; its id and createdAt stay.")
@click.option("--references", metavar="ENTRY", multiple=True, help="An entry that this one used.")
@click.option("--supersedes", metavar="ENTRY", multiple=True, help="An entry that this replaces.")
@click.option("--relates-to", metavar="ENTRY", multiple=True, help="A loosely related entry.")
@click.option("--from", "linked_from", metavar="ENTRY", help="Also link to this one from there.")
@click.option(
    "--milestone",
    type=click.Choice(("decision", "regression", "release", "architecture")),
    help="Never fold it into a range in later timelines.",
)
@click.option("--web", is_flag=True, help="The research is from the web, not the codebase.")
@_work_option
@common.session_option
def entry(
    kind: EntryType | None,
    title: str | None,
    summary: str | None,
    file: str | None,
    update: str | None,
    references: tuple[str, ...],
    supersedes: tuple[str, ...],
    relates_to: tuple[str, ...],
    linked_from: str | None,
    milestone: str | None,
    web: bool,
    work: str | None,
    session: str | None,
) -> common.Reply:
    """Write an entry from Markdown, or update one.

    The text comes from standard input or --file, and the closing marker is printed.

    TYPE is plan, implementation, status or manual (the spine), or research, doc or decision.
    Default: implementation if files changed, else status. A spine entry should have
    `## Current State` and `## Next Steps`; a decision needs `## Decision` and `## Rationale`.
    """
    journal, session = _open(session)
    named: dict[Relation, tuple[str, ...]] = {
        "references": references,
        "supersedes": supersedes,
        "relates_to": relates_to,
    }
    wanted = [(relation, name) for relation, names in named.items() for name in names]
    draft = entries.Draft(kind, title, summary, _prose(file), wanted, linked_from, milestone, web)
    ledger = common.ledger(journal.repo, session)
    if update is None:
        written = entries.write(
            journal, ledger, items.named_or_selected(journal, work, session), draft
        )
    elif draft == entries.Draft():
        hint = "Give new text on standard input, or --title, --summary or a link."
        raise Refused("nothing-to-update", "There is nothing to change.", hint=hint)
    else:
        written = entries.update(journal, ledger, update, _slug(journal, work, session), draft)
    made = written.entry
    path = journal.shown(made.key)
    marker = closure.closed(made.key) if made.folder == SPINE else None
    data = {
        "id": made.id,
        "title": made.text("title"),
        "summary": made.text("summary"),
        "createdAt": made.text("createdAt"),
        "updatedAt": made.text("updatedAt"),
        "entryType": made.type,
        "entryNumber": made.number,
        "path": path,
        "links": [link.stored for link in made.links],
        "evidence": written.evidence.as_json() if written.evidence else None,
        "marker": marker,
        "notes": written.notes,
    }
    return _reply(data, work_text.written(written, path, marker, is_new=update is None))


@work.command("link")
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@click.option("--relation", type=click.Choice(RELATIONS), default=RELATIONS[0], show_default=True)
@click.option("--reciprocal", is_flag=True, help="Add it although TO has the same link back.")
@common.session_option
def link(
    source: str, target: str, relation: Relation, reciprocal: bool, session: str
) -> common.Reply:
    """Link one entry to another."""
    journal, session = _open(session)
    within = journal.selected(session)
    start, end, added = links.add(
        journal, (source, target), relation, within, reciprocal=reciprocal
    )
    data = {"fromEntryId": start.id, "toEntryId": end.id, "relation": relation, "changed": added}
    text = f"{'Linked' if added else 'Already linked'}: “{start.title}” {relation} “{end.title}”."
    return _reply(data, text)


@work.command("unlink")
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@click.option("--relation", type=click.Choice(RELATIONS), help="Default: every relation.")
@common.session_option
def unlink(
    source: str, target: str, relation: Relation | None, session: str | None
) -> common.Reply:
    """Remove the links from one entry to another. TO may also be a link's id."""
    journal, session = _open(session)
    start, removed = links.remove(journal, (source, target), relation, journal.selected(session))
    text = f"Removed {strings.count(removed, 'link')} from “{start.title}”."
    return _reply({"fromEntryId": start.id, "removed": removed}, text)


@work.command("move")
@click.argument("entry")
@click.argument("name", required=False)
@click.option("--to", metavar="WORK", help="Move it to this work item.")
@common.session_option
def move(entry: str, name: str | None, to: str | None, session: str | None) -> common.Reply:
    """Rename or move an entry, and mend its links."""
    if name is None and to is None:
        raise click.UsageError("Give a new name, or --to.")
    journal, session = _open(session)
    slug = None if to is None else items.find(journal, to)
    old, new, mended = links.move(journal, entry, name, slug, journal.selected(session))
    data = {
        "from": journal.shown(old),
        "to": journal.shown(new),
        "mended": [*map(journal.shown, mended)],
    }
    count = strings.count(len(mended), "entry", "entries")
    return _reply(data, f"It is now {data['to']}.\nMended the links in {count}.")


def _scope(name: str | None, every: bool, session: str | None) -> tuple[Store, list[str]]:
    journal, session = _open(session)
    slug = _slug(journal, name, session)
    return journal, journal.slugs() if every or slug is None else [slug]


def _findings(journal: Store, slugs: list[str]) -> list[audit.ProblemJson]:
    return [audit.as_json(problem) for problem in audit.run(Graph(journal), slugs)]


@work.command("audit")
@click.argument("name", required=False)
@_all_option
@common.session_option
def audit_(name: str | None, every: bool, session: str | None) -> common.Reply:
    """Check ids, links, front matter and bodies. Exit 1 on an error.

    Default: the selected work item, or all if none is selected.
    """
    journal, slugs = _scope(name, every, session)
    findings = _findings(journal, slugs)
    ok = all(finding["severity"] != "error" for finding in findings)
    data = {"ok": ok, "workItems": slugs, "findings": findings}
    return common.Reply(data, work_text.audited(slugs, findings), exit_code=int(not ok))


@work.command("reconcile")
@click.argument("name", required=False)
@_all_option
@click.option("--migrate", is_flag=True, help="Also give legacy files front matter.")
@click.option("--dry-run", is_flag=True, help="Say what would be repaired, and change nothing.")
@click.option("--diff", is_flag=True, help="Show the changes line by line.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@common.session_option
def reconcile_(
    name: str | None, every: bool, migrate: bool, dry_run: bool, diff: bool, session: str | None
) -> common.Reply:
    """Make the repairs that have only one reading. No body is rewritten; `undo` takes it back."""
    journal, slugs = _scope(name, every, session)
    plan, repairs = reconcile.run(journal, slugs, migrate=migrate, dry_run=dry_run)
    findings, shown_diff = _findings(journal, slugs), plan.diff() if diff else ""
    data = {
        "applied": not dry_run,
        "repairs": repairs,
        "notWritten": plan.not_written,
        "findings": findings,
    } | ({"diff": shown_diff} if diff else {})
    text = work_text.reconciled(plan, repairs, findings, shown_diff, applied=not dry_run)
    return _reply(data, text)
