"""Working one slice in a worktree of its own, from its start to its commit."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core import git, git_diff, strings, tree, worktrees
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.gates import run as gates
from handrail.gates.install import routes
from handrail.goals import new_goal, starting, store, turn_end
from handrail.goals.engine import Context
from handrail.ledger.writer import Ledger
from handrail.orient import brief
from handrail.plans import remotes, slice_commits, tracker
from handrail.plans.board import Board
from handrail.plans.tracker import Slice
from handrail.slices import slice_state
from handrail.testing import checks, failures, tool_path

_SECTION_LIMIT = 1500
_SUBJECT_LIMIT = 72
_CONVENTIONAL = re.compile(r"[a-z]+(\([^()]+\))?!?: \S")
_TYPES = {
    "fix": ("fix", "repair", "correct"),
    "docs": ("document", "docs"),
    "refactor": ("refactor", "rename", "extract"),
    "test": ("test", "tests"),
}


@dataclass(frozen=True)
class Place:
    branch: str
    path: str


def place(plans: Board, row: Slice) -> Place:
    """`slice/<id>`, with the plan's number in front where another plan's slice has that name."""
    repo = plans.repo
    name, numbered = remotes.branch_names(row)
    if taker := plans.taker(row):
        name = taker["branch"].rpartition("/")[2]
    elif not worktree_of(repo, row):
        is_pushed = any(ref.endswith(f"/slice/{name}") for ref in remotes.slice_branches(repo))
        name = numbered if is_pushed or git.commit(repo, f"refs/heads/slice/{name}") else name
    return Place(f"slice/{name}", worktrees.place(repo, name))


def worktree_of(repo: Repo, row: Slice) -> Repo | None:
    for candidate in repo.worktrees():
        held = slice_state.load(candidate)
        if held and held["plan"] == row.path and tracker.key(held["id"]) == tracker.key(row.id):
            return candidate
    return None


def require_ready(plans: Board, row: Slice, start: str) -> list[str]:
    """Refuse a slice that cannot start, and return what its owner should know if it can."""
    if started := worktree_of(plans.repo, row):
        raise Refused(
            "slice-started",
            f"{row.id} already has a worktree, {started.root}.",
            hint="Work there, or remove it with `git worktree remove` and delete its branch.",
        )
    if row.state in (tracker.COMPLETE, tracker.ACCEPTED):
        hint = "`handrail plan next` names one that is ready."
        raise Refused("slice-complete", f"{row.id} is already {row.state.lower()}.", hint=hint)
    if (taker := plans.taker(row)) and start != taker["branch"]:
        raise Refused(
            "slice-taken",
            f"{row.id} is {remotes.describe(taker)}.",
            hint=f"`handrail plan next` names a free one, and --from {taker['branch']} joins this "
            "one. If the branch is gone, run `git fetch --prune`.",
        )
    if waits := plans.waits_for(row):
        hint = "Finish those first. `handrail plan next` names one that is ready."
        raise Refused("slice-waiting", f"{row.id} waits for {', '.join(waits)}.", hint=hint)
    notes = remotes.staleness(plans.repo, row.path)
    for earlier in filter(None, (plans.dependency(row, id) for id in row.depends_on)):
        sha = earlier.evidence.partition(" ")[0]
        known = re.fullmatch(r"[0-9a-f]{7,64}", sha) and git.commit(plans.repo, sha)
        if (
            not known
            or git.maybe(plans.repo, "merge-base", "--is-ancestor", sha, start) is not None
        ):
            continue
        if (earlier.path, earlier.id) not in slice_commits.finished(plans.repo, start):
            notes.append(
                f"{earlier.id} was committed as {sha}, which {start} does not contain. "
                f"Unless it was squashed in, merge it first or pass --from {sha}."
            )
    return notes


def remember(made: Repo, home: Repo, row: Slice) -> None:
    """Leave the slice's section and its brief waiting for the first session."""
    section = (row.section or f"{row.id} — {row.title}")[:_SECTION_LIMIT]
    briefing = (
        f"Handrail: this worktree is for slice {row.id} of {row.path}. Keep to that slice. When it "
        f"is done, stage its files and run `handrail slice finish {row.id} --test CMD --yes`."
    )
    text = "\n\n".join([briefing, section, brief.render(brief.for_task(made, section))])
    slice_state.save(made, {"id": row.id, "plan": row.path, "home": home.root, "briefing": text})


