"""`rewind`."""

from __future__ import annotations

from typing import TypedDict

import click

from handrail.cli import common
from handrail.core import clock, files, repo, settings, strings
from handrail.core.repo import Repo
from handrail.turns import history, taking_back
from handrail.turns.history import Change, Turn

_MOST_SHOWN = 20
_MOST_LINES = 40


class ListedTurn(TypedDict):
    id: str
    session: str
    harness: str
    time: str
    files: list[str]
    deleted: int
    emptied: int
    notKept: list[str]
    stopped: bool
    worktree: str


@common.command("rewind")
@click.argument("turn", metavar="[ID|last]", required=False)
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--force", is_flag=True, help="Also take back later edits, by hand or by others.")
@common.previews
def rewind(
    turn: str | None, paths: tuple[str, ...], force: bool, yes: bool, diff: bool
) -> common.Reply:
    """List the turns that changed files, or take back one and the later ones.

    Only what those turns changed is touched. Commits and the index stay as they are.
    """
    here = repo.require()
    keep = settings.last_good(here)[0].turns.keep
    if turn is not None:
        return take_back(here, turn, paths, force=force, yes=yes, diff=diff)
    if force or yes or diff:
        raise click.UsageError("Name a turn, or `last`.")
    warnings = []
    try:
        turns = taking_back.listed(here, common.last_good_ledger(here))
    except OSError as error:
        if not files.is_forbidden(error):
            raise
        turns = [each for each in history.stored(here) if each.worktree == here.root]
        warnings = ["This shell cannot write to .git, so unfinished turns are left out."]
    warnings += [f"{error.message} {error.hint}" for error in history.damaged(here)]
    turns.reverse()
    text = _table(here, turns) if turns else f"No turn has changed a file here in the last {keep}."
    return common.Reply({"ok": True, "turns": [*map(_listed, turns)]}, text, warnings=warnings)


def take_back(
    here: Repo,
    name: str,
    paths: tuple[str, ...],
    *,
    force: bool,
    yes: bool,
    diff: bool,
    alone: bool = False,
) -> common.Reply:
    """With `alone`, the later turns stay."""
    only, ledger = [taking_back.inside(here, path) for path in paths], common.last_good_ledger(here)
    with common.outside_sandbox("Run it in your own terminal."), taking_back.planning(here):
        turns = taking_back.listed(here, ledger)
        first = taking_back.find(here, turns, name)
        plan = taking_back.plan(here, turns, first, only, force=force, alone=alone)
        shown = {"diff": taking_back.diff(here, plan)} if diff else {}
        own = taking_back.apply(here, ledger, plan) if yes else None
    later = len(plan.turns) - 1
    heading = f"Turn {first.id} ({_name(first.harness)}, {_ago(first)})"
    lines = [heading + (f" and {strings.count(later, 'later turn')}:" if later else ":")]
    done = [f"  {_action(step) + 'd' * yes:8} {_name(step.path)}" for step in plan.steps]
    if yes and done[_MOST_LINES:]:
        done[_MOST_LINES:] = [f"  and {len(done) - _MOST_LINES} more"]
    lines += done or ["  No file changed." if yes else "  No file would change."]
    lines += [f"  KEPT     {_name(path)}: {why}" for path, why in plan.kept.items()]
    lines += [f"  CANNOT   {_name(path)}: {_name(why)}" for path, why in plan.impossible.items()]
    lines += ["", shown["diff"].rstrip("\n")] if shown.get("diff") else []
    notes = ["--force takes back what was KEPT too."] * bool(plan.kept) + plan.notes
    if own:
        count = strings.count(len(own.changes), "file")
        notes.append(f"Rewound {count}. `handrail rewind {own.id} --yes` takes this back.")
    elif plan.steps:
        notes.append("This was a preview. Add --yes to make these changes.")
    data = {
        "ok": True,
        "applied": yes,
        "id": own.id if own else None,
        "turns": [*map(_listed, reversed(plan.turns))],
        "files": [{"path": step.path, "action": _action(step)} for step in plan.steps],
        "kept": [{"path": path, "reason": why} for path, why in plan.kept.items()],
        "notRestored": [{"path": path, "reason": why} for path, why in plan.impossible.items()],
        "notes": plan.notes,
    }
    return common.Reply(data | shown, "\n".join([*lines, "", *notes]))


def _action(step: Change) -> str:
    return "restore" if step.new else "delete"


def _name(text: str) -> str:
    """A name may hold line ends, escape codes, or bytes that are not text."""
    return text if text.isprintable() else repr(text)


def _ago(turn: Turn) -> str:
    return f"{clock.span((clock.now_ms() - turn.started) / 1000)} ago"


def _listed(turn: Turn) -> ListedTurn:
    return {
        "id": turn.id,
        "session": turn.session,
        "harness": turn.harness,
        "time": clock.iso(turn.started),
        "files": turn.paths(),
        "deleted": len(turn.deleted()),
        "emptied": len(turn.emptied()),
        "notKept": turn.unkept,
        "stopped": turn.stopped,
        "worktree": turn.worktree,
    }


def _table(here: Repo, turns: list[Turn]) -> str:
    rows = [["TURN", "WHEN", "BY", "SESSION", "CHANGED"]]
    for turn in turns[:_MOST_SHOWN]:
        session = strings.one_line(turn.session)[:8]
        rows.append([turn.id, _ago(turn), _name(turn.harness), session, _changed(here, turn)])
    older = [f"and {len(turns) - _MOST_SHOWN} older, which --json lists"] * (
        len(turns) > _MOST_SHOWN
    )
    advice = "`handrail rewind ID` previews taking back that turn and the later ones."
    return "\n".join([strings.columns(rows), *older, "", advice])


def _changed(here: Repo, turn: Turn) -> str:
    paths = turn.paths()
    counts = {"deleted": turn.deleted(), "emptied": turn.emptied(), "ignored": turn.unkept}
    facts = [f"{len(found)} {what}" for what, found in counts.items() if found]
    facts += [] if turn.stopped else ["interrupted" if turn.undoes else "no stop"]
    facts += [f"took back {turn.undoes}"] if turn.undoes else []
    facts += [] if turn.worktree == here.root else ["in a worktree that is gone"]
    text = strings.count(len(paths), "file") + (f" ({', '.join(facts)})" if facts else "")
    return f"{text}: {strings.some([*map(_name, paths)], 2)}" if paths else text
