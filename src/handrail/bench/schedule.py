"""Which trials are still to run, what they may cost, and running them side by side."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from statistics import fmean

from handrail.bench import export, results
from handrail.bench.arms import Arm
from handrail.bench.cases import Case
from handrail.bench.results import Results, Setup, Trial
from handrail.bench.trial import Allowance, Job

ERRORS_IN_A_ROW = 3

Attempt = Callable[[Job, Allowance], Trial]


def jobs(
    cases: Sequence[Case], setups: list[tuple[Arm, Setup]], repeats: int, shard: tuple[int, int]
) -> list[Job]:
    """Case by case, so that a run cut short leaves whole pairs, and a shard holds whole pairs.

    The arms take turns at going first, which spreads the benefit of a warm prompt cache.
    """
    index, count = shard
    found = []
    for repeat in range(1, repeats + 1):
        for number, case in enumerate(cases[index - 1 :: count]):
            first = (number + repeat - 1) % len(setups)
            found += [Job(case, *pair, repeat) for pair in setups[first:] + setups[:first]]
    return found


def pending(every: list[Job], known: Results) -> list[Job]:
    return [job for job in every if not ((trial := known.trials.get(job.key)) and trial.counts)]


def typical(known: Results, setup: Setup) -> Allowance:
    """What one trial by this agent has cost so far, on average."""
    alike = {
        s.id
        for s in known.setups.values()
        if (s.agent, s.scripted) == (setup.agent, setup.scripted)
    }
    trials = [trial for trial in known.trials.values() if trial.counts and trial.setup in alike]
    costs = [trial.cost_usd for trial in trials if trial.cost_usd is not None]
    tokens = [trial.tokens for trial in trials if trial.tokens is not None]
    return Allowance(fmean(costs) if costs else None, fmean(tokens) if tokens else None)


@dataclass
class Session:
    """One command's trials. Each is stored as it ends."""

    known: Results
    path: str
    cap: Allowance
    ran: list[Trial] = field(default_factory=list)
    stopped: str | None = None
    """`cap`, `unmeasured`, `errors` or `interrupt`."""

    @property
    def spent(self) -> Allowance:
        costs = [trial.cost_usd for trial in self.ran if trial.cost_usd is not None]
        tokens = [trial.tokens for trial in self.ran if trial.tokens is not None]
        return Allowance(sum(costs) if costs else None, sum(tokens) if tokens else None)

    def run(
        self,
        waiting: list[Job],
        attempt: Attempt,
        width: int,
        on_trial: Callable[[Job, Trial], None],
    ) -> None:
        """Attempts that an interrupt cuts short are not stored."""
        stored = results.read([self.path] if os.path.exists(self.path) else [])
        queue = waiting[::-1]
        running: dict[Future[Trial], Job] = {}
        with ThreadPoolExecutor(width) as pool:
            try:
                while True:
                    while queue and len(running) < width and self._affords(queue[-1], len(running)):
                        job = queue.pop()
                        running[pool.submit(attempt, job, self._left())] = job
                    if not running:
                        break
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        job, trial = running.pop(future), future.result()
                        self._keep(stored, job, trial)
                        on_trial(job, trial)
            except KeyboardInterrupt:
                self.stopped = "interrupt"
            finally:
                if running:
                    export.ending.set()
        if self.stopped != "interrupt":
            self.stopped = (self.stopped or "cap") if queue else None

    def _keep(self, stored: Results, job: Job, trial: Trial) -> None:
        self.ran.append(trial)
        for place in (self.known, stored):
            place.trials.pop(trial.key, None)  # an earlier error
            place.add(job.setup, trial)
        results.save(stored, self.path)
        last = self.ran[-ERRORS_IN_A_ROW:]
        unknown_cost = self.cap.cost and trial.cost_usd is None
        if len(last) == ERRORS_IN_A_ROW and not any(one.counts for one in last):
            self.stopped = "errors"
        elif trial.counts and (unknown_cost or (self.cap.tokens and trial.tokens is None)):
            self.stopped = "unmeasured"

    def _left(self) -> Allowance:
        cap, spent = self.cap, self.spent
        return Allowance(
            cap.cost and cap.cost - (spent.cost or 0),
            cap.tokens and cap.tokens - (spent.tokens or 0),
        )

    def _affords(self, job: Job, running: int) -> bool:
        """Whether the cap leaves room for one more. At an unknown price, one runs at a time."""
        left, each = self._left(), typical(self.known, job.setup)
        for room, price in ((left.cost, each.cost), (left.tokens, each.tokens)):
            if room is None:
                continue
            if room <= 0 or (running if price is None else price * (running + 1) > room + 1e-9):
                return False
        return self.stopped is None
