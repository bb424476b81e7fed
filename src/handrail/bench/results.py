"""The result file: what `bench run` writes, and what a pack carries as `bench.json`.

It holds observations and no statistics, so that any two files merge. Nothing here needs SciPy.
"""

from __future__ import annotations

import glob
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from handrail.bench import stored
from handrail.bench.stored import RawRecord
from handrail.core import files
from handrail.core.errors import Refused
from handrail.core.paths import BENCH
from handrail.core.repo import Repo
from handrail.formatting import json_text

if TYPE_CHECKING:
    from handrail.rules.rule import Rule

FORMAT = 1
BASELINE, TREATMENT = "bare", "current"
_HINT = "Give a file that `handrail bench` wrote. `bench report A B --save FILE` merges two."

Amount = Annotated[float, msgspec.Meta(ge=0)]
Count = Annotated[int, msgspec.Meta(ge=0)]


class Setup(msgspec.Struct, kw_only=True, frozen=True, rename="camel"):
    """All that is held fixed across tasks. Its `id` changes when any of that does."""

    id: str
    arm: str
    harness: str
    model: str | None = None
    max_turns: Count | None = None
    rules: dict[str, str] = {}
    """The `rule_digest` of each projected rule, by id."""
    rule_bytes: Count | None = None
    scripted: bool = False
    """The model was a stand-in, so its figures say nothing about any real one."""

    @property
    def agent(self) -> str:
        return f"{self.harness}/{self.model}" if self.model else self.harness


class Trial(msgspec.Struct, kw_only=True, frozen=True, rename="camel"):
    """One attempt at one task. What was not measured is None."""

    task: str
    setup: str
    repeat: Count = 1
    outcome: Literal["resolved", "unresolved", "error"]
    """An `error` is no attempt: the harness failed, or the spending cap cut it short."""
    detail: str = ""
    quality: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    cost_usd: Amount | None = None
    tokens: Count | None = None
    turns: Count | None = None
    seconds: Amount | None = None
    at: str = ""

    @property
    def key(self) -> tuple[str, str, int]:
        return self.task, self.setup, self.repeat

    @property
    def counts(self) -> bool:
        return self.outcome != "error"


class _File(msgspec.Struct):
    setups: list[Setup]
    trials: list[Trial]

    def __post_init__(self) -> None:
        if unknown := {trial.setup for trial in self.trials} - {s.id for s in self.setups}:
            raise ValueError(f"a trial names the setup {min(unknown)}, which is not listed")


@dataclass
class Results:
    setups: dict[str, Setup] = field(default_factory=dict)
    trials: dict[tuple[str, str, int], Trial] = field(default_factory=dict)
    _stored: dict[object, RawRecord] = field(default_factory=dict)
    """Each record as it was read, by its id or key; under None, the document."""

    def add(self, setup: Setup, trial: Trial, as_stored: RawRecord | None = None) -> None:
        """Of two records of one trial an attempt beats an error, and then the first one stands."""
        self.setups.setdefault(setup.id, setup)
        old = self.trials.get(trial.key)
        if old is None or (not trial.counts, trial.at) < (not old.counts, old.at):
            self.trials[trial.key] = trial
            self._stored[trial.key] = as_stored or {}

    def absorb(self, data: bytes, name: str) -> None:
        file, document = stored.parse(data, name, _File, FORMAT, _HINT)
        self._stored[None] = self._stored.get(None, {}) | document
        for setup, record in zip(file.setups, document["setups"], strict=True):
            self.setups.setdefault(setup.id, setup)
            self._stored.setdefault(setup.id, record)
        for trial, record in zip(file.trials, document["trials"], strict=True):
            self.add(self.setups[trial.setup], trial, record)

    def dumps(self) -> str:
        def record(key: object, value: Setup | Trial) -> RawRecord:
            return self._stored.get(key, {}) | dict(msgspec.to_builtins(value))

        setups = [record(id, self.setups[id]) for id in sorted(self.setups)]
        trials = [record(key, self.trials[key]) for key in sorted(self.trials)]
        known = {"version": FORMAT, "setups": setups, "trials": trials}
        return json_text.document(self._stored.get(None, {}) | known)

    def of(self, setup: Setup) -> list[Trial]:
        return [trial for trial in self.trials.values() if trial.setup == setup.id]

    def by_task(self, setup: Setup) -> dict[str, list[Trial]]:
        """The attempts at each task, without errors."""
        found = defaultdict(list)
        for trial in sorted(self.of(setup), key=lambda trial: trial.key):
            if trial.counts:
                found[trial.task].append(trial)
        return dict(found)

    def latest(self) -> list[Setup]:
        """For each arm and agent, the setup that last ran. Older ones measured other rules."""
        found = {}
        for trial in sorted(self.trials.values(), key=lambda t: (t.counts, t.at, t.setup)):
            setup = self.setups[trial.setup]
            found[setup.scripted, setup.agent, setup.arm] = setup
        return [found[key] for key in sorted(found)]


@dataclass(frozen=True)
class Uplift:
    """ΔR: the change in the share of tasks resolved, over the tasks that both arms attempted."""

    baseline: Setup
    treatment: Setup
    tasks: int
    delta: float


def rate(attempts: list[Trial]) -> float:
    return fmean(trial.outcome == "resolved" for trial in attempts)


def uplifts(results: Results) -> list[Uplift]:
    """`current` against `bare`, for each real agent; the best sampled first."""
    real = {(s.agent, s.arm): s for s in results.latest() if not s.scripted}
    found = []
    for (agent, arm), treatment in real.items():
        if arm == TREATMENT and (baseline := real.get((agent, BASELINE))):
            before, after = results.by_task(baseline), results.by_task(treatment)
            if changes := [rate(after[t]) - rate(before[t]) for t in after if t in before]:
                found.append(Uplift(baseline, treatment, len(changes), fmean(changes)))
    return sorted(found, key=lambda uplift: -uplift.tasks)


def rule_digest(rule: Rule) -> str:
    """Names a rule's wording, wherever its file is. Compare it with `Setup.rules`."""
    wording = [rule.title, rule.priority, rule.scope, rule.projected({}, {}), rule.slots]
    return hashlib.sha256(msgspec.json.encode(wording)).hexdigest()[:16]


def parse(data: bytes, name: str) -> Results:
    (results := Results()).absorb(data, name)
    return results


def read(paths: Iterable[str]) -> Results:
    """Any number of files, merged."""
    results = Results()
    for path in paths:
        if not os.path.isfile(path):
            raise Refused("no-such-file", f"{path} is not a file.", hint=_HINT)
        with open(path, "rb") as file:
            results.absorb(file.read(stored.SIZE_LIMIT + 1), path)
    return results


def paths_in(repo: Repo, stem: str = "results") -> list[str]:
    return sorted(glob.glob(f"{glob.escape(repo.path(BENCH))}/{stem}*.json"))


def save(results: Results, path: str) -> None:
    os.makedirs(os.path.dirname(target := os.path.realpath(path)), exist_ok=True)
    files.write_atomic(target, results.dumps().encode(), mode=0o644)
