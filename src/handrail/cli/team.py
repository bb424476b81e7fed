"""`team push` and `team pull`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.cli.decisions import Handler, Strict, open_ledger, workspace_option
from handrail.core import repo, settings, strings
from handrail.memory.decisions import entries, sharing
from handrail.memory.decisions.entries import Entry
from handrail.memory.decisions.outcomes import Outcomes
from handrail.memory.decisions.team import Exchange, pull_entries, push_entries

_LISTED = 20


def _options(function: Handler) -> Handler:
    remote = click.option("--remote", metavar="NAME", help="Default: team.remote, else origin.")
    dry_run = click.option("--dry-run", is_flag=True, help="Only list what would move.")
    return remote(dry_run(workspace_option(function)))


@common.group("team")
def team() -> None:
    """Share `team` and `published` entries through a ref on your git remote."""


@team.command("push", cls=Strict)
@_options
def push(remote: str | None, dry_run: bool, workspace: str) -> common.Reply:
    """Send the entries that the remote lacks. Private text and observations stay here."""
    found, ledger = repo.require(), open_ledger(workspace)
    lines: dict[str, object] = {}
    if settings.current(found).team.provenance:
        from handrail.orient.why import provenance

        lines = provenance.to_share(found, ledger)
    done = push_entries(found, ledger, remote, lines, apply=not dry_run)
    return _reply(done, "push", "to", dry_run)


@team.command("pull", cls=Strict)
@_options
def pull(remote: str | None, dry_run: bool, workspace: str) -> common.Reply:
    """Add the team's entries to your ledger."""
    ledger = open_ledger(workspace)
    done = pull_entries(repo.require(), ledger, remote, apply=not dry_run)
    reply = _reply(done, "pull", "from", dry_run)
    if disputes := entries.in_conflict(ledger):
        reply.warnings += [f"CONFLICT: {entries.describe_conflict(sides)}" for sides in disputes]
        reply.warnings.append("To settle one, `handrail invalidate ID --reason WHY`, and push.")
    return reply


def _reply(done: Exchange, verb: str, direction: str, dry_run: bool) -> common.Reply:
    moved = [Entry(event, Outcomes(())) for event in done.moved]
    where = f"{direction} {done.remote} ({done.ref})"
    did = f"Would {verb}" if dry_run else f"{verb.capitalize()}ed"
    count = strings.count(len(moved), "entry", "entries")
    lines = [f"{did} {count} {where}:" if moved else f"Nothing to {verb} {where}."]
    for entry in moved if dry_run else moved[:_LISTED]:
        note = " (without its reason)" if sharing.is_bare(entry.event) else ""
        lines.append(f"  {entry.kind:10}  {entry.summary(100)}{note}")
    if not dry_run and moved[_LISTED:]:
        lines.append(f"  and {len(moved) - _LISTED} more")
    also = [strings.count(done.reaffirmations, "reaffirmation")] if done.reaffirmations else []
    also += [f"the provenance of {strings.count(done.others, 'turn')}"] if done.others else []
    if also:
        rest = f"{did} {' and '.join(also)}"
        lines = [*lines, f"{rest}."] if moved else [f"{rest} {where}."]
    if done.withheld:
        lines.append(f"Kept here: {done.withheld} private or tombstoned.")
    data = {
        "ok": True,
        "applied": not dry_run,
        "remote": done.remote,
        "ref": done.ref,
        f"{verb}ed": len(moved),
        "withheld": done.withheld,
        "provenance": done.others,
        "reaffirmations": done.reaffirmations,
        "entries": [{"id": entry.id, "kind": entry.kind, "title": entry.title} for entry in moved],
    }
    return common.Reply(data, "\n".join(lines), warnings=done.warnings)
