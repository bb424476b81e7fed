"""What an agent, and its owner, are told about a goal."""

import hashlib
import re

from handrail.core import clock, strings
from handrail.core.repo import Repo
from handrail.goals import budget, findings, handing_back, open_goal, staleness, store
from handrail.goals.constants import ACTIVE, TERMINAL
from handrail.goals.model import Criterion, Run, all_criteria, essential_commands
from handrail.harnesses.events import current_role
from handrail.secrets.redaction import redact

_BLOCK = 'If you cannot go on without the owner, run `handrail goal block "REASON"`.'
_FLAG = (
    "If a test or the check is itself wrong, leave it failing and run "
    '`handrail goal flag --kind contradictory "REASON"`.'
)
_YIELD = (
    "If the owner asked for something else, or you need their answer, run "
    '`handrail goal yield "WHY"` and end your turn.'
)
_VARYING = re.compile(r"\b\d+(?:\.\d+)? ?m?s\b|0x[0-9a-f]+|\d\d:\d\d:\d\d|duration_ms:? [\d.]+")
_NEW_TESTS = "Add tests for this work: one must fail on the starting code and pass on yours."
_FINDINGS_SHOWN = 5
_ENDED_NEWS_MS = 7 * 86_400_000
_LIMIT = 5000
_OUTPUTS_SHOWN = 2


def _line(text: str, limit: int = 300) -> str:
    return strings.one_line(redact(text, secrets_only=True), limit)


def _criterion_line(criterion: Criterion) -> str:
    from handrail.goals import check_kinds  # every session start loads this module, goal or none

    kind, subject = criterion["check"]["kind"], check_kinds.subject(criterion["check"])
    line = f"- {criterion['id']}: {_line(criterion['statement'])}"
    line += "" if criterion["essential"] else " (optional)"
    if kind == "command" and subject in _line(criterion["statement"], _LIMIT):
        return line
    how = f"{kind} {strings.code(subject)}" if kind in check_kinds.HOST_KINDS else subject
    return f"{line} [{_line(how)}]"


def full(run: Run) -> str:
    """The contract and how it stands, for the session that takes the goal."""
    contract = run["contract"]
    lines = [f"Handrail holds this session to the goal `{run['slug']}`: {_line(contract['title'])}"]
    facts = {"The owner's words": contract["intent"], "Outcome": contract["outcome"]}
    lines += [
        f"{label}: {_line(text, 600)}" for label, text in facts.items() if text != contract["title"]
    ]
    lines.append("Handrail runs these checks when you stop, and sends you back until they pass:")
    lines += map(_criterion_line, all_criteria(contract))
    lines += [_NEW_TESTS] if "new_tests" in contract else []
    lines.append(f"{_FLAG} {_BLOCK}" if essential_commands(contract) else _BLOCK)
    steps = [f"{s['id']} {s['title']} ({run['steps'][s['id']]})" for s in contract["plan"]]
    lists = {
        "Do not change or create": contract["protect"],
        "Do not change existing files in": contract["protect_existing"],
        "In scope": contract["scope"]["in"],
        "Out of scope": contract["scope"]["out"] + contract["non_goals"],
        "Constraints": contract["constraints"],
        "Assume": [a["text"] for a in contract["assumptions"] if a["status"] != "vetoed"],
        "Do not assume": [a["text"] for a in contract["assumptions"] if a["status"] == "vetoed"],
        'Plan (after each step, `handrail goal progress "NOTE" --done`)': steps,
        "Stop when": contract["stop"]["when"],
        "Run `handrail goal block` when": contract["stop"]["escalate_when"],
    }
    lines += [f"{label}: {_line('; '.join(items), 700)}" for label, items in lists.items() if items]
    if contract["autonomy"]["questions"] == "defer":
        lines.append(
            "Ask the owner nothing: choose the reversible option and say what you assumed."
        )
    lines += _way_to_yield(run)
    if parts := budget.report(run, contract["budget"])["parts"]:
        lines.append(f"Budget: {budget.describe(parts)}")
    return "\n".join([*lines, *_latest_news(run)])[:_LIMIT]


