"""The `goal` subcommands that are the agent's. In a sandbox they answer `queued`."""

from typing import get_args

import click

from handrail.cli import common, goal_view
from handrail.core import strings
from handrail.goals import agent_requests, briefing, drafts, status
from handrail.goals.model import FlagKind, Need
from handrail.secrets.redaction import redact

_words = click.argument("words", nargs=-1, metavar="TEXT")


def _text(words: tuple[str, ...], option: str | None, name: str) -> str:
    if not (text := " ".join(filter(None, [option, *words])).strip()):
        raise click.UsageError(f"Give the {name}, in a few words.")
    return text


def _send(
    id: str | None, request: agent_requests.AgentRequest, said: str, session: str | None = None
) -> common.Reply:
    context = goal_view.context(session)
    run = agent_requests.send(context, id, request)
    if run is None:
        text = "queued: this shell cannot write Handrail's state, so the next hook will apply it."
        return common.Reply({"status": "queued", "queued": True}, text)
    return common.Reply(status.describe(context.repo, run), said or briefing.full(run))


@common.command("progress")
@_words
@click.option("--note", metavar="TEXT", help="What was done; the same as TEXT.")
@click.option("--step", metavar="ID", help="The plan step. Default: the active one.")
@click.option("--done", "--step-done", is_flag=True, help="That step is finished.")
@click.option("--next", metavar="TEXT", help="What comes next, for whoever continues.")
@goal_view.goal_option
def progress(
    words: tuple[str, ...],
    note: str | None,
    step: str | None,
    done: bool,
    next: str | None,
    id: str | None,
) -> common.Reply:
    """Note what was done and what comes next."""
    note = _text(words, note, "note")
    return _send(
        id, {"type": "progress", "note": note, "step": step, "done": done, "next": next}, "Noted."
    )


@common.command("claim")
@_words
@click.option("--summary", metavar="TEXT", help="What was done; the same as TEXT.")
@click.option(
    "--evidence", multiple=True, metavar="C1=NOTE", help="One for each essential criterion."
)
@goal_view.goal_option
def claim(
    words: tuple[str, ...], summary: str | None, evidence: tuple[str, ...], id: str | None
) -> common.Reply:
    """Say that the goal is met. The checks decide, with or without a claim."""
    said = "Claim noted. The checks run when you end your turn."
    summary, notes = _text(words, summary, "summary"), goal_view.pairs(evidence, "--evidence")
    return _send(id, {"type": "claim", "summary": summary, "evidence": notes}, said)


@common.command("block")
@_words
@click.option("--reason", metavar="TEXT", help="What is in the way; the same as TEXT.")
@click.option("--key", metavar="NAME", help="A short name for this blocker.")
@click.option("--needs", type=click.Choice(get_args(Need)), help="What would clear it.")
@goal_view.goal_option
def block(
    words: tuple[str, ...], reason: str | None, key: str | None, needs: Need | None, id: str | None
) -> common.Reply:
    """Stop, because the goal cannot go on without its owner."""
    reason = _text(words, reason, "reason")
    said = "The goal is blocked, not done. Tell the owner what you need, and end your turn."
    key = key or strings.slug(redact(reason), 40) or "blocked"
    return _send(id, {"type": "block", "key": key, "reason": reason, "needs": needs}, said)


@common.command("flag")
@_words
@click.option(
    "--kind", type=click.Choice(get_args(FlagKind)), required=True, help="What is wrong with it."
)
@click.option("--reason", metavar="TEXT", help="Why; the same as TEXT.")
@click.option("--criterion", metavar="ID", help="The criterion that it concerns.")
@goal_view.goal_option
def flag(
    words: tuple[str, ...],
    kind: FlagKind,
    reason: str | None,
    criterion: str | None,
    id: str | None,
) -> common.Reply:
    """Ask the owner to review a contract that cannot be met as written."""
    said = "The goal now needs the owner's review. Say why, and end your turn."
    reason = _text(words, reason, "reason")
    return _send(id, {"type": "flag", "kind": kind, "reason": reason, "criterion": criterion}, said)


@common.command("wait")
@_words
@click.option(
    "--seconds",
    type=click.IntRange(*agent_requests.WAIT_SECONDS),
    required=True,
    help="How long to wait.",
)
@click.option("--reason", metavar="TEXT", help="What for; the same as TEXT.")
@goal_view.goal_option
def wait(words: tuple[str, ...], seconds: int, reason: str | None, id: str | None) -> common.Reply:
    """Wait for something outside, such as CI, without that counting as a stall."""
    said = "End your turn. You will be sent back when the time is up."
    reason = _text(words, reason, "reason")
    return _send(id, {"type": "wait", "seconds": seconds, "reason": reason}, said)


@common.command("yield")
@click.argument("words", nargs=-1, metavar="WHY")
@goal_view.goal_option
def yield_(words: tuple[str, ...], id: str | None) -> common.Reply:
    """Hand this turn to the person, who asked for something else. The goal stays open.

    The person is told why, and that the goal is not proven. Refused where questions are deferred.
    """
    said = "End your turn. The owner will be told why, and that the goal is not proven."
    return _send(id, {"type": "yield", "reason": _text(words, None, "reason")}, said)


@common.command("attach")
@click.argument("id", required=False)
@common.session_option
def attach(id: str | None, session: str | None) -> common.Reply:
    """Take a goal that no session is working on."""
    return _send(id, {"type": "attach"}, "", session)


@common.command("answer")
@click.argument("id")
@click.option("--question", required=True, metavar="TEXT", help="What the owner was asked.")
@click.option(
    "--option", "options", multiple=True, metavar="TEXT", help="Each choice that was offered."
)
@click.option("--answer", required=True, metavar="TEXT", help="What the owner said.")
def answer_(id: str, question: str, options: tuple[str, ...], answer: str) -> common.Reply:
    """Keep one answer of the interview in the goal's decisions.jsonl."""
    path = drafts.note_answer(goal_view.context().repo, id, question, options, answer)
    return common.Reply({"ok": True, "path": path}, f"Added to {path}.")


COMMANDS = (progress, claim, block, flag, wait, yield_, attach, answer_)
