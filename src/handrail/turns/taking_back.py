"""Taking turns back. A rewind is stored as a turn before it acts, so it can be taken back too.

It counts as stopped only once it is done. Until then, the same command again finishes it.
"""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from handrail.core import (
    capture,
    clock,
    files,
    git,
    git_diff,
    last_seen,
    snapshot_store,
    snapshots,
    strings,
    tree,
)
from handrail.core.errors import HandrailError, Refused
from handrail.core.paths import is_within
from handrail.core.repo import Repo
from handrail.core.snapshots import Entry
from handrail.ledger.kinds import rewinds
from handrail.ledger.writer import Ledger
from handrail.turns import changes, following, history, restoring, store
from handrail.turns.history import REWIND, Change, Doubt, Turn

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_CHANGED = "it has changed since, or between those turns"
_DOUBTS: dict[Doubt, str] = {
    "theirs": "another session changed it",
    "shared": "another session may have changed it",
    "arrived": "a pull, a merge or a switch of branch changed it",
    "merged": "a pull, a merge or a switch of branch changed it too",
    "late": "the turn had no stop, and this looks like an edit made after it",
}


@dataclass
class Plan:
    turns: list[Turn]
    """Those that it takes back, oldest first."""
    steps: list[Change] = field(default_factory=list)
    """From what is at each path now to what will be. Deletions come first."""
    kept: dict[str, str] = field(default_factory=dict)
    """Why a path keeps a change that `force` would take back."""
    impossible: dict[str, str] = field(default_factory=dict)
    """Why a path cannot be put back."""
    notes: list[str] = field(default_factory=list)
    permissions: dict[str, int] = field(default_factory=dict)
    """What each file had before the turns, where that is known."""
    stamps: dict[str, str] = field(default_factory=dict)
    smudged: list[str] = field(default_factory=list)
    """The paths whose content came from LFS."""
    interrupted: Turn | None = None
    """The rewind just before this one, if it never got to its end."""


def listed(repo: Repo, ledger: Ledger) -> list[Turn]:
    """The turns of this worktree and of those that are gone, oldest first, unfinished ones too."""
    oldest, living = history.oldest_kept(repo), {each.root for each in repo.worktrees()}
    found = {
        turn.id: turn
        for turn in history.stored(repo, oldest)
        if turn.worktree == repo.root or turn.worktree not in living
    }
    states = [s for s in store.all_sessions(repo) if changes.is_unfinished(ledger, s)]
    if states := [state for state in states if state["at"] >= oldest]:
        with snapshot_store.in_use(repo):
            now = capture.take(repo)
            # The latest first, since an earlier one ends where a later one began.
            later: list[Turn] = []
            for state in sorted(states, key=lambda state: -state["at"]):
                if turn := following.so_far(repo, ledger, state, now, stopped=False, beside=later):
                    found[turn.id] = turn
                    later.append(turn)
    shown = (turn for turn in found.values() if turn.changes or turn.unkept)
    return sorted(shown, key=lambda turn: turn.started)


def interrupted(repo: Repo, turns: list[Turn]) -> Turn | None:
    """The last turn here, if it is a rewind that was killed or ran out of room."""
    last = next((turn for turn in reversed(turns) if turn.worktree == repo.root), None)
    return last if last and last.harness == REWIND and not last.stopped else None


def find(repo: Repo, turns: list[Turn], name: str) -> Turn:
    if name == "last":
        matches = [turn for turn in turns if turn.worktree == repo.root][-1:]
        for error in history.damaged(repo):  # it may be the one that is meant
            if not matches or os.stat(error.path).st_mtime * 1000 > matches[0].ended:
                raise error
        if begun := interrupted(repo, turns):
            matches = [turn for turn in turns if turn.id == begun.undoes] or matches
    else:
        matches = [turn for turn in turns if len(name) >= 4 and turn.id.startswith(name)]
    if len(matches) != 1:
        message = f"No single turn is named {strings.one_line(name, 40)!r} in this worktree."
        message = "There is no turn to take back in this worktree." if name == "last" else message
        raise Refused("no-such-turn", message, hint="`handrail rewind` lists the turns.")
    return matches[0]