def start_goal(
    context: Context, row: Slice, commands: Sequence[str], protect: Sequence[str]
) -> tuple[str, list[str]]:
    """Make the slice a goal in its worktree. Returns its id, and what its owner should know."""
    words = f"Slice {row.id}: {row.title}"
    parsed = new_goal.create(context.repo, words, commands=commands, protect=protect)[0]
    # A slice often adds its own tests, so its check may well pass before the work begins.
    run, notes = starting.start(context, parsed.contract["id"], force=True)
    if all(run["rehearsal"].values()):
        notes.append("Every check already passes, so the goal cannot show that the slice is done.")
    return run["slug"], notes


def subject(row: Slice, kind: str | None) -> str:
    """A Conventional Commits subject from the row's title."""
    title = strings.one_line(row.title).rstrip(".") or f"slice {row.id}"
    if _CONVENTIONAL.match(title):
        return strings.one_line(title, _SUBJECT_LIMIT)
    first = title.split()[0]
    kind = kind or next((name for name, verbs in _TYPES.items() if first.lower() in verbs), "feat")
    if first[1:].islower():  # an acronym or an identifier keeps its capitals
        title = title[0].lower() + title[1:]
    return strings.one_line(f"{kind}: {title}", _SUBJECT_LIMIT)


def staged_files(context: Context) -> list[str]:
    work = context.repo
    if (goal := store.open_run(work)) and not turn_end.is_proven(context, goal):
        raise HandrailError(
            "goal-open",
            f"This slice's goal, {goal['slug']}, is {goal['status']} and not yet proven.",
            hint="It is proven when its agent ends the turn, or when the owner runs "
            "`handrail goal verify` in the slice's worktree. Then finish the slice.",
        )
    if staged := git_diff.names(work, git_diff.staged()):
        return staged
    raise Refused(
        "nothing-staged",
        f"Nothing is staged in {work.root}.",
        hint="Stage the slice's files with `git add`. If they are already committed, "
        "use `handrail plan done`.",
    )


def commit(work: Repo, ledger: Ledger, row: Slice, title: str, test: str | None) -> list[str]:
    """Test, pass the gates and commit what is staged. Returns what the owner should know."""
    notes = []
    if test:
        _require_pass(work, ledger, test, "nothing was committed", "stage the fix and try again")
    tested = tree.current(work)
    if tested != tree.staged(work):
        notes.append(
            "Unstaged changes were left out, so no run on the worktree proves this commit."
        )
    if not any(route.active for route in routes.find(work) if route.stage == "pre-commit"):
        report = gates.stage(work, ledger, "pre-commit")
        if not report.ok:
            raise HandrailError("gate-failed", report.text(), hint="Fix it and try again.")
    _commit(work, title, slice_commits.line(row))
    if test and tree.current(work) != tested:  # a formatter in the commit hook
        outcome = "the slice is not complete. A commit hook changed the files, which are committed"
        _require_pass(work, ledger, test, outcome, "stage the fix and finish the slice again")
        notes.append(f"A commit hook changed the files, so `{test}` ran again, and passed.")
    if held := slice_state.load(work):
        slice_state.save(work, held | {"finished": True})
    return notes


def _commit(work: Repo, title: str, body: str) -> None:
    # One harness switches git's hooks off through the environment. They apply here all the same.
    hooks_on = {"GIT_CONFIG_COUNT": "0", "GIT_CONFIG_PARAMETERS": ""} | tool_path.environment(work)
    command = ("commit", "-q", "-m", title, "-m", body)
    whole = set(git_diff.names(work, git_diff.staged())) - _unstaged(work)
    done = git.call(work, *command, env=hooks_on)
    # pre-commit and prek refuse a commit whose files their hooks have mended, and stage nothing.
    if done.returncode and (mended := whole & _unstaged(work)):
        git.run(work, "--literal-pathspecs", "add", "--update", "--", *mended)
        done = git.call(work, *command, env=hooks_on)
    if done.returncode:
        said = failures.tail(os.fsdecode(done.stdout + done.stderr), 4000)
        raise HandrailError(
            "gate-failed", f"git did not commit.\n{said}", hint="Fix it, stage that, and try again."
        )


def _unstaged(work: Repo) -> set[str]:
    return set(git_diff.names(work, git_diff.unstaged()))


def _require_pass(work: Repo, ledger: Ledger, test: str, outcome: str, then: str) -> None:
    result = checks.run_on_tree(work, test, env=tool_path.environment(work), tests=True)
    checks.record(ledger, result, "manual")
    if not result.passed:
        why = "keeps changing the files" if result.unstable and not result.exit else "failed"
        why = f"is no pass ({result.objection})" if result.objection else why
        message = f"`{test}` {why}, so {outcome}.\n{failures.tail(result.output)}"
        raise HandrailError("test-failed", message, hint=f"Fix it, {then}.")
