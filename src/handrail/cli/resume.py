"""`resume` and `recall`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import clock
from handrail.core.repo import find_or_folder
from handrail.ledger.records import Records
from handrail.memory.decisions import damage


@common.command("resume")
@click.option("--handoff", is_flag=True, help="Print a prompt to paste into a chat without hooks.")
@click.option(
    "--budget",
    type=click.IntRange(min=1000),
    default=6000,
    show_default=True,
    metavar="CHARACTERS",
    help="The most that the packet may take.",
)
@common.session_option
def resume(handoff: bool, budget: int, session: str | None) -> common.Reply:
    """The goal, the active work, the latest sessions, open threads and key decisions."""
    from handrail.orient.resume import build  # `recall` need not load the goals

    repo = find_or_folder()
    with Records(ledger := common.ledger(repo, session)) as records:
        records.settle()  # several readers follow, and only the first need look at every segment
    # One character is kept for the line end that printing adds.
    data = build(repo, ledger, budget=budget - 1, handoff=handoff)
    return common.Reply({**data, "budget": budget}, data["text"])


@common.command("recall")
@click.argument("query", nargs=-1)
@click.option("--since", metavar="DURATION", help="Only this far back, such as 1d or 12h.")
@click.option(
    "--limit",
    type=click.IntRange(1, 200),
    help="The most items to list. Default: 8, or 40 without a query.",
)
@common.session_option
def recall(
    query: tuple[str, ...], since: str | None, limit: int | None, session: str | None
) -> common.Reply:
    """Search notes, goals, changes and sessions. With no QUERY: what was done, by day."""
    from handrail.orient.recall import answer, text  # `resume` need not load them

    start = None if since is None else _start_of(since)
    repo = find_or_folder()
    ledger = common.ledger(repo, session)
    data = answer.recall(repo, ledger, " ".join(query), start, limit)
    shown = text.render(data, lambda line: click.style(line, dim=True))
    return common.Reply(data, shown, warnings=damage.caution(ledger))


def _start_of(since: str) -> str:
    if not (seconds := clock.parse_span(since[:40], "d")):
        raise click.UsageError(f"--since takes a length of time, such as 1d or 12h, not {since!r}.")
    return clock.iso(max(0, clock.now_ms() - int(seconds * 1000)))