def _way_to_yield(run: Run) -> list[str]:
    return [_YIELD] if handing_back.may_ask(run) and current_role() is None else []


def _latest_news(run: Run) -> list[str]:
    verdict = run["verdict"]["lines"][:5] if run["verdict"] else []
    lines = [f"- Last verdict: {_line(line)}" for line in verdict]
    if "objection" in run and run["status"] != "complete":
        lines.append(f"- The owner rejected the work: {_line(run['objection'])}")
    if progress := run["progress"]:
        step = f" Next: {_line(progress['next'])}" if progress["next"] else ""
        lines.append(f"- Progress: {_line(progress['note'])}{step}")
    return lines


def offer(run: Run) -> str:
    return (
        f"Handrail: the goal `{run['slug']}` ({_line(run['title'])}) is open here, and no session "
        "is working on it. You take it, and are held to it, if you edit a file or run "
        "`handrail goal attach`."
    )


def output_digest(run: Run) -> str:
    """The same for as long as the checks fail in the same way, whatever they take."""
    failed = [(id, s.get("output")) for id, s in run["criteria"].items() if s["status"] == "fail"]
    text = "".join(f"{id}\n{output}\n" for id, output in failed)
    return hashlib.sha256(_VARYING.sub("", text).encode(errors="replace")).hexdigest()


def sent_back(run: Run, *, is_repeat: bool = False) -> str:
    lines = [f"Handrail: the goal `{run['slug']}` is not proven."]
    if not run["verdict"]:
        why = f" ({run['crash']})" if "crash" in run else ""
        lines.append(
            f"Its checks died{why}, so the result is unknown. They run again when you stop."
        )
    else:
        said = [line for line in run["verdict"]["lines"] if not line.startswith("FINDING")]
        lines += [_line(line, 400) for line in said[:12]]
        failed = [(id, state) for id, state in run["criteria"].items() if state["status"] == "fail"]
        for number, (id, state) in enumerate(failed[:12]):
            lines.append(f"{id}: {state['detail']}")
            if "output" in state and state["output"] and number < _OUTPUTS_SHOWN:
                lines.append("Its output is the same as before." if is_repeat else state["output"])
        if run["verdict"]["integrity"]:
            lines.append("Put those back as they were. No check runs until you have.")
        lines += _findings(run)
    if run["wrapup"]:
        lines.append(
            "The budget is spent, so this is your last turn. Leave the files in a sound state, and "
            'note what is left with `handrail goal progress "NOTE" --next "STEP"`.'
        )
    elif findings.standing(run):
        lines.append(f"If this is still so when you next stop, the goal goes to its owner. {_FLAG}")
    elif run["counters"]["noProgress"] > 1:
        lines.append(f"Nothing has changed in two stops. Try another approach. {_BLOCK}")
    else:
        lines.append(" ".join([f"Carry on. {_BLOCK}", *([] if is_repeat else _way_to_yield(run))]))
    return "\n".join(lines)


def _findings(run: Run) -> list[str]:
    """The agent hears what it can undo. The rest it hears only once the owner has objected."""
    standing = findings.standing(run)
    shown = [finding for finding in standing if not finding["forOwner"]] or standing
    lines = ["The checks pass, but that does not prove the work:"] if shown else []
    lines += [
        f"- {_line(findings.describe(f), 600)} {f['remedy']}" for f in shown[:_FINDINGS_SHOWN]
    ]
    if len(shown) > _FINDINGS_SHOWN:
        lines.append(f"`handrail goal status` shows {len(shown) - _FINDINGS_SHOWN} more.")
    return lines


def _caveats(run: Run) -> str:
    """What the owner should know about a pass, as the end of a sentence."""
    states = [state for state in run["criteria"].values() if state["status"] == "pass"]
    passed = sum(counts["passed"] for state in states if (counts := state.get("tests")))
    facts = [f"{strings.count(passed, 'test')} passed"] if passed else []
    for id in essential_commands(run["contract"]):
        state = run["criteria"][id]
        facts += [f"{id} by its exit status only"] if not state.get("tests") else []
        facts += [f"{id} is flaky"] if state.get("flaky") else []
    if accepted := findings.accepted(run):
        facts.append(f"you accepted {strings.count(len(accepted), 'finding')}")
    if run["verdict"] and run["verdict"].get("notes"):
        facts.append("`handrail goal status` says what could not be seen")
    return f" ({'; '.join(facts)})" if facts else ""


