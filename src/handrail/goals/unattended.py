"""The unattended loop: prompt an agent, judge its turn, and prompt again until the goal stops."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Literal

from handrail.core import clock, git, git_diff, settings, strings, tree
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.goals import (
    agent_requests,
    briefing,
    budget,
    findings,
    open_goal,
    state_machine,
    store,
    turn_end,
)
from handrail.goals.agent_pool import LOOK_SECONDS, AgentPool, Cut, PooledAgent, Watchdog
from handrail.goals.constants import ACTIVE
from handrail.goals.engine import Context
from handrail.goals.events import RunEvent
from handrail.goals.model import Run, Spending, Unattended
from handrail.harnesses import events
from handrail.harnesses.agent import Outcome, Task
from handrail.harnesses.usage import Usage
from handrail.ledger import outbox

LineKind = Literal["activity", "step", "halt"]
Report = Callable[[LineKind, str], None]
"""Takes a kind and a line: `activity` of the agent, a `step` of the loop, or a `halt`."""
Advise = Callable[[str], str]
"""Called with the session after the checks have run. What it returns is told to the agent."""
Follow = Callable[[str], AbstractContextManager[None]]
"""Called with the harness. What it gives is entered for the length of one turn."""

_BEGIN = "Nobody is watching this run. Work on the goal now, and end your turn when it is met."
_PICKED_UP = (
    "Handrail: the run stopped, and its owner has started it again. Files may have changed "
    "meanwhile, and your last command may not have ended. Carry on with the goal."
)
_UNNAMED = "goal-run"  # holds the goal until the agent's session has an id
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Loop:
    def __init__(
        self,
        context: Context,
        run: Run,
        members: list[PooledAgent],
        report: Report,
        advise: Advise,
        follow: Follow,
    ) -> None:
        self.follow = follow
        self.context, self.run, self.report, self.advise = context, run, report, advise
        self.options = settings.current(context.repo).goals
        self.pool = AgentPool(members, self.options.rate_limit_wait)
        self.harnesses: list[str] = []
        """Those that were given a turn, in order."""
        self.interrupted = False
        self._defers_signals = False
        self._holder = ""
        self._reply = ""
        self._said: set[str] = set()

    def drive(self) -> Run:
        """Work until the goal is no longer active, and return it as it then stands."""
        if self.run["status"] in ACTIVE:
            with self._catching_signals():
                try:
                    self._work()
                except KeyboardInterrupt:
                    self.interrupted = True
                except Refused as refusal:  # the owner stopped the goal between two of our steps
                    if refusal.code != "goal-state":
                        raise
                finally:
                    self._leave()
        self.report("halt", briefing.for_owner(self.run).removeprefix("Handrail: "))
        return self.run

    def _work(self) -> None:
        message = ""
        if "unattended" in self.run:
            before, message = self.run["unattended"], _PICKED_UP
            self.pool.begin_with(before["harness"], before["session"])
        member = self.pool.current
        self._hold(member)
        while self._is_ours():
            watch = Watchdog(self.run, self.options.silence_timeout, self._is_called_off)
            outcome = self._turn(member, message, watch)
            if not self._is_ours():
                self._apply({"type": "spend", "spent": _spent(outcome.usage)})
                return
            message = self._judge(outcome) or message
            if not self._is_ours():
                return
            trouble = self._rate_turn(member, outcome, watch.cut)
            if not self.pool.members:
                self._apply(
                    {
                        "type": "block",
                        "key": "harness-failed",
                        "reason": trouble,
                        "needs": "external",
                    }
                )
                return
            if self.pool.current is not member:
                member = self.pool.current
                message = self._hand_over(member, trouble)
            self._back_off(member)

    def _turn(self, member: PooledAgent, message: str, watch: Watchdog) -> Outcome:
        def hear(line: str) -> None:
            watch.hear()
            self.report("activity", line)

        name, lock = member.agent.name, self.run["lock"]
        if name not in self.harnesses:
            self.harnesses.append(name)
        self.report("step", f"turn {self.run['turn'] + 1} with {name}")
        contract = "" if member.session and member.told == lock else briefing.full(self.run)
        task = Task(
            "\n\n".join(filter(None, [contract, message or _BEGIN])),
            self.context.repo.root,
            resume=member.session,
            model=member.model,
            env={events.ROLE_VARIABLE: "worker"},
            on_progress=hear,
            on_usage=lambda usage: watch.meter(_spent(usage)),
            on_session=lambda session: self._hold(member, session),
            should_stop=watch.should_stop,
        )
        self._defers_signals = True
        try:
            with self.follow(name):
                outcome = member.agent.run(task)
        finally:
            self._defers_signals = False
        if not outcome.error:
            member.told, self._reply = lock, outcome.reply
            self._say_what_is_unmeasured(member, outcome)
        open_goal.note_call(self.context.repo)  # without hooks, nothing else says that it has acted
        outbox.drain(self.context.repo, self.context.ledger, self._deliver)
        return outcome

    def _say_what_is_unmeasured(self, member: PooledAgent, outcome: Outcome) -> None:
        """What could not be known at the start, such as that a model has no price."""
        for name, figure in _spent(outcome.usage).items():
            expected = name == "tokens" or member.agent.measures_cost
            line = f"the budget for {name} is not measured: {member.agent.name} gave no figure"
            if figure is None and expected and name in self.run["contract"]["budget"]:
                if line not in self._said:
                    self.report("step", line)
                self._said.add(line)

    def _is_called_off(self) -> bool:
        """An agent that has blocked or flagged its goal may still end its own turn."""
        goes_on = self._is_ours() or self.run["status"] in ("blocked", "needs_review")
        return self.interrupted or not goes_on

    def _deliver(self, request: outbox.Request) -> None:
        """A worker's command that its sandbox kept from reaching the run."""
        if request["name"] == "goal":
            try:
                agent_requests.carry_out(
                    self.context, request["data"], self._holder, self.run["harness"] or ""
                )
            except HandrailError as error:
                self.report("activity", f"refused its queued command: {error.message}")

    def _judge(self, outcome: Outcome) -> str:
        """What to tell the agent next. A turn that failed before any change is not counted."""
        present = tree.current(self.context.repo)
        content = tree.content(self.context.repo, present)
        self._apply({"type": "spend", "spent": _spent(outcome.usage)})
        if outcome.error and content == self.run["trees"][-1] and not budget.exhausted(self.run):
            return ""
        waiting = self.run["status"] == "waiting"
        self.report("activity", f"waiting: {self.run['reason']}" if waiting else "checking")
        ending = turn_end.finish(
            self.context,
            self.run,
            present=present,
            content=content,
            detach=False,
            message=outcome.reply,
        )
        self.run = ending.run
        if waiting:
            return ending.send_back
        self.report("step", _turn_summary(self.run))
        return "\n\n".join(filter(None, [ending.send_back, self.advise(self._holder)]))

    def _rate_turn(self, member: PooledAgent, outcome: Outcome, cut: Cut) -> str:
        """Tell the pool how the turn went, and return what was wrong with it."""
        name = member.agent.name
        if not outcome.error or cut == "budget":
            self.pool.worked()
            stalls = self.run["counters"]["noProgress"]
            if stalls < state_machine.STALLS_ALLOWED - 1 or len(self.pool.members) == 1:
                return ""
            trouble = f"{name} changed nothing in {strings.count(stalls, 'turn')}"
            self.pool.give_up()
        elif outcome.rate_limited and not cut:
            trouble = f"{name} is rate limited: {outcome.error}"
            self.pool.limited()
        else:
            silence = f"it was silent for {clock.span(self.options.silence_timeout)}"
            trouble = f"{name} failed: {silence if cut else outcome.error}"
            if not outcome.usage.tokens:  # the conversation itself may be lost, or too long
                member.session = None
            self.pool.failed()
        trouble = strings.one_line(trouble, 400)
        self.report("halt", trouble)
        return trouble

    def _hand_over(self, member: PooledAgent, trouble: str) -> str:
        self.report("step", f"handing over to {member.agent.name}")
        with self.context.editing(self.run) as stored:
            stored["counters"]["noProgress"] = 0
        self._hold(member)
        self.context.record(self.run | {"reason": trouble}, "handover")
        return _handover_message(self.context.repo, self.run, trouble, self._reply)

    def _back_off(self, member: PooledAgent) -> None:
        if wait := self.pool.take_wait():
            self.report("step", f"waiting {clock.span(wait)} for {member.agent.name}")
        until = time.monotonic() + wait
        while (left := until - time.monotonic()) > 0 and self._is_ours():
            time.sleep(min(left, LOOK_SECONDS))

    def _hold(self, member: PooledAgent, session: str | None = None) -> None:
        if self._holder and not self._is_ours():
            return
        member.session = session or member.session
        name, holder = member.agent.name, member.session or _UNNAMED
        facts: Unattended = {"harness": name, "session": member.session, "holder": holder}
        if not self._holder:  # the time since a loop was killed was not spent on the goal
            with self.context.editing(self.run) as stored:
                stored["activeSince"] = None
        with suppress(Refused):
            self.run = agent_requests.take(
                self.context, self.run, holder, name, {}, unattended=facts
            )
        self._holder = holder

    def _is_ours(self) -> bool:
        """Whether to go on: the owner may stop the goal, or move it, from another terminal."""
        same = self.run["runId"]
        self.run = store.require(self.context.repo, self.run["slug"])
        held = self.run["runId"] == same and self.run["sessionID"] == self._holder
        return held and self.run["status"] in ACTIVE and not self.interrupted

    def _apply(self, event: RunEvent) -> None:
        self.run = self.context.apply(self.run, event)

    def _leave(self) -> None:
        self._defers_signals = True  # a second Ctrl-C must not cut this short
        self.run = store.require(self.context.repo, self.run["slug"])
        if self.run["sessionID"] != self._holder:
            return
        with suppress(Refused):
            reason = "`goal run` was interrupted"
            self._apply({"type": "pause", "reason": reason, "interrupted": self.interrupted})
        with suppress(Refused):
            self._apply({"type": "vacate"})

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """A running agent is ended in order, so that what it has spent is still counted."""

        def interrupt(*_: object) -> None:
            self.interrupted = True
            if not self._defers_signals:
                self._defers_signals = True
                raise KeyboardInterrupt

        # `nohup` asks that a hang-up be ignored.
        caught = [
            n for n in _SIGNALS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN
        ]
        before = {number: signal.signal(number, interrupt) for number in caught}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _spent(usage: Usage) -> Spending:
    return {"tokens": usage.tokens, "cost": usage.cost}


