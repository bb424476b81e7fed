"""Who is held to the goal, and what happens at that session's prompts and stops."""

import os
import time

from handrail.core import strings, tree
from handrail.core.errors import HandrailError
from handrail.goals import (
    agent_requests,
    briefing,
    budget,
    cues,
    handing_back,
    open_goal,
    proof,
    store,
    turn_end,
)
from handrail.goals.constants import ACTIVE
from handrail.goals.engine import Context
from handrail.goals.events import Pause, Prompt, Take
from handrail.goals.model import Meter, Run
from handrail.harnesses import processes
from handrail.harnesses.events import Event, Verdict

_UNIDENTIFIED = "Handrail cannot tell which session this is, so it is not held to the goal `{}`."
_UNTAKEN = "Handrail: no session is held to the goal `{}` yet. The next prompt here takes it."
_AWAY = "The checks ran in {}, which is where the work has to be."
_STILL_OPEN = "Handrail: the goal `{}` is still open. If you edit a file, its checks must pass."
_ELSEWHERE = "This session is not held to it; send `handrail goal resume` to move it here."
_PAUSED = "Handrail: the owner's interrupt has paused the goal `{}`. Do what they ask now."
_INTERRUPT: Pause = {"type": "pause", "reason": "paused by your interrupt", "interrupted": True}


def _context(event: Event) -> Context:
    return Context(event.repo, event.ledger)


def _meter(event: Event, run: Run) -> Meter:
    """Reading a transcript takes time, so it is done only for a goal that limits what it spends."""
    if not (event.measure_usage and run["contract"]["budget"].keys() & {"tokens", "cost"}):
        return {}
    usage = event.measure_usage()
    return {"tokens": usage.tokens, "cost": usage.cost}


def _take(event: Event, run: Run, *, by_editing: bool = False) -> Verdict:
    take: Take = {
        "type": "take",
        "session": event.session,
        "harness": event.harness,
        "meter": _meter(event, run),
        "unattended": None,
        "processes": processes.here(event.process_ids()),
        "by_editing": by_editing,
        "answering": _content(event) if cues.wants_no_edits(event.prompt) else None,
    }
    run = agent_requests.arrive(_context(event), run, take)
    notice = (
        f"Handrail: this session has edited a file, so it is now held to the goal `{run['slug']}`."
    )
    return Verdict(context=briefing.full(run), notice=notice if by_editing else "")


def _content(event: Event) -> str:
    return tree.content(event.repo, event.tree)


def _may_take(event: Event, run: Run) -> bool:
    """Whether an edit makes this session the holder, as it does one that lost it to an edit."""
    if run["status"] not in ACTIVE or event.session in run.get("declined", []):
        return False
    is_former = "former" in run and run["former"]["session"] == event.session
    return is_former or agent_requests.is_free(event.repo, run)


def _replaces_holder(event: Event, run: Run) -> bool:
    """Whether the holder's own terminal has moved on to this session, and not yet said so."""
    lives_in = run.get("processes")
    is_resting = run["sessionID"] != event.session and not run["activeSince"]
    if not (is_resting and lives_in and len(lives_in["ids"]) == 1):
        return False
    return lives_in == processes.here(event.process_ids())


def on_start(event: Event) -> Verdict | None:
    try:
        run = store.open_run(event.repo)
    except HandrailError as error:
        return Verdict(notice=f"Handrail cannot read the goal. {error.message} {error.hint}")
    if run is None:
        return None
    if event.source == "compact":  # the agent no longer has the output that it was shown
        with _context(event).editing(run) as stored:
            stored["shown"] = ""
        return None
    if run["status"] not in ACTIVE:
        return Verdict(notice=briefing.for_owner(run))
    if _replaces_holder(event, run):
        run = _context(event).apply(run, {"type": "vacate"})
    if run["sessionID"] in (None, event.session):
        then = "This session is held to it."
    elif _may_take(event, run):
        then = "This session takes it by editing a file."
    else:
        then = _ELSEWHERE
    return Verdict(notice=briefing.still_open(run, then))


