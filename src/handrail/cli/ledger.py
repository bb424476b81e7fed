"""`ledger`: reaffirming, observing, erasing, compacting, repairing, and three advisory reports."""

from __future__ import annotations

import os
from dataclasses import asdict
from functools import partial

import click
import msgspec

from handrail.cli import common
from handrail.cli.decisions import (
    Strict,
    field_options,
    open_ledger,
    reading,
    workspace_option,
    wrote,
)
from handrail.core import strings
from handrail.core.repo import Repo
from handrail.core.version import versioned
from handrail.ledger.records import Records
from handrail.memory.decisions import advisories, kinds, recording, retention
from handrail.memory.decisions.repair import set_aside_damage

_days_option = partial(click.option, type=click.IntRange(min=0), metavar="N")
_FATES = {
    "expired": "past their time",
    "tombstoned": "tombstoned, so erased",
    "activityExpired": "activity files over 90 days old",
    "pinned": "kept: an entry is anchored to them",
    "keptForOutcomes": "kept: they retract something that stays",
    "unclassified": "kept: of an unknown kind",
    "downgraded": "entries that lose an anchor's target",
    "skipped": "SKIPPED: still being written; run it again",
}


@common.group("ledger")
def ledger() -> None:
    """Maintain the ledger."""


@ledger.command("reaffirm", cls=Strict)
@click.argument("id")
@common.session_option
def reaffirm(id: str, session: str) -> common.Reply:
    """Say that a stale entry still holds for its code as it is now.

    The entry keeps its id, time and outcome, and still holds for any content that it held for.
    """
    changed = recording.reaffirm(open_ledger(None, session), id.strip())
    text = f"reaffirmed {id} for {strings.some(changed)}" if changed else f"{id} is not stale"
    return common.Reply({"ok": True, "id": id, "paths": changed}, text)


@ledger.command("observe", cls=Strict)
@click.option("--kind", required=True, help=f"One of {', '.join(kinds.OBSERVATION_FIELDS)}.")
@field_options(kinds.OBSERVATION_FIELDS)
@click.option("--id", default="", metavar="ID", help="Default: a new UUID.")
@click.option("--seq", type=click.IntRange(0, 2**53), metavar="N", help="Lets gaps be noticed.")
@click.option("--subject", default="", help="What it is about.")
@click.option("--context", default="", help="Default: coding.")
@common.session_option
@workspace_option
def observe(
    kind: str,
    id: str,
    seq: int | None,
    subject: str,
    context: str,
    session: str,
    workspace: str,
    **fields: str | None,
) -> common.Reply:
    """Note what a harness did, where Handrail's hooks do not run."""
    written = recording.observe(
        open_ledger(workspace, session),
        kind,
        fields,
        id=id,
        context=context,
        sequence=seq,
        subject=subject.strip(),
    )
    return wrote(written, f"observed {written.event['id']}")


@ledger.command("tombstone", cls=Strict)
@click.argument("id")
@click.option("--reason", required=True, help="Why it must not exist.")
@workspace_option
def tombstone(id: str, reason: str, workspace: str) -> common.Reply:
    """Hide an event at once. `ledger compact --apply` then erases its bytes.

    This acts on your ledger only: to withdraw a shared entry, `invalidate` it and push. If the
    event was a retraction, `digest`, `trace` and `team push` stop counting it, and other readers do
    not.
    """
    written = recording.tombstone(open_ledger(workspace), id, reason)
    return wrote(written, f"tombstoned {id.strip()}", target=id.strip())


@ledger.command("compact", cls=Strict)
@_days_option("--entry-ttl-days", help="Remove older entries. Default: never.")
@_days_option("--observation-ttl-days", help="Remove older observations. Default: never.")
@click.option("--apply", "--yes", is_flag=True, help="Remove them. Without it, only a preview.")
@workspace_option
def compact(
    entry_ttl_days: int | None, observation_ttl_days: int | None, apply: bool, workspace: str
) -> common.Reply:
    """Erase what is tombstoned or past its time. This cannot be undone. JSON when piped.

    It keeps remembered rules, observations that an entry is anchored to, and every retraction that
    a surviving entry's outcome needs.
    """
    report = retention.compact(
        open_ledger(workspace), entry_ttl_days, observation_ttl_days, apply=apply
    )
    fates: dict[str, list[str]] = msgspec.to_builtins(report)
    data = {
        "apply": apply,
        "entryTtlDays": entry_ttl_days,
        "observationTtlDays": observation_ttl_days,
        **fates,
    }
    rows = [[str(len(fates[key])), fate] for key, fate in _FATES.items() if fates[key]]
    if not (report.expired or report.tombstoned or report.activity_expired):
        closing = "Nothing was removed." if report.skipped else "Nothing to remove."
    else:
        closing = "Compacted." if apply else "This was a preview. Add --apply to remove them."
    text = "\n".join(filter(None, [strings.columns(rows, "  "), closing]))
    return common.Reply(
        data, text, exit_code=int(bool(report.skipped)), json_when_piped=True, versioned=False
    )