def awaiting_undo(repo: Repo) -> Turn | None:
    """The latest rewind here that has not been taken back, and took back no other rewind."""
    turns = history.stored(repo, history.oldest_kept(repo))
    here = {t.id: t for t in turns if t.harness == REWIND and t.worktree == repo.root}
    undone = {turn.undoes for turn in here.values() if turn.stopped}
    left = [t for t in here.values() if t.id not in undone and t.undoes not in here]
    return left[-1] if left else None


def walk_back(chain: Sequence[Change], present: Entry | None) -> tuple[Change | None, str]:
    """The earliest of a path's changes that can be taken back, and what stopped it there."""
    reached = None
    for change in reversed(chain):
        if present == change.old:
            continue
        if change.doubt:
            return reached, _DOUBTS[change.doubt]
        if present != change.new:
            return reached, "" if present == chain[0].old else _CHANGED
        reached, present = change, change.old
    return reached, ""


@contextlib.contextmanager
def planning(repo: Repo) -> Iterator[None]:
    """Hold this from `plan` to `apply`: one rewind at a time, and nothing is collected."""
    with files.Lock(repo.worktree_state("rewind.lock")), snapshot_store.in_use(repo):
        yield


def plan(
    repo: Repo,
    turns: list[Turn],
    first: Turn,
    only: Sequence[str],
    *,
    force: bool,
    alone: bool = False,
) -> Plan:
    """Take back `first` and, unless `alone`, its session's later turns; with `force`, anyone's."""
    begun = interrupted(repo, turns)
    later = [turn for turn in turns[turns.index(first) :] if turn.worktree == first.worktree]
    later = [first] if alone else [t for t in later if t != begun or t.undoes != first.id]
    made = Plan([turn for turn in later if force or turn.session == first.session])
    made.interrupted = begun
    chains: dict[str, list[Change]] = {}
    for turn in made.turns:
        for change in turn.changes:
            chains.setdefault(change.path, []).append(change)
        made.impossible |= dict.fromkeys(turn.unkept, "git ignores it, so no copy was kept")
    for name in (name for name in only if name != "."):
        if not any(is_within(path, name) for path in (*chains, *made.impossible)):
            hint = f"`handrail rewind {first.id}` shows what they changed."
            raise Refused("not-changed", f"Those turns did not change {name}.", hint=hint)
    if only and "." not in only:
        chains = {path: chain for path, chain in chains.items() if is_within(path, *only)}
        made.impossible = {p: why for p, why in made.impossible.items() if is_within(p, *only)}

    made.stamps = {path: restoring.stamp(repo, path) for path in chains}
    durably = tree.settings_env({"core.fsync": "loose-object", "core.fsyncMethod": "batch"})
    now = snapshots.on_disk(repo, snapshot_store.env(repo) | durably, chains)
    elsewhere = _left_behind(repo, made.turns[-1])
    for path, chain in sorted(chains.items()):
        present = now.entries[path]
        reached, why = (chain[0], "") if force else walk_back(chain, present)
        if reached and elsewhere and not force:
            reached, why = None, elsewhere
        if why:
            made.kept[path] = why
        if reached and reached.old != present:
            made.steps.append(Change(path, present, reached.old, "", now.permissions.get(path, 0)))
            made.permissions[path] = reached.permissions
    _drop_impossible(repo, made)
    made.steps.sort(key=lambda step: step.new is not None)
    made.notes = _notes(repo, made, [turn for turn in later if turn not in made.turns])
    if not (first.net() or made.steps):  # `last` may be a turn in which only a log was written
        earlier = [t for t in turns[: turns.index(first)] if t.worktree == repo.root and t.net()]
        if earlier:
            made.notes.append(f"The last turn before it that changed files is {earlier[-1].id}.")
    return made


def _resumed(made: Plan) -> Turn | None:
    """The interrupted rewind whose record this one takes over.

    Not if a file has changed since, when that record may hold the only copy of what it was.
    """
    begun = made.interrupted
    if not begun or begun.undoes != made.turns[0].id:
        return None
    replaced = {change.path: change.old for change in begun.changes}
    return begun if all(replaced.get(s.path, s.old) == s.old for s in made.steps) else None