def on_prompt(event: Event) -> Verdict | None:
    context, run = _context(event), store.open_run(event.repo)
    if run is None:
        return None
    if event.synthetic:
        if run["status"] in ACTIVE and run["sessionID"] == event.session and not run["activeSince"]:
            open_goal.note_call(event.repo, tool=False)
            context.apply(run, {"type": "wake"})
        return None
    autonomy = run["contract"]["autonomy"]
    wakes = autonomy["on_interrupt"] == "resume-on-message"
    if run["status"] == "paused" and run.get("interrupted") and wakes and event.session:
        run = context.apply(run, {"type": "resume", "release": True})
    if run["status"] not in ACTIVE:
        return None
    if not event.session:
        return Verdict(notice=_UNIDENTIFIED.format(run["slug"]))
    if run["sessionID"] is None:
        return _take(event, run)
    if run["sessionID"] != event.session:
        return Verdict(context=briefing.offer(run)) if _may_take(event, run) else None
    if not run["prompts"]:  # the goal was started or resumed for this session, which has not heard
        return _take(event, run)
    if event.prompt.split()[:1] == ["handrail"] and autonomy["on_user_message"] == "pause":
        open_goal.note_call(event.repo, tool=False)
        return None  # an owner's command is not a message that pauses
    was_cut_short = run["activeSince"] and not (wakes or run.get("driven"))
    prompt: Prompt = {
        "type": "prompt",
        "content": _content(event),
        "processes": processes.here(event.process_ids()),
    }
    run = agent_requests.arrive(context, run, prompt)
    if run["status"] in ACTIVE and was_cut_short and event.follows_interrupt():
        paused = _release(context, context.apply(run, _INTERRUPT))
        return Verdict(notice=paused.notice, context=_PAUSED.format(run["slug"]))
    if run["status"] not in ACTIVE:
        return Verdict(notice=briefing.for_owner(run))
    return Verdict(context=_STILL_OPEN.format(run["slug"]))


def on_edit(event: Event) -> Verdict | None:
    run = store.open_run(event.repo)
    if not (run and run["sessionID"] and _may_take(event, run)):
        return None
    told = _take(event, run, by_editing=True)
    open_goal.note_call(event.repo)
    return told


def on_stop(event: Event) -> Verdict | None:
    run = store.open_run(event.repo)
    verdict = _judge(event, run) if run else None
    if verdict and run and run["sessionID"] == event.session and _is_away(event):
        away = _AWAY.format(event.repo.root)
        verdict.merge(Verdict(notice=away, block=away if verdict.block else ""))
    return verdict


def _is_away(event: Event) -> bool:
    """Whether the session stands outside the goal's worktree, or in another that lies inside it."""
    standing = event.repo.worktree_at(os.path.realpath(event.cwd))
    return standing is None or standing.root != event.repo.root