def _handover_message(repo: Repo, run: Run, trouble: str, last_reply: str) -> str:
    lines = [f"You take this goal over from another agent: {trouble}"]
    if changed := _changed(repo, run):
        lines.append(f"Files that differ from the starting commit: {strings.some(changed, 30)}")
    if last_reply.strip():
        lines.append(f"Its last words, which nothing proves: {strings.one_line(last_reply, 800)}")
    return "\n".join([*lines, briefing.sent_back(run) if run["verdict"] else _BEGIN])


def _changed(repo: Repo, run: Run) -> list[str]:
    base = run["base"]["commit"]
    names = git_diff.names(repo, git_diff.working(base)) if base else []
    names += git.untracked(repo)
    return sorted(map(strings.one_line, names), key=lambda name: name.startswith("."))


def _turn_summary(run: Run) -> str:
    """One line for the owner after a turn."""
    states = run["criteria"]
    failing = [id for id, state in states.items() if state["status"] == "fail"]
    proven = sum(state["status"] == "pass" for state in states.values())
    facts = [f"turn {run['turn']}: {proven} of {len(states)} proven"]
    facts += [f"{strings.some(failing)} failing"] if failing else []
    facts += run["verdict"]["integrity"][:1] if run["verdict"] else []
    facts += map(findings.describe, findings.standing(run)[:1])
    facts += [budget.describe(budget.report(run, run["contract"]["budget"])["parts"])]
    return "; ".join(filter(None, facts))
