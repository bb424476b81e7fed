"""`import`."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING

import click

from handrail.cli import common
from handrail.core import repo, settings, strings
from handrail.core.repo import Repo
from handrail.harnesses.catalogue import HARNESSES

if TYPE_CHECKING:
    from handrail.core.config_schema import Chat
    from handrail.memory.chat.earlier.importer import Tally


@common.command("import")
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False))
@click.option("--rules", is_flag=True, help="Take in every hand-written rule file that is found.")
@click.option("--move", is_flag=True, help="Take the text out of those files, so it loads once.")
@click.option("--sessions", is_flag=True, help="Take in this clone's earlier agent sessions.")
@common.previews
def import_(
    files: tuple[str, ...], rules: bool, move: bool, sessions: bool, yes: bool, diff: bool
) -> common.Reply:
    """Take in earlier sessions, a simt project, or hand-written rule FILES.

    Nothing is deleted unless you give --move, and what Handrail already has is kept.
    """
    if sessions:
        if files or rules or move or diff:
            raise click.UsageError("--sessions takes no FILES, --rules, --move or --diff.")
        return _import_sessions(repo.require(), yes=yes)
    from handrail.setup.importing import importer

    found = repo.require()
    plan, converted = importer.plan_import(found, files, find_rules=rules, move=move)
    first = "" if found.is_set_up() else "`handrail init --yes` installs the hooks, and "
    after = f"Next: {first}`handrail check` checks it all."
    return common.conclude(plan, yes=yes, diff=diff, data={"converted": converted}, after=after)


def _import_sessions(here: Repo, *, yes: bool) -> common.Reply:
    from handrail.memory.chat.earlier.importer import Import

    job = Import(here)
    size = sum(transcript.size for transcript in job.transcripts)
    bar = click.progressbar(
        length=size, label="Reading sessions", file=sys.stderr, hidden=not sys.stderr.isatty()
    )
    with bar, common.outside_sandbox("Run `handrail import --sessions` in your own terminal."):
        tally = job.run(apply=yes, advance=bar.update)
    by_harness = Counter(tally.imported.values())
    data = {
        "ok": True,
        "applied": yes,
        "sessions": len(tally.imported),
        "harnesses": by_harness,
        "alreadyKnown": len(tally.known),
        "leftOut": {
            "cleared": len(tally.withheld),
            "tooOld": len(tally.too_old),
            "tooMany": len(tally.too_many),
            "tooLarge": len(tally.too_large),
        },
        "skipped": {"tornLines": tally.skipped.torn, "unknownRecords": tally.skipped.unknown},
        "unreadable": sorted(set(tally.skipped.unreadable)),
    }
    lines = ["There is no new session to import."]
    if not job.transcripts:
        lines = ["No transcript of a session in this clone was found."]
    elif by_harness:
        where = ", ".join(f"{HARNESSES[id].title} {n}" for id, n in by_harness.most_common())
        lines = [f"{'Imported' if yes else 'Found'} {_sessions(tally.imported)}: {where}."]
    lines += _left_out(tally, settings.current(here).chat)
    if by_harness and yes:
        lines += ["", "Search them with `handrail recall WORDS`. They stay on this machine."]
    elif by_harness:
        lines += ["", "This was a preview. Add --yes to import them."]
    return common.Reply(data, "\n".join(lines))


def _sessions(ids: Sized) -> str:
    return strings.count(len(ids), "session")


def _left_out(tally: Tally, chat: Chat) -> Iterator[str]:
    again = "under [chat] in handrail.toml, and import again."
    if tally.known:
        yield f"Already known: {_sessions(tally.known)}."
    if tally.withheld:
        yield f"Left out of {_sessions(tally.withheld)}: what was cleared, or said with chat off."
    if tally.too_old:
        yield (
            f"Left out of {_sessions(tally.too_old)}: what is older than "
            f"{strings.count(chat.max_age_days, 'day')}. To keep it, set `max_age_days = "
            f"{tally.days_needed + 30}` {again}"
        )
    if tally.too_many:
        yield (
            f"Left out: {_sessions(tally.too_many)} before the latest {chat.max_sessions}. "
            f"To keep them, raise `max_sessions` {again}"
        )
    if tally.too_large:
        yield (
            f"Left out of {_sessions(tally.too_large)}: the oldest text, for its size. "
            f"To keep it, raise `max_size_kb` {again}"
        )
    torn, unknown = tally.skipped.torn, tally.skipped.unknown
    if torn or unknown:
        counts = strings.count(torn, "torn line"), strings.count(unknown, "unknown record")
        yield f"Skipped {' and '.join(counts)}."
    for path in sorted(set(tally.skipped.unreadable)):
        yield f"Could not read {strings.one_line(path)}."
