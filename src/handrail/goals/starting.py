"""Starting a goal: rehearsing its checks, locking its contract and opening its run."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from handrail.core import clock, consent, git, globs, settings, strings, tree
from handrail.core.errors import Refused
from handrail.core.repo import Repo
from handrail.goals import (
    archive,
    check_kinds,
    contracts,
    drafts,
    environment,
    handover,
    legacy_runs,
    new_goal,
    protect,
    starting_point,
    state_machine,
    store,
    verdicts,
    verification,
)
from handrail.goals.checker import Checker, CheckResult
from handrail.goals.constants import TERMINAL
from handrail.goals.engine import Context
from handrail.goals.legacy_runs import LegacyRun
from handrail.goals.model import (
    Contract,
    Run,
    RunOrigin,
    Snapshot,
    all_criteria,
    judge_of,
    lock_of,
)
from handrail.testing import failures, own_code, report, scratch

_RETRY = {
    "check-unrunnable": "Install what is missing, or correct --check, and run this again.",
    "check-unstable": "Have git ignore what the check writes, and run this again.",
    "goal-met": "For a new feature add --new-tests. Or write a failing test, or add --force.",
}


def start(
    context: Context,
    id: str,
    *,
    session: str = "",
    force: bool = False,
    supersede: bool = False,
    continues: LegacyRun | None = None,
    on_red: Callable[[str, str], object] = lambda *_: None,
) -> tuple[Run, list[str]]:
    """Rehearse the checks, lock the contract and open the run. Also returns warnings.

    `on_red` hears each failing criterion and its error, which shows a check that fails by mistake.
    """
    repo, valid = context.repo, drafts.read(context.repo, id).require_valid()
    contract, config = valid.contract, settings.current(repo)
    if (same := store.load_or_set_aside(repo, id)) and same["status"] not in TERMINAL:
        hint = "Use `handrail goal resume`, or `handrail goal abort` to start it afresh."
        raise Refused("goal-started", f"The goal {id} is already {same['status']}.", hint=hint)
    replaced = _predecessor(repo, contract, supersede)
    outranked = handover.make_way(repo, contract, replaced)
    origin: RunOrigin = {
        "runId": os.urandom(6).hex(),
        "file": valid.file,
        "text": valid.text,
        "lock": valid.lock,
        "base": {"commit": git.commit(repo)},
        "policies": settings.policy_modes(config),
        "notify": config.notify.command,
        "environment": environment.stored_values(),
        "steering": environment.steering_names(),
    }
    run = state_machine.begin(contract, origin, clock.now_ms(), "")
    if continues:
        legacy_runs.carry_over(continues, run)
    unrehearsed = protect.snapshot(repo, contract)
    _require_own_code(repo, contract)
    rehearser = verification.checker_for(context, run, tree.current(repo))
    rehearsed = _rehearse(rehearser, run, force)
    run["trees"] = [content := tree.content(repo, rehearser.tree)]
    for criterion, result in rehearsed.items():
        run["rehearsal"][criterion] = result.passed
        if not result.passed:
            verdicts.note_failure(run, criterion, content)
            on_red(criterion, failures.error_line(result.output) or result.detail)
    for criterion, tests in rehearser.reports.items():
        run["criteria"][criterion]["tests"] = report.counts(tests)
    baseline = protect.take_baseline(repo, contract)
    # Work that another tool's run has done is already in the files.
    run["startedOn"] = "" if continues else content
    gaps = starting_point.take(repo, run, rehearser.reports)
    if replaced:
        reason = f"superseded by {id}"
        archive.put_away(repo, context.apply(replaced, {"type": "supersede", "reason": reason}))
    if outranked:
        context.apply(outranked, {"type": "pause", "reason": f"outranked by {id}"})
    with store.lock(repo):
        handover.make_way(
            repo, contract | {"priority": None}, None
        )  # another start may have won meanwhile
        if same:
            store.forget(repo, same)
        store.save_baseline(repo, run, baseline)
        store.save(repo, run)
    context.record(_as_rehearsed(run), "start")
    if session:
        run = handover.hand_to(context, run, session)
    warnings = [contracts.describe(problem) for problem in valid.warnings] + gaps
    notify = consent.notify(config.notify.command)
    if notify.text and not consent.allows(repo, notify):
        warnings.append(
            f"The notify command is not accepted, so it will not run. {consent.NEXT_STEP}"
        )
    return run, warnings + _protection_warnings(repo, contract, unrehearsed, baseline["protected"])


def _require_own_code(repo: Repo, contract: Contract) -> None:
    """Refuse where another worktree's code would be judged in spite of the checks' environment."""
    others = repo.worktrees()[1:]
    if not others or all(c["check"]["kind"] != "command" for c in all_criteria(contract)):
        return
    env = os.environ | environment.for_checks(repo)
    if leak := own_code.foreign_package(repo) or scratch.foreign_import(others, repo.root, env):
        hint = f"Give {repo.root} an install of its own, as the `setup` setting does."
        raise Refused("foreign-code", leak, hint=hint)


def _as_rehearsed(run: Run) -> Run:
    """The ledger shows how the checks stood at the start. The run takes none of that as proof."""
    states = dict(run["criteria"])
    for id, passed in run["rehearsal"].items():
        states[id] = states[id] | {"status": "pass" if passed else "fail"}
    return run | {"criteria": states}


def _protection_warnings(
    repo: Repo, contract: Contract, unrehearsed: Snapshot, rehearsed: Snapshot
) -> list[str]:
    # The runner's configuration is protected whether it is there or not.
    checks = [criterion["check"] for criterion in all_criteria(contract)]
    commands = [check["run"] for check in checks if check["kind"] == "command"]
    implied = new_goal.runner_configuration(repo, commands, [], protect.patterns_of(contract))
    # The owner's own pattern comes first, unless all of theirs are in `protect_existing`.
    first = [] if contract["protect_existing"] else contract["protect"][:1]
    given = [
        pattern for pattern in contract["protect"] if pattern in first or pattern not in implied
    ]
    given += contract["protect_existing"]
    idle = [
        glob
        for glob in given
        if not any(globs.matches(glob, path, any_case=repo.ignores_case()) for path in rehearsed)
    ]
    phrases = globs.unmatched(idle, git.working_files(repo)) if idle else []
    warnings = [f"The protected pattern {phrase}." for phrase in phrases]
    if written := list(protect.differences(unrehearsed, rehearsed)):
        warnings.append(
            f"The checks themselves changed {strings.some(written)}, which the goal protects. If "
            "they do that again, it cannot be proven: have them write elsewhere, or protect less."
        )
    return warnings


@contextmanager
def in_new_worktree(notes: list[str]) -> Iterator[None]:
    """A refusal takes the worktree back, so its advice must name nothing there.

    `notes` are those from making the worktree ready, which may explain it.
    """
    try:
        yield
    except Refused as error:
        advice = _RETRY | {
            "check-unrunnable": "Correct the check, or set `setup` in handrail.toml to the command "
            "that installs what it needs, and run this again.",
            "goal-met": "Commit a test that fails, or add --force.",
            "foreign-code": "Set `setup` in handrail.toml to a command that installs the project.",
        }
        if error.code not in advice:
            raise
        hint = " ".join(["No worktree was made.", *notes, advice[error.code]])
        raise Refused(error.code, error.message, hint=hint) from None


@contextmanager
def discarding_if_refused(repo: Repo, id: str) -> Iterator[None]:
    """Discard a contract that was just written if its checks are refused, for a clean retry."""
    try:
        yield
    except Refused as error:
        if error.code not in _RETRY:
            raise
        path = repo.path(drafts.file_of(repo, id))
        os.unlink(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
        hint = f"No goal was made. {_RETRY[error.code]}"
        raise Refused(error.code, error.message, hint=hint) from None


def _predecessor(repo: Repo, contract: Contract, acknowledged: bool) -> Run | None:
    if not contract["supersedes"]:
        return None
    id, _, prefix = contract["supersedes"].partition("@")
    run = store.load(repo, id)
    lock = run["lock"] if run else lock_of(drafts.text_of(repo, drafts.any_file_of(repo, id)))
    if id == contract["id"] or not lock.startswith(prefix):
        hint = f"Its lock starts {lock[:12]}." if id != contract["id"] else "Name another goal."
        raise Refused("wrong-predecessor", f"`supersedes` does not match the goal {id}.", hint=hint)
    if run and run["status"] not in TERMINAL and not acknowledged:
        hint = "Add --acknowledge-supersede to end it."
        raise Refused("live-predecessor", f"The goal {id} is still {run['status']}.", hint=hint)
    return run


def _rehearse(rehearser: Checker, run: Run, force: bool) -> dict[str, CheckResult]:
    contract = run["contract"]
    rehearser.changed = list  # there is no baseline yet, so nothing differs from it
    found = {}
    for criterion in (c for c in all_criteria(contract) if judge_of(contract, c) == "host"):
        check = criterion["check"]
        once = (
            criterion | {"check": check | {"runs": 1}} if check["kind"] == "command" else criterion
        )
        result = found[criterion["id"]] = check_kinds.run(rehearser, once)
        again = f"then run `handrail goal start {run['slug']}`."
        if result.unrunnable:
            message = f"The check of {criterion['id']} cannot run: {result.output or result.detail}"
            raise Refused(
                "check-unrunnable", message, hint=f"Install it, or correct {run['file']}, {again}"
            )
        if result.unstable and not force:
            message = f"The check of {criterion['id']} changes the files each time it runs."
            raise Refused(
                "check-unstable", message, hint=f"Have git ignore what it writes, {again}"
            )
    essential = [found.get(c["id"]) for c in all_criteria(contract) if c["essential"]]
    is_met = all(result and result.passed for result in essential) and "new_tests" not in contract
    if is_met and not force:
        raise Refused(
            "goal-met",
            "Every check already passes, so this goal would prove nothing.",
            hint=f"For a feature, add `new_tests: true` to {run['file']}, as `goal new "
            "--new-tests` does. Or add a check that fails now, or run "
            f"`handrail goal start {run['slug']} --force`.",
        )
    return found
