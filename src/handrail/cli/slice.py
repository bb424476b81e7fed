"""`slice`."""

from __future__ import annotations

import shlex

import click

from handrail.cli import common, goal_view, worktree_owner
from handrail.cli.plan import plan_option
from handrail.core import repo, strings, worktrees
from handrail.edits.changes import Plan
from handrail.goals import credentials, starting
from handrail.plans import board, tracker
from handrail.setup import new_worktree
from handrail.setup.parts import agent_hooks
from handrail.slices import completion, lifecycle, slice_state


@common.group("slice")
def slice_() -> None:
    """Work one slice of a plan in a worktree and on a branch of its own."""


@slice_.command("start")
@click.argument("id")
@click.option("--from", "start", default="HEAD", metavar="REF", help="Branch from here, not HEAD.")
@click.option("--check", "checks", multiple=True, metavar="CMD", help="Make the slice a goal.")
@click.option("--protect", multiple=True, metavar="GLOB", help="Paths that the goal protects.")
@plan_option
@common.previews
def start_(
    id: str,
    start: str,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    only: str | None,
    yes: bool,
    diff: bool,
) -> common.Reply:
    """Make the slice's worktree, set up, with hooks working and its brief waiting there."""
    if protect and not checks:
        raise click.UsageError("--protect needs --check, which makes the slice a goal.")
    credentials.refuse("A check", [*checks, *protect])
    here = repo.require()
    home = slice_state.home(here)
    plans = board.Board(home, only)
    row = plans.find(id)
    notes = lifecycle.require_ready(plans, row, start)
    place = lifecycle.place(plans, row)
    worktrees.require_free(home, place.path, place.branch, start)
    plans.mark(Plan(here, "slice start", also=(home.root,)), row, tracker.IN_PROGRESS)  # may refuse
    data = {"id": row.id, "branch": place.branch, "worktree": place.path, "goal": None}
    if yes:
        with worktrees.creating(home, place.path, place.branch, start) as made:
            owner = worktree_owner.at_terminal(home)
            of_setup = new_worktree.make_ready(home, made, owner, for_goal=bool(checks))
            notes += of_setup
            lifecycle.remember(made, home, row)
            if checks:
                context = goal_view.context(repo=made)
                with starting.in_new_worktree(of_setup):
                    data["goal"], of_goal = lifecycle.start_goal(context, row, checks, protect)
                notes += of_goal
            notes += agent_hooks.will_not_fire(made)
    else:
        notes += new_worktree.preview(home)
    # The plan is read again under its lock, which no other slice should wait minutes for.
    with board.editing(here):
        plans, changes = board.Board(home, row.path), Plan(here, "slice start", also=(home.root,))
        changes.notes += notes
        plans.mark(changes, plans.find(id), tracker.IN_PROGRESS)
        unattended = f", or run `handrail goal run {data['goal']} --harness ID`" if checks else ""
        after = f"Next: `cd {shlex.quote(place.path)}` and start your agent{unattended}."
        reply = common.conclude(changes, yes=yes, diff=diff, data=data, after=after)
    reply.text = f"{row.id} on branch {place.branch}, in {place.path}\n{reply.text}"
    return reply


@slice_.command("finish")
@click.argument("id")
@click.option("--test", metavar="CMD", help="Run this first, and cite it in the row.")
@click.option(
    "--type",
    "kind",
    metavar="TYPE",
    help="The commit's type, such as fix. Default: from the title.",
)
@plan_option
@common.previews
def finish(
    id: str, test: str | None, kind: str | None, only: str | None, yes: bool, diff: bool
) -> common.Reply:
    """Run the gates, commit what is staged, and record the SHA and the test in the row."""
    here = repo.require()
    home = slice_state.home(here)
    if not only and (current := slice_state.load(here)):
        only = current["plan"]
    row = board.Board(home, only).find(id)
    work = lifecycle.worktree_of(here, row) or here
    staged, subject = (
        lifecycle.staged_files(goal_view.context(repo=work)),
        lifecycle.subject(row, kind),
    )
    ledger, changes = common.ledger(work), Plan(here, "slice finish", also=(home.root,))
    proof = completion.Proof("SHA", test, recorded=bool(test))
    if yes:
        changes.notes += lifecycle.commit(work, ledger, row, subject, test)
        proof = completion.prove(work, ledger, "HEAD", test)
    with board.editing(here):
        plans = board.Board(home, row.path)
        plans.mark(changes, plans.find(id), tracker.COMPLETE, proof.cell)
        if yes and proof.caveat:
            changes.note(proof.caveat)
        data: dict[str, object] = {"id": row.id, "subject": subject, "staged": staged}
        data |= {"test": proof.test, "sha": proof.sha if yes else None}
        data["recorded"] = yes and proof.recorded
        reply = common.conclude(changes, yes=yes, diff=diff, data=data)
    verb = f"Committed {proof.sha}" if yes else "To commit"
    reply.text = f'{verb}: "{subject}" ({strings.some(staged)})\n{reply.text}'
    return reply
