"""The `goal` subcommands that are the owner's. The pre-tool hook keeps an agent from them."""

import re

import click

from handrail.cli import common, goal_view
from handrail.core import strings
from handrail.goals import status, store
from handrail.goals.events import OwnerEvent

_id = click.argument("id", required=False)


@common.command("pause")
@_id
def pause(id: str | None) -> common.Reply:
    """Let the agent stop. The goal stays open and its files stay protected."""
    return _apply(id, {"type": "pause", "reason": "paused by you"})


@common.command("abort")
@_id
def abort(id: str | None) -> common.Reply:
    """End the goal without completing it."""
    return _apply(id, {"type": "abort", "reason": "aborted by you"})


def _apply(id: str | None, event: OwnerEvent) -> common.Reply:
    context = goal_view.context()
    run = context.apply(store.require(context.repo, id), event)
    return goal_view.reply(context.repo, run, outputs=False)


@common.command("resume")
@_id
@common.session_option
def resume(id: str | None, session: str | None) -> common.Reply:
    """Continue a goal that has stopped, with its counters cleared."""
    from handrail.goals import lifecycle

    context = goal_view.context(session)
    run = lifecycle.resume(context, id, context.session)
    reply = goal_view.reply(context.repo, run, outputs=False)
    if run["sessionID"] and run["sessionID"] != context.session:
        reply.text += (
            f"\nIt stays with the session {run['sessionID']}. To move it, send "
            "`handrail goal resume` as a prompt in another."
        )
    return reply


@common.command("approve")
@click.argument("criterion", required=False)
@goal_view.goal_option
def approve(criterion: str | None, id: str | None) -> common.Reply:
    """Accept the goal's findings, or sign off a criterion that is yours or the verifier's."""
    return _sign_off(id, criterion, None)


@common.command("reject")
@click.argument("first", metavar="[CRITERION]")
@click.argument("rest", nargs=-1, metavar="WHY...")
@goal_view.goal_option
def reject(first: str, rest: tuple[str, ...], id: str | None) -> common.Reply:
    """Refuse the findings or such a criterion, and send the agent back with your reason."""
    criterion = first if re.fullmatch(r"[CcIi]\d+", first) else None
    if not (why := " ".join(rest if criterion else (first, *rest))):
        raise click.UsageError("Give your reason, in a few words.")
    return _sign_off(id, criterion, why)


def _sign_off(id: str | None, criterion: str | None, why: str | None) -> common.Reply:
    from handrail.goals import lifecycle

    context = goal_view.context()
    run = lifecycle.sign_off(context, store.require(context.repo, id), criterion, why)
    return goal_view.reply(context.repo, run, outputs=False)


@common.command("archive")
@_id
def archive(id: str | None) -> common.Reply:
    """Move a goal that has ended to .handrail/goals-archive/."""
    from handrail.goals.archive import put_away, put_away_merged

    repo = goal_view.context().repo
    run = status.find(repo, id)[0]
    if run or not id or not (path := put_away_merged(repo, id)):
        run = run or store.require(repo, id)
        id, path = run["slug"], put_away(repo, run)
    return common.Reply({"ok": True, "goal": id, "path": path}, f"Moved {id} to {path}.")


@common.command("amend")
@_id
@click.option(
    "--timeout", "timeouts", multiple=True, metavar="C1=SECONDS", help="Set a check's timeout."
)
@click.option(
    "--budget",
    "limits",
    multiple=True,
    metavar="NAME=LIMIT",
    help="Set turns, wall, tokens or cost.",
)
@click.option(
    "--file", type=click.Path(exists=True, dir_okay=False), help="The whole new contract."
)
@click.option("--why", default="", metavar="TEXT", help="The reason, for the owner.")
@click.option(
    "--confirm", "--yes", is_flag=True, help="As the owner: apply it, or the last proposal."
)
@click.option(
    "--baseline", is_flag=True, help="As the owner: accept the protected files as they are now."
)
@click.option("--decline", is_flag=True, help="Drop the open proposals.")
@click.option("--restore", is_flag=True, help="Put the locked text back into goal.yaml.")
def amend(
    id: str | None,
    timeouts: tuple[str, ...],
    limits: tuple[str, ...],
    file: str | None,
    why: str,
    confirm: bool,
    baseline: bool,
    decline: bool,
    restore: bool,
) -> common.Reply:
    """Change the locked contract, by these options or to what goal.yaml now says.

    Without --confirm, a change beyond the contract's `autonomy.amend` is only proposed.
    """
    from handrail.goals import amendments

    context = goal_view.context()
    run = store.require(context.repo, None if id == "confirm" else id)
    data = {"ok": True, "goal": run["slug"]}
    if restore:
        kept = amendments.restore(context, run)
        text = f"Restored {run['file']}." + (f" The edited text is in {kept}." if kept else "")
        return common.Reply(data | {"outcome": "restored", "kept": kept}, text)
    with common.outside_sandbox('Ask the owner with `handrail goal block "REASON"`.'):
        if decline:
            context.apply(run, {"type": "decline"})
            return common.Reply(data | {"outcome": "declined"}, "No proposal is open now.")
        if baseline:
            result = amendments.move_baseline(context, run)
        else:
            result = amendments.amend(
                context,
                run,
                timeouts=goal_view.pairs(timeouts, "--timeout"),
                limits=goal_view.pairs(limits, "--budget"),
                file=file,
                why=why,
                confirm=confirm or id == "confirm",
            )
    data |= {"outcome": result.outcome, "change": result.change}
    data |= {"generation": result.run["generation"], "lock": result.run["lock"]}
    if result.outcome == "amended":
        text = f"Amended {result.change}. This is generation {result.run['generation']}."
        if result.accepted:
            text += f"\nAccepted as they are now: {strings.some(list(result.accepted), 20)}"
        return common.Reply(data, text)
    next_step = "The owner applies it with `handrail goal amend --confirm`."
    return common.Reply(data, f"Proposed, not applied: {result.change}. {next_step}")


COMMANDS = (pause, resume, approve, reject, amend, abort, archive)
