"""Why a goal is not done, or no longer is, and what the owner can do about it.

A run's `reason` may be the agent's words or quote a check's output. So what anyone may read is
worded here from the run's state, and the reason is only for the owner.
"""

from typing import NamedTuple

from handrail.core import clock, git, strings, tree
from handrail.core.errors import HandrailError
from handrail.core.file_digests import ALTERNATES
from handrail.core.repo import Repo
from handrail.goals import budget, findings, integrity, next_step, open_goal, status
from handrail.goals.constants import ACTIVE, TERMINAL
from handrail.goals.model import Finding, Run
from handrail.goals.status_reply import StatusReply
from handrail.report.facts import Audience

_NEEDS = {"decision": "a decision", "credential": "a credential", "access": "access"}
_QUOTING = {
    findings.STARTING_TESTS: "A check passes only with the changes to its tests or their settings.",
    findings.UNJUDGED: "Handrail could not compare the work with the goal's start.",
}
"""What stands in for the findings whose detail may quote a program's output."""


class Standing(NamedTuple):
    status: str
    """The run's, or `left_open`, `stale` or `unmerged`."""
    causes: list[str]
    step: str


def of(here: Repo, home: Repo, run: Run, audience: Audience, *, has_receipt: bool) -> Standing:
    """`home` is the run's worktree, and `has_receipt` says that its receipt is `here`."""
    reply = status.describe(home, run)
    step = next_step.after(reply)
    if run["status"] == "complete":
        if home.root != here.root and not has_receipt and (waiting := _unmerged(here, home)):
            return waiting
        if reply.get("filesChanged"):
            return Standing("stale", [str(reply["reason"])], next_step.recheck(reply))
    if run["status"] in TERMINAL:
        return Standing(run["status"], [], "")
    causes = [*_stopped(run, reply), *_violations(home, run, audience)]
    causes += [_finding(each, audience) for each in findings.standing(run)]
    if any(amendment["status"] == "proposed" for amendment in run["amendments"]):
        causes.append("An amendment is proposed, which `handrail goal status` shows.")
    if reply["status"] in ACTIVE and (absence := _absence(home, run)):
        step = f"Next: prompt an agent to go on, or `handrail goal run {run['slug']}`."
        return Standing("left_open", [absence, *causes], step)
    return Standing(reply["status"], causes, step)


def given_reason(run: Run) -> str | None:
    """The recorded reason, unless it is Handrail's own and so among the causes already."""
    blocker = run["blocker"]
    is_stalled = run["status"] == "blocked" and blocker and "needs" not in blocker
    is_judged = run["status"] == "needs_review" and not _is_flagged(run)
    return None if is_stalled or is_judged or run["status"] == "budget_limited" else run["reason"]


def _is_flagged(run: Run) -> bool:
    return run["status"] == "needs_review" and str(run["reason"]).startswith("flagged as")


def _finding(finding: Finding, audience: Audience) -> str:
    said = audience.naming_tests(findings.describe(finding))
    return said if audience.is_owner else _QUOTING.get(finding["code"], said)


def _stopped(run: Run, reply: StatusReply) -> list[str]:
    blocker = run["blocker"]
    if run["status"] == "blocked" and blocker:
        if "needs" not in blocker:
            return [
                f"The agent stopped {strings.count(blocker['count'], 'time')} with no progress."
            ]
        need = _NEEDS.get(blocker["needs"] or "")
        return [f"The agent says that it {f'needs {need}' if need else 'cannot go on'}."]
    if run["status"] == "budget_limited":
        return [f"The budget is spent: {budget.describe(reply['budget']['parts'])}."]
    if _is_flagged(run):
        flag = run["flags"][-1]
        return [f"The agent flagged {flag['criterion'] or 'the goal'} as {flag['kind']}."]
    if run["status"] == "verifying" and reply["status"] == "running":
        return ["The checks ended without a result."]
    return []


def _violations(home: Repo, run: Run, audience: Audience) -> list[str]:
    try:
        lines = integrity.violations(home, run)
    except HandrailError:
        return ["What the protected files held at the start can no longer be read."]
    if not lines and run["verdict"] and run["verdict"]["integrity"]:
        return ["A protected file had been changed when the checks last ran. It is now as it was."]
    # The command that undoes a change may name a folder of this machine.
    if not audience.is_owner:
        lines = [line.partition("; ")[0] if ALTERNATES in line else line for line in lines]
    return [f"{line}." for line in lines]


def _absence(home: Repo, run: Run) -> str:
    if open_goal.has_left(run):
        return "Its session ended with the goal still open, so nobody is working on it."
    if not run["sessionID"]:
        return "" if run["status"] == "verifying" else "No session is working on it."
    now = clock.now_ms()
    if since := open_goal.idle_since(home, run, now):
        return f"Its session has not been heard from for {clock.span((now - since) / 1000)}."
    return ""


def _unmerged(here: Repo, home: Repo) -> Standing | None:
    if tree.content(home) != tree.content_of_commit(home):
        cause = "It is proven in its own worktree, where the work is not committed."
        return Standing("unmerged", [cause], f"Next: commit it there, then {_merge(home.branch())}")
    return on_branch(here, home.branch() or git.commit(home) or "")


def on_branch(here: Repo, branch: str) -> Standing | None:
    """For a complete goal, if this branch has commits that `here` lacks."""
    if git.maybe(here, "rev-list", "-n1", "--end-of-options", f"HEAD..{branch}", "--"):
        cause = f"It is proven on `{branch}`, which is not merged here."
        return Standing("unmerged", [cause], f"Next: {_merge(branch)}")
    return None


def _merge(branch: str | None) -> str:
    return f"`git merge {branch}`." if branch else "merge it."
