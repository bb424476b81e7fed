"""`record`, `invalidate`, `show`, `trace` and `coverage`, and what the ledger's commands share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from handrail.cli import common, decisions_text
from handrail.core import repo
from handrail.core.errors import Refused
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import entries, kinds, listing, recording
from handrail.memory.decisions.coverage import measure
from handrail.memory.decisions.damage import Damage
from handrail.memory.decisions.entries import ENTRY_FIELDS
from handrail.memory.decisions.recording import Written

Handler = Callable[..., common.Reply]

workspace_option = click.option("--workspace", metavar="ID", help="Default: this repository's.")
_disclosure_option = click.option(
    "--disclosure",
    type=common.LEVELS,
    default="team",
    show_default=True,
    help="How far it may travel.",
)


class Strict(common.Command):
    """Refuses a flag that has lost its value, as an unset shell variable makes it do."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.params if isinstance(param, click.Option)]
        is_flag = {name: option.is_flag for option in options for name in option.opts}
        for word, following in zip(args, [*args[1:], ""], strict=False):
            lost = word.endswith("=") or following.partition("=")[0] in is_flag
            if lost and is_flag.get(word.removesuffix("=")) is False and not ctx.resilient_parsing:
                raise click.UsageError(f"{word.removesuffix('=')} needs a value.", ctx)
            if any("\udc80" <= char <= "\udcff" for char in word if not word.isascii()):
                raise click.UsageError(f"{word!r:.60} is not UTF-8 text.", ctx)
        return super().parse_args(ctx, args)


def field_options(table: Mapping[str, Sequence[str]]) -> Callable[[Handler], Handler]:
    """An option per field, as `--blastRadius` and as `--blast-radius`, passed by its own name."""

    def describe(kind: str, name: str) -> str:
        choices = kinds.CHOICES.get((kind, name))
        return f"{kind} ({', '.join(choices)})" if choices else kind

    def decorate(function: Handler) -> Handler:
        for name in reversed(dict.fromkeys(name for names in table.values() for name in names)):
            kebab = "".join(f"-{char.lower()}" if char.isupper() else char for char in name)
            owners = ", ".join(describe(kind, name) for kind in table if name in table[kind])
            repeats = name in kinds.REPEATABLE
            text = f"For {owners}{'; repeatable' if repeats else ''}."
            flags = dict.fromkeys([f"--{name}", f"--{kebab}"])
            function = click.option(*flags, name, multiple=repeats, help=text)(function)
        return function

    return decorate


def open_ledger(workspace: str | None, session: str | None = None) -> Ledger:
    found = repo.find()
    if workspace and workspace.strip():
        return Ledger(workspace.strip(), common.actor(found, session), found)
    if found is None:
        raise Refused(
            "no-workspace",
            "--workspace is required outside a git repository.",
            hint="Add --workspace ID, or change to your project's folder.",
        )
    return common.ledger(found, session)


def is_owner(words: str) -> bool:
    """Whether a person is running this command, which has these words in it."""
    from handrail.harnesses import caller
    from handrail.harnesses.events import ROLE_VARIABLE
    from handrail.harnesses.identity import Identity

    if caller.is_typed():
        return True
    found = repo.find()
    who = Identity.of_caller(found)
    # Some harnesses leave no mark on their shell, but their hook has seen the command.
    is_announced = found is not None and caller.is_announced(found, words)
    return not (who.harness or who.session or os.environ.get(ROLE_VARIABLE) or is_announced)


def wrote(written: Written, line: str, **more: str | bool) -> common.Reply:
    data = {"ok": True, "id": written.event["id"], "queued": written.queued}
    return common.Reply(data | more, line, warnings=written.warnings)


def reading(
    records: Records, data: Mapping[str, object], text: str, note: str = ""
) -> common.Reply:
    """What could be read, with any damage named and an exit status of 1 for it."""
    damage = Damage.of(records)
    return common.Reply(
        {**data, **damage._asdict()},
        text,
        exit_code=int(bool(damage)),
        warnings=damage.warnings() + ([note] if note else []),
        json_when_piped=True,
        versioned=False,
    )


