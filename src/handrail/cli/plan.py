"""`plan`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import repo, strings
from handrail.documents import numbering
from handrail.edits.changes import Plan
from handrail.plans import board, remotes, scaffold, tracker
from handrail.slices import completion, slice_state

plan_option = click.option(
    "--plan", "only", metavar="PLAN", help="Look in this plan alone: its number, name or path."
)


@common.group("plan")
def plan() -> None:
    """Plans and reviews in Markdown, each with a tracker table of slices."""


@plan.command("new")
@click.argument("title", nargs=-1, required=True)
@click.option("--slice", "slices", multiple=True, metavar="TITLE", help="Add a slice.")
@click.option("--in-order", is_flag=True, help="Each slice depends on the one before it.")
@click.option("--review", is_flag=True, help="Start a review instead of a plan.")
@common.previews
def new(
    title: tuple[str, ...],
    slices: tuple[str, ...],
    in_order: bool,
    review: bool,
    yes: bool,
    diff: bool,
) -> common.Reply:
    """Start the next numbered plan."""
    here = repo.require()
    with numbering.lock(here, writing=yes):
        changes = Plan(here, "plan new")
        path = scaffold.create(
            changes, " ".join(title), [*slices], review=review, in_order=in_order
        )
        after = "Describe each slice there, then run `handrail plan next`."
        return common.conclude(changes, yes=yes, diff=diff, data={"path": path}, after=after)


@plan.command("status")
@plan_option
def status(only: str | None) -> common.Reply:
    """Every slice, with the totals for each state."""
    data = board.Board(slice_state.home(repo.find_or_folder()), only).status()
    lines = []
    for document in data["plans"]:
        rows = [[row["id"], row["state"], row["title"], _remark(row)] for row in document["slices"]]
        lines += [
            document["path"],
            strings.columns([[*map(strings.one_line, r)] for r in rows], "  "),
            "",
        ]
    lines.append(" · ".join(f"{n} {state.lower()}" for state, n in data["totals"].items()))
    text = (
        "\n".join(lines) if data["plans"] else 'No slices. Start with `handrail plan new "TITLE"`.'
    )
    return common.Reply(data, text, warnings=data["problems"])


def _remark(row: board.SliceJson) -> str:
    if row["takenBy"]:
        return remotes.describe(row["takenBy"])
    if row["state"] != tracker.QUEUED:
        return row["evidence"] or ""
    return f"waits for {', '.join(row['waitsFor'])}" if row["waitsFor"] else "ready"


@plan.command("next")
@click.argument("id", required=False)
@plan_option
def next_(id: str | None, only: str | None) -> common.Reply:
    """The section of the next slice that is ready, or of the slice ID."""
    home = slice_state.home(repo.find_or_folder())
    data = board.Board(home, only).next(id)
    taken = [f"  {row['id']} is {_remark(row)}" for row in data["taken"]]
    if row := data["next"]:
        waits = f", waits for {', '.join(row['waitsFor'])}" if row["waitsFor"] else ""
        section = row["section"] or f"{row['id']} — {row['title']}\n\nThis slice has no section."
        text = f"{section}\n\n{row['plan']}:{row['line']} · {row['state']}{waits}"
        text = "\n".join([text, *taken, *remotes.staleness(home, row["plan"])])
    else:
        waiting = [f"  {r['id']} waits for {', '.join(r['waitsFor'])}" for r in data["waiting"]]
        held_up = waiting + taken
        text = "\n".join(["No slice is ready." if held_up else "No slice is queued.", *held_up])
    return common.Reply(data, text, warnings=data["problems"])


@plan.command("done")
@click.argument("id")
@click.argument("sha", default="HEAD")
@click.option(
    "--test", metavar="CMD", help="The command that proves it. Default: the recorded one."
)
@plan_option
@common.previews
def done(
    id: str, sha: str, test: str | None, only: str | None, yes: bool, diff: bool
) -> common.Reply:
    """Mark a slice complete, citing a commit and a run that was recorded on its content."""
    here = repo.require()
    home = slice_state.home(here)
    with board.editing(here):
        plans = board.Board(home, only)
        row = plans.find(id)
        proof = completion.prove(here, common.ledger(here), sha, test)
        changes = Plan(here, "plan done", also=(home.root,))
        plans.mark(changes, row, tracker.COMPLETE, proof.cell)
        if proof.caveat:
            changes.note(proof.caveat)
        data = {"id": row.id, "sha": proof.sha, "test": proof.test, "recorded": proof.recorded}
        return common.conclude(changes, yes=yes, diff=diff, data=data | {"evidence": proof.cell})