def _judge(event: Event, run: Run) -> Verdict | None:
    context, repo = _context(event), event.repo
    active = run["status"] in ACTIVE
    if not event.session:
        return Verdict(notice=_UNIDENTIFIED.format(run["slug"])) if active else None
    told = ""
    if run["sessionID"] != event.session:
        if active and run["sessionID"] is None:
            return Verdict(notice=_UNTAKEN.format(run["slug"]))
        if not (active and event.changed):
            return None
        if not _may_take(event, run):
            return Verdict(notice=briefing.still_open(run, _ELSEWHERE))
        # It edited through the shell, which no tool hook shows.
        told = _take(event, run, by_editing=True).context
        run = store.require(repo, run["slug"])
    if not active:
        if run.get("announced"):
            return Verdict(notice=briefing.for_owner(run)) if event.changed else None
        return _release(context, context.apply(run, {"type": "spend", "meter": _meter(event, run)}))
    if event.source == "interrupt":
        return _release(context, context.apply(run, _INTERRUPT))
    open_goal.note_call(repo, tool=False)
    if why := run.get("yielded"):
        return _hand_back(event, run, f"The agent handed the turn back: {why}")
    if event.is_planning() and not run.get("driven"):
        return _hand_back(event, run, "The agent is in plan mode.")
    present = event.tree or tree.current(repo)
    content = tree.content(repo, present)
    passing = run["verdict"] and run["verdict"]["passed"]
    only_answered = run["askedOn"] == content and not passing
    is_first = run["prompts"] == 1  # which asked for no edits
    is_resting = only_answered and (is_first or not handing_back.is_owed_a_look(run, content))
    if run["status"] == "running" and (is_resting or proof.has_not_begun(run, content)):
        return _release(context, context.apply(run, {"type": "rest"}))
    deadline = min(event.deadline, time.monotonic() + (event.settings.goals.stop_wait or 1e9))
    meter = _meter(event, run)
    ending = turn_end.finish(
        context,
        run,
        present=present,
        content=content,
        tree_now=event.tree_now,
        deadline=deadline,
        meter=meter,
        message=event.message or "",
        background=event.background,
    )
    if not ending.send_back:
        return _release(context, ending.run)
    if only_answered and run["status"] == "running":  # a pass counts, and a failure holds nobody
        return _hand_back(event, ending.run, "")
    if ending.judged and (why := _reason_to_let_go(event, run, ending.run)):
        return _hand_back(event, ending.run, why)
    if not event.can_hold:
        again = " This agent cannot be sent back now; prompt it again, or use `handrail goal run`."
        return Verdict(
            notice=briefing.for_owner(context.apply(ending.run, {"type": "rest"})) + again
        )
    said = "\n\n".join(filter(None, [ending.send_back, told]))
    return Verdict(
        block=said, notice=f"{briefing.held(ending.run)} {_unmeasured(ending.run)}".rstrip()
    )


def _reason_to_let_go(event: Event, before: Run, run: Run) -> str:
    if run["wrapup"] or not run.get("excused"):
        return ""
    message = event.message or ""
    if handing_back.may_ask(run) and cues.asks_owner(message):
        return "The agent has a question for you."
    # The task may be a server, so an agent that does not say that it waits is sent back first.
    is_idle = event.after_block and before.get("excused") and run["trees"][-1] == run["trees"][-2]
    if is_idle or cues.says_waiting(message):
        return "The agent is waiting for a background task."
    return ""


def _hand_back(event: Event, run: Run, why: str) -> Verdict:
    context = _context(event)
    if meter := _meter(event, run):
        run = context.apply(run, {"type": "spend", "meter": meter})
    return Verdict(notice=briefing.still_open(context.apply(run, {"type": "hand-back"}), why))


def _release(context: Context, run: Run) -> Verdict:
    if run["status"] not in ACTIVE:
        with context.editing(run) as stored:
            stored["announced"] = True
    return Verdict(notice=briefing.for_owner(run))


def _unmeasured(run: Run) -> str:
    parts = budget.report(run, run["contract"]["budget"])["parts"]
    names = [part["name"] for part in parts if part["used"] is None]
    if not names or run["turn"] != 1:
        return ""
    return f"The budget for {strings.some(names)} is not measured with this agent."


def on_leaving(event: Event) -> None:
    context = _context(event)
    if run := store.open_run(event.repo):
        turn_end.settle_awaited(context, context.apply(run, {"type": "vacate"}))


def on_request(event: Event) -> Verdict | None:
    """A worker's command that waited in the outbox. The agent wrote it, so it is checked again."""
    try:
        agent_requests.carry_out(
            _context(event), event.request["data"], event.session, event.harness
        )
    except HandrailError as error:
        return Verdict(
            context=f"Handrail refused your queued goal command. {error.message} {error.hint}"
        )
    return None