@ledger.command("repair", cls=Strict)
@click.option("--dry-run", is_flag=True, help="Only say what would be set aside.")
@click.option("--newer", is_flag=True, help="Also set aside lines that a later Handrail wrote.")
@click.option("--apply", "--yes", is_flag=True, hidden=True, expose_value=False)
@workspace_option
def repair(dry_run: bool, newer: bool, workspace: str) -> common.Reply:
    """Move damaged lines out of the segments, keeping every byte of them in `damaged/`."""
    report = set_aside_damage(open_ledger(workspace), apply=not dry_run, newer_too=newer)
    lines = []
    if report.lines:
        verb = "Would set aside" if dry_run else "Set aside"
        lines.append(f"{verb} {strings.count(report.lines, 'damaged line')}:")
    for file in report.files:
        lines.append(f"  from {file['path']}")
        if not dry_run:
            lines.append(f"    to {file['savedTo']}")
    if report.recovered:
        lines.append(
            f"{strings.count(report.recovered, 'whole event')} in them stay in the ledger."
        )
    left = [f"{path} cannot be read. Check its permissions." for path in report.unreadable]
    left += [f"{path} is still being written. Run this again." for path in report.skipped]
    if report.newer:
        left.append(
            f"{strings.count(report.newer, 'line')} in a later format stayed."
            " Upgrade Handrail, or add --newer to set them aside."
        )
    data = {"ok": not left, "applied": not dry_run} | asdict(report)
    text = "\n".join(lines) or ("" if left else "The ledger has no damage.")
    return common.Reply(data, text, exit_code=int(bool(left)), warnings=left)


@ledger.command("claims", cls=Strict)
@workspace_option
def claims(workspace: str) -> common.Reply:
    """List the checkouts that sessions say they are in. Advisory; `lease` enforces."""
    with Records(open_ledger(workspace)) as records:
        found = advisories.claims(records)
        cells = [
            [c["session"], c["checkout"], c.get("branch", "-"), c.get("expiresAt", "-")]
            for c in found
        ]
        rows = [[strings.one_line(cell) for cell in row] for row in cells]
        text = strings.columns(rows) or "No session claims a checkout."
        return reading(records, {"claims": found, "advisory": True}, text)


@ledger.command("decay", cls=Strict)
@click.option(
    "--repo",
    "root",
    type=click.Path(exists=True, file_okay=False),
    help="Where to look for cited code. Default: here, unless --workspace is given.",
)
@workspace_option
def decay(root: str | None, workspace: str) -> common.Reply:
    """Check again what entries rest on. Findings never change the exit status.

    Each influence and `environment` anchor is passing, failing, drifted, not-checkable or, for
    URLs, tickets and documents, not-implemented.
    """
    with Records(open_ledger(workspace)) as records:
        here = None if workspace else records.ledger.repo
        report = advisories.decay(records, Repo(os.path.realpath(root)) if root else here)
        cells = [
            [f["status"], f["entryId"], f["type"], f["ref"] or "", f["detail"]]
            for f in report["findings"]
        ]
        rows = [[strings.one_line(cell, 80) for cell in row] for row in cells]
        return reading(
            records, report, strings.columns(rows) or "No entry in force cites a source."
        )


@ledger.command("floor", cls=Strict)
@click.option("--kind", required=True, type=click.Choice(["compaction", "consequence"]))
@click.option("--since", metavar="TIME", help="Look only at what came later.")
@click.option("--subject", default="", help="Also name the constraints whose scope is in this.")
@workspace_option
def floor(kind: str, since: str | None, subject: str, workspace: str) -> common.Reply:
    """Print a nudge to record something, or nothing.

    `--kind consequence` looks for permissions, denials, constraints, and deploy commands that were
    given to `ledger observe`.
    """
    with Records(open_ledger(workspace)) as records:
        if kind == "compaction":
            text = advisories.compaction_nudge(records, since)
        else:
            text = advisories.consequence_nudge(records, since, subject)
        reply = reading(records, versioned({"nudge": text or None}), text)
    reply.json_when_piped = False
    return reply