def _lacking(run: Run) -> str:
    """What was last seen to stand between the goal and its proof, as the end of a sentence."""
    if run["verdict"] and run["verdict"]["integrity"]:
        return f" ({_line(run['verdict']['integrity'][0], 120)})"
    failing = [
        id
        for id in (c["id"] for c in all_criteria(run["contract"]) if c["essential"])
        if run["criteria"][id]["status"] == "fail"
        or (run["criteria"][id]["status"] != "pass" and run["rehearsal"].get(id) is False)
    ]
    if failing:
        return f" ({strings.some(failing)} failed when last checked)"
    standing = findings.standing(run)
    return f" ({strings.some(sorted({f['code'] for f in standing}))})" if standing else ""


def still_open(run: Run, then: str = "") -> str:
    """The owner's line on a goal that is active, and what happens next."""
    said = f"Handrail: the goal `{run['slug']}` is still open and not proven{_lacking(run)}."
    return f"{said} {_line(then)}".rstrip()


def held(run: Run) -> str:
    """The owner's line at a stop that is refused, which the harness may show as an error."""
    return f"Handrail sent the agent back: the goal `{run['slug']}` is not proven{_lacking(run)}."


def for_owner(run: Run) -> str:
    """One line on how a goal stands, with the owner's next step."""
    said = f"Handrail: the goal `{run['slug']}` is {run['status'].replace('_', ' ')}"
    if run["status"] == "complete":
        proven = [id for id, state in run["criteria"].items() if state["status"] == "pass"]
        return f"{said}: {strings.some(proven, 8)} proven on the present files{_caveats(run)}."
    if run["status"] in ACTIVE:
        return still_open(run)
    steps = {
        "needs_review": "See `handrail goal status`, then approve, reject or resume.",
        "budget_limited": "`handrail goal amend --budget NAME=LIMIT --confirm` raises it.",
    }
    if findings.standing(run):
        steps["needs_review"] = (
            "See `handrail goal status`, then run `handrail goal approve` or `goal reject WHY`."
        )
    step = (
        ""
        if run["status"] in TERMINAL
        else steps.get(run["status"], "`handrail goal resume` continues it.")
    )
    reason = _line(run["reason"] or "")
    reason += "" if reason.endswith((".", "?", "!")) else "."
    if reason.startswith(f"{run['status']} by "):
        return f"{said}{reason.removeprefix(run['status'])} {step}".rstrip()
    return f"{said.replace('is needs', 'needs')}: {reason} {step}".rstrip()


def for_resume(repo: Repo, session: str) -> str:
    """Only the session that is held gets instructions. Any other learns how the goal stands."""
    if not open_goal.has_runs(repo):
        return ""
    run = store.open_run(repo) or next(iter(store.read_all(repo)[0]), None)
    age = clock.now_ms() - run["updatedAt"] if run else 0
    if run is None or (run["status"] in TERMINAL and age > _ENDED_NEWS_MS):
        return ""
    is_worker = current_role() == "worker"
    if run["status"] in ACTIVE and (is_worker or (session and run["sessionID"] == session)):
        return full(run)
    standing = run["status"].replace("_", " ") + (
        f" ({_line(run['reason'])})" if run["reason"] else ""
    )
    lines = [f"- `{run['slug']}`, {_line(run['title'])}: {standing}, {clock.span(age / 1000)} ago"]
    if run["status"] in ACTIVE and run["sessionID"] and not open_goal.has_left(run):
        lines[0] += (
            ". Another session is held to it; this one is not. If that one has died, the owner "
            "moves the goal here by sending `handrail goal resume` as a prompt."
        )
    if staleness.has_changed(repo, run):
        return f"{lines[0]}. {staleness.words(repo, run)}"
    return "\n".join(lines + _latest_news(run))