def _left_behind(repo: Repo, last: Turn) -> str:
    """A branch that was merely started from the turn's is no other place."""
    if (repo.branch() or "") == last.branch or not last.head:
        return ""
    if git.maybe(repo, "merge-base", "--is-ancestor", last.head, "HEAD") is not None:
        return ""
    return f"the turn was on {last.branch or 'another commit'}, which is not checked out"


def _drop_impossible(repo: Repo, made: Plan) -> None:
    entries = [entry for step in made.steps for entry in (step.old, step.new) if entry]
    ids = list({name for mode, name in entries if mode != tree.GITLINK})
    lost, large = set(), set()
    for name, data in zip(ids, snapshot_store.read(repo, ids), strict=True):
        if data is None:
            lost.add(name)
        elif data.startswith(tree.STAND_IN):
            large.add(name)
    made_twice = _one_file_twice(made)

    def why_not(step: Change) -> str:
        if any(entry and entry[0] == tree.GITLINK for entry in (step.old, step.new)):
            return "it is a repository of its own"
        if step.new and step.new[1] in large:
            return "it was too large or unreadable, so no copy was kept"
        if step.old and step.old[1] in large:
            return "it is too large or unreadable, so it could not be brought back"
        if any(entry and entry[1] in lost for entry in (step.old, step.new)):
            return "its copy is lost or damaged"
        return "two of its names differ only in case" if step.path in made_twice else ""

    reasons = {step.path: why_not(step) for step in made.steps}
    leaving = {step.path for step in made.steps if not step.new and not reasons[step.path]}
    for step in made.steps:
        if why := reasons[step.path] or (step.new and restoring.obstacle(repo, step.path, leaving)):
            made.impossible[step.path] = why
    made.steps = [step for step in made.steps if step.path not in made.impossible]


def _one_file_twice(made: Plan) -> set[str]:
    """Where case is ignored, deleting the new name of a file would delete the old one too."""
    names: dict[tuple[str, str], list[str]] = {}
    for path, stamp in made.stamps.items():
        names.setdefault((path.casefold(), stamp), []).append(path)
    return {path for (_, stamp), paths in names.items() if stamp and paths[1:] for path in paths}


def _notes(repo: Repo, made: Plan, others: list[Turn]) -> list[str]:
    notes = []
    if begun := _resumed(made):
        notes.append(f"This finishes the rewind {begun.id}, which was interrupted.")
    if made.steps and any(not (turn.stopped or turn.undoes) for turn in made.turns):
        notes.append("A turn had no stop, so edits that you made after it may be among these.")
    if others:
        ids = strings.some([turn.id for turn in others], 3)
        notes.append(f"Later turns of other sessions stay ({ids}). --force takes them back too.")
    if made.turns[0].worktree != repo.root:
        notes.append(f"The turns were in {made.turns[0].worktree}, which is gone.")
    committed = git.tracked_blobs(repo) if made.steps else {}
    if any(step.old and committed.get(step.path) == step.old[1] for step in made.steps):
        notes.append("Commits and the index stay as they are, so git will show this as a change.")
    return notes


def diff(repo: Repo, made: Plan) -> str:
    def tree_of(entries: dict[str, Entry | None]) -> str:
        with tree.scratch_index(repo, None, snapshot_store.objects(repo)) as env:
            return snapshots.write(repo, env, entries)

    old = tree_of({step.path: step.old for step in made.steps})
    new = tree_of({step.path: step.new for step in made.steps})
    comparison = git_diff.between(old, new, snapshot_store.env(repo))
    return git_diff.patch(repo, comparison, context=3, quick=True).decode(errors="replace")


