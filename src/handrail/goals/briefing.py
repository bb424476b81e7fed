"""What an agent is told about the goal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from handrail.core.repo import Repo
from handrail.goals import running, status

if TYPE_CHECKING:
    from handrail.goals.run import Run

WAY_OUT = 'If you cannot go on, run `handrail goal block "why"`.'


def for_resume(repo: Repo, session: str) -> str:
    found = running.current(repo)
    if found and session and found.session == session and found.status in running.ACTIVE:
        from handrail.goals import store

        run = store.load(repo, found.id)
        return "\n".join([contract(run), *(run.verdict.lines if run.verdict else ())])
    if found and found.session not in ("", session) and session not in ("", "unknown"):
        return f"Another session holds goal {found.id} ({found.status}). You are not held to it."
    reply = status.reply(repo)
    return status.describe(reply) if reply["goal"] else ""


def contract(run: Run) -> str:
    goal = run.contract
    lines = [f"Handrail holds this session to goal {goal.id}: {goal.outcome}"]
    lines.append("Whenever you stop, Handrail runs the checks itself:")
    for item in goal.criteria:
        how = item.check.run or item.check.ask or item.check.path or " ".join(item.check.paths)
        tail = "" if how in item.statement else f" [{item.check.kind}: {how}]"
        lines.append(f"- {item.id}{'' if item.essential else ' (optional)'} {item.statement}{tail}")
    lists = {
        "The owner's words": [goal.intent] * (goal.intent != goal.outcome),
        "Do not change": goal.protect,
        "Only add files under": goal.protect_existing,
        "Not wanted": (*goal.non_goals, *goal.scope_out),
        "Scope": goal.scope_in,
        "Constraints": goal.constraints,
        "Assumptions": [f"{item.text} ({item.status})" for item in goal.assumptions],
        "Plan": [f"{item.id} {item.title} ({run.steps[item.id]})" for item in goal.plan],
        "Stop when": goal.stop_when,
        "Block when": goal.escalate_when,
    }
    lines += [f"{name}: {'; '.join(items)}" for name, items in lists.items() if items]
    return "\n".join([*lines, WAY_OUT])


def send_back(run: Run) -> str:
    lines = [f"Handrail: goal {run.id} is not proven yet."]
    if run.verifying or not run.verdict:
        lines.append("The check runner died, so the result is unknown.")
    else:
        lines += run.verdict.lines
        lines += ["Put those back as they were."] * bool(run.verdict.integrity)
        failed = [(c, r) for c in run.unproven() if (r := run.result(c)) and r.output]
        lines += [f"$ {item.check.run}\n{result.output}" for item, result in failed[:3]]
    if run.wrapup:
        lines.append("The budget is used up. In this last turn, tidy up and say what remains.")
    elif run.status == "waiting":
        lines.append("Run `handrail goal status --wait` to sit out your wait.")
    elif run.stalls >= 2:
        lines.append("Nothing changed in two turns. Try another way; a third blocks the goal.")
    return "\n".join([*lines, WAY_OUT])