@click.command("record", cls=Strict)
@click.option("--kind", required=True, help=f"One of {', '.join(ENTRY_FIELDS)}.")
@field_options(ENTRY_FIELDS)
@click.option("--id", default="", metavar="ID", help="Default: a new UUID.")
@click.option("--subject", default="", help="What it is about: best a file or a folder.")
@click.option("--anchor", "anchors", multiple=True, metavar="CLASS:REF", help="Where it applies.")
@click.option(
    "--influence", "influences", multiple=True, metavar="TYPE:ROLE[:REF]", help="What it rests on."
)
@click.option("--supersedes", default="", metavar="ID", help="The entry that it replaces.")
@click.option("--invalidates", default="", metavar="ID", help="The entry that was wrong.")
@_disclosure_option
@click.option("--author", type=click.Choice(["agent", "human"]), default="agent")
@click.option("--context", default="", help="Default: coding.")
@common.session_option
@workspace_option
def record(kind: str, author: str, session: str, workspace: str, **given: Any) -> common.Reply:
    """Record a decision, finding, assumption, blocker, progress note or constraint.

    \b
    handrail record --kind decision --subject src/money.py \\
      --question "how are totals stored?" --chosen "integer cents" \\
      --rejected "floats: rounding drift" --reversibility one-way
    """
    ledger = open_ledger(workspace, session)
    ledger.actor.author = author
    names = {name for fields in ENTRY_FIELDS.values() for name in fields}
    fields = {name: given.pop(name) for name in names}
    by_owner = is_owner(f"record {given['supersedes']} {given['invalidates']}")
    written = recording.record(ledger, kind, fields, by_owner=by_owner, **given)
    return wrote(written, f"recorded {written.event['id']}")


@click.command("invalidate", cls=Strict)
@click.argument("id")
@click.option("--reason", required=True, help="Why it was wrong.")
@_disclosure_option
@workspace_option
def invalidate(id: str, reason: str, disclosure: str, workspace: str) -> common.Reply:
    """Retract an entry, and with it every entry that rests on it."""
    ledger, target = open_ledger(workspace), id.strip()
    by_owner = is_owner(f"invalidate {id}")
    written = recording.invalidate(ledger, id, reason, disclosure, by_owner=by_owner)
    unmatched = f"retraction recorded for {target}; no matching entry in this workspace"
    line = unmatched if written.absent else f"invalidated {target}"
    return wrote(written, line, target=target, matched=not written.absent)


@click.command("show", cls=Strict)
@click.option("--id", default="", metavar="ID", help="Only this entry, in full.")
@click.option("--kind", "wanted", multiple=True, help="Only this kind; repeatable.")
@click.option("--live", is_flag=True, help="Leave out what is retracted or expired.")
@workspace_option
def show(id: str, wanted: tuple[str, ...], live: bool, workspace: str) -> common.Reply:
    """List entries with their outcomes, and say whose code has changed. JSON when piped.

    Private entries are listed too. Handrail's own records, such as check_run, appear only with --id
    or --kind.
    """
    with Records(open_ledger(workspace)) as records:
        id = id.strip()
        found = listing.events(records, id, wanted)
        if live:
            found = [entry for entry in found if entry.live and not entry.expired]
        entries.locate(records, found)
        constraints = listing.live_constraints(records)
        data = {
            "entries": [listing.entry_json(entry, constraints) for entry in found],
            "liveConstraints": [*map(listing.constraint_json, constraints)],
        }
        if not id:
            return reading(records, data, decisions_text.table(found, every_kind=bool(wanted)))
        if not found:
            return reading(records, data, "", f"no entry with id {id} is in this workspace")
        return reading(records, data, decisions_text.detail(found[0], constraints))


@click.command("trace", cls=Strict)
@click.argument("key")
@workspace_option
def trace(key: str, workspace: str) -> common.Reply:
    """Find entries by id, subject, anchor or influence, and walk back to what they rest on.

    KEY must match whole, in any case; `recall` searches text. JSON when piped.
    """
    with Records(open_ledger(workspace)) as records:
        steps = listing.trace(records, key)
        data = {
            "matched": [{"id": s.entry.id, "via": s.via} for s in steps if not s.parent],
            "chain": [{"id": s.entry.id, "via": s.via if s.parent else None} for s in steps],
        }
        note = "" if steps else f'no entry is indexed under "{key}" in this workspace'
        return reading(records, data, decisions_text.chain(steps), note)


@click.command("coverage", cls=Strict)
@click.option(
    "--known-session", multiple=True, metavar="ID", help="A session that took place; repeatable."
)
@workspace_option
def coverage(known_session: tuple[str, ...], workspace: str) -> common.Reply:
    """How much of the work the ledger saw. JSON when piped.

    It counts the sessions seen, those that recorded nothing, refused writes and gaps in sequences.
    """
    with Records(open_ledger(workspace)) as records:
        report = measure(records, known_session)
        return reading(records, report, decisions_text.coverage_table(report))