def apply(repo: Repo, ledger: Ledger, made: Plan) -> Turn | None:
    """The rewind's own turn. A step that fails moves to `impossible`, and the rest go on."""
    if made.interrupted:
        restoring.clear_leftovers(repo, made.interrupted.paths())
    begun, own = _resumed(made), None
    if not (made.steps or begun):
        return None
    planned = {step.path for step in made.steps}
    earlier = [change for change in begun.changes if change.path not in planned] if begun else []
    try:
        with following.interrupting(repo, ledger):
            own = _announce(repo, made, [*earlier, *made.steps])
            _carry_out_all(repo, made)
            last_seen.note(repo)  # or the status line would tell of the files that were
        if not (earlier or made.steps):
            files.remove(history.file_of(repo, own.id))
            return None
        own = own._replace(changes=[*earlier, *made.steps], stopped=True)
        with contextlib.suppress(OSError, HandrailError):  # the files are back in any case
            _record(ledger, made, own)
        history.save(repo, own)  # last, so that a rewind that is killed never counts as done
    except (OSError, HandrailError) as error:
        if own is None:
            raise
        raise HandrailError(
            "rewind-interrupted",
            f"The rewind stopped after it had begun to change files: {_reason(error)}",
            hint="Nothing is lost. Mend that, then run the same command again to finish it.",
        ) from error
    return own


def _record(ledger: Ledger, made: Plan, own: Turn) -> None:
    """So that later sessions are not told of work that is gone as if it stood."""
    began = {(c.path, c.old): turn.started for turn in reversed(made.turns) for c in turn.changes}
    by_time: dict[int, list[str]] = {}
    for step in own.changes:
        time = began.get((step.path, step.new), made.turns[0].started)
        by_time.setdefault(time, []).append(step.path)
    sessions = sorted({turn.session for turn in made.turns})
    for time, paths in by_time.items():
        since = clock.iso(time)
        rewinds.add(
            ledger, {"files": paths, "since": since, "worktree": own.worktree, "sessions": sessions}
        )


def _announce(repo: Repo, made: Plan, changes: list[Change]) -> Turn:
    first, begun, now = made.turns[0], _resumed(made), clock.now_ms()
    own = Turn(
        id=begun.id if begun else history.new_id(),
        session=first.session,
        harness=REWIND,
        worktree=repo.root,
        started=now,
        ended=now,
        changes=changes,
        unkept=[],
        stopped=False,
        branch=repo.branch() or "",
        head=git.commit(repo) or "",
        undoes=first.id,
    )
    snapshot_store.hold(repo, own.blobs())
    history.save(repo, own)
    return own


def _carry_out_all(repo: Repo, made: Plan) -> None:
    """It leaves in `steps` what was done."""
    contents = snapshot_store.read(repo, [step.new[1] for step in made.steps if step.new])
    for step in made.steps:
        try:
            why = _carry_out(repo, made, step, next(contents) if step.new else None)
        except (OSError, HandrailError) as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            why = _reason(error)
        if why:
            made.impossible[step.path] = why
    made.steps = [step for step in made.steps if step.path not in made.impossible]
    if made.smudged:  # what is on disk is the file, not LFS's pointer to it
        now_there = snapshots.on_disk(repo, snapshot_store.env(repo), made.smudged).entries
        made.steps = [s._replace(new=now_there.get(s.path, s.new)) for s in made.steps]


def _reason(error: OSError | HandrailError) -> str:
    return error.message if isinstance(error, HandrailError) else str(error.strerror)


def _carry_out(repo: Repo, made: Plan, step: Change, data: bytes | None) -> str:
    """Why it was not done; empty when it was."""
    if data and data.startswith(_LFS_POINTER) and step.new:
        made.smudged.append(step.path)
        data = git.run(
            repo,
            *("cat-file", "--filters", f"--path={step.path}", step.new[1]),
            env=snapshot_store.env(repo),
        )
    if restoring.stamp(repo, step.path) != made.stamps[step.path]:
        return "it changed while the rewind ran"
    if not step.new:
        restoring.delete(repo, step.path)
    elif data is None:
        return "its copy is lost or damaged"
    elif why := restoring.obstacle(repo, step.path, ()):
        return why
    else:
        restoring.write(repo, step, data, made.permissions[step.path])
    return ""


def inside(repo: Repo, given: str) -> str:
    """A path as the user typed it, from the root. No link is followed: it may be the file meant."""
    path = os.path.relpath(os.path.abspath(given), repo.root)
    if is_within(path, "..") and (path := repo.relative(given, os.getcwd()) or "") == "":
        raise Refused(
            "outside-worktree", f"{given} is outside this worktree.", hint="Name a path inside it."
        )
    return path
