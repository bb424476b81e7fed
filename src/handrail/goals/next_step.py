"""What the owner can do next about a goal, as `goal status` and the report both say it."""

from handrail.goals.status_reply import StatusReply


def after(reply: StatusReply) -> str:
    """Empty when there is nothing to do."""
    status, verdict = reply["status"], reply["verdict"]
    if status == "complete":
        return f"{reply['reason']} {recheck(reply)}" if reply.get("filesChanged") else ""
    if reply.get("findings") and status == "running":
        return (
            "The work is back with the agent. If you rejected it, the agent is told why when you "
            "next prompt it."
        )
    if reply.get("findings"):
        return (
            "Next: `handrail goal approve` accepts the work as it is, and `handrail goal reject "
            "WHY` sends the agent back."
        )
    if status == "running" and verdict and verdict["passed"]:
        return "The checks pass. They run again when the agent stops, and that completes the goal."
    if status == "needs_review":
        return "Next: `handrail goal approve ID`, `goal reject ID WHY` or `goal resume`."
    if status in ("paused", "blocked"):
        return "Next: `handrail goal resume`, or `handrail goal abort`."
    if status == "budget_limited":
        return "Next: `handrail goal amend --budget NAME=LIMIT --confirm`, then `goal resume`."
    return ""


def recheck(reply: StatusReply) -> str:
    return f"Try `handrail goal recheck {reply['goal']}`."
