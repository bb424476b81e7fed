"""A finding's life: the agent is sent back for it once, and then it is the owner's to judge."""

from handrail.goals.model import Finding, Run

# Beside these, a sign in the change has the code that `handrail check` gives it.
DEPENDENCY = "PROOF-DEPENDENCY"
LOST_TESTS = "PROOF-TESTS-LOST"
STARTING_TESTS = "PROOF-STARTING-TESTS"
UNCHANGED = "PROOF-UNCHANGED"
UNJUDGED = "PROOF-UNJUDGED"


def make(code: str, subject: str, detail: str, remedy: str, *, for_owner: bool) -> Finding:
    """A finding about the work as a whole. `subject` tells it from others with its code."""
    return {
        "id": f"{code}:{subject}",
        "code": code,
        "file": None,
        "line": None,
        "detail": detail,
        "remedy": remedy,
        "forOwner": for_owner,
    }


def _found(run: Run) -> list[Finding]:
    return run["verdict"].get("findings", []) if run["verdict"] else []


def standing(run: Run) -> list[Finding]:
    """Those of the last verdict that keep the goal from completing."""
    return [finding for finding in _found(run) if finding["id"] not in run.get("accepted", [])]


def accepted(run: Run) -> list[Finding]:
    return [finding for finding in _found(run) if finding["id"] in run.get("accepted", [])]


def topic(finding: Finding) -> str:
    """Coarser than its id, so that the same shortcut in other words earns no further try."""
    return f"{finding['code']}:{finding['file'] or ''}"


def is_for_agent(run: Run) -> bool:
    """Whether the standing findings send the agent back, and do not yet go to the owner."""
    topics = {topic(finding) for finding in standing(run) if not finding["forOwner"]}
    return bool(topics) and topics.isdisjoint(run.get("told", []))


def describe(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding["file"], finding["line"]) if part)
    detail = finding["detail"]
    return f"{place}: {detail}" if place and not detail.startswith(f"{place} ") else detail
