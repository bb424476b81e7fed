"""Running one stage's gates. A gate that cannot run fails, and nothing is ever stashed."""

from __future__ import annotations

import os
import shlex
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from handrail.core import consent, file_kinds, files, git, strings, tree
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.gates import claims, declared, message, new_text, secret_scan, stages
from handrail.gates.change import StageInput
from handrail.gates.declared import Gate
from handrail.ledger.kinds.check_runs import RunDetails, TestCounts
from handrail.ledger.writer import Ledger
from handrail.secrets.redaction import redact
from handrail.testing import checks, evidence, failures, tool_path
from handrail.testing.report import counts, merge

_ARGUMENT_BYTES = 60_000  # Linux allows 128 KiB for the one argument that holds a shell line


@dataclass(frozen=True)
class Outcome:
    name: str
    kind: str
    command: str
    status: Literal["passed", "failed", "unrunnable", "timeout", "skipped", "warned"]
    detail: str = ""
    remedy: str = ""
    ms: int = 0
    tests: TestCounts | None = None

    @property
    def blocks(self) -> bool:
        return self.status not in ("passed", "skipped", "warned")

    def describe(self) -> str:
        head = f"  {self.status.upper() if self.blocks else self.status:7} {self.name}"
        if self.status == "skipped":
            return f"{head}  ({self.detail})"
        head += f"  ({self.ms / 1000:.1f} s)" if self.ms >= 100 else ""
        rest = "\n".join(filter(None, [self.detail, self.remedy])).splitlines()
        return "\n".join([head, *(f"      {line}".rstrip() for line in rest)])


@dataclass
class Report:
    stage: str
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not any(outcome.blocks for outcome in self.outcomes)

    def closing(self) -> list[str]:
        blocking = [outcome.name for outcome in self.outcomes if outcome.blocks]
        action = "push" if self.stage == "pre-push" else "commit"
        verdict = f"Handrail blocks the {action}: {strings.some(blocking)} did not pass."
        return [*self.notes, verdict] if blocking else self.notes

    def text(self) -> str:
        lines = [outcome.describe() for outcome in self.outcomes] or ["  no gates are declared"]
        return "\n".join([f"Handrail {self.stage}", *lines, *self.closing()])


def stage(
    repo: Repo,
    ledger: Ledger,
    name: str,
    arguments: Sequence[str] = (),
    *,
    updates: str | None = None,
    deadline: float | None = None,
    progress: Callable[[Outcome], object] = lambda outcome: None,
) -> Report:
    """Run and record every gate of a stage. For `commit-msg`, `arguments` is the message's file.

    With a `deadline`, by `time.monotonic()`, a gate that has passed on this content is not rerun.
    """
    report = Report(name)
    runner = _Runner(StageInput(repo, name, tuple(arguments), updates), ledger, report, deadline)
    for gate in declared.of_stage(repo, name):
        report.outcomes.append(runner.judge(gate))
        progress(report.outcomes[-1])
    if name == "commit-msg":
        verdict = claims.judge(repo, ledger, runner.change.message)
        if verdict.claim and not verdict.backed:
            outcome = Outcome("evidence", "builtin", "", "failed", verdict.detail, verdict.remedy)
            if verdict.ok:
                outcome = replace(outcome, status="warned")
            report.outcomes.append(outcome)
            progress(outcome)
    return report


def over_range(
    repo: Repo, ledger: Ledger, fork: str, starting: Callable[[Gate], object] = lambda gate: None
) -> list[Outcome]:
    """Run every gate but the secret scan on all that has changed since `fork`.

    The caller chose the settings, so no consent is asked. `starting` hears of each shell line.
    """
    outcomes: dict[str, Outcome] = {}
    for name in stages.STAGES:
        for gate in declared.of_stage(repo, name):
            if (gate.kind, gate.command) == ("builtin", "secret-scan") and not gate.problem:
                continue
            change = StageInput(repo, name, fork=fork)
            runner = _Runner(change, ledger, Report(name), None, starting)
            if name == "commit-msg":
                outcomes[f"{name} {gate.name}"] = _on_each_message(runner, gate)
            elif gate.name not in outcomes:
                outcomes[gate.name] = runner.judge(gate)
    return list(outcomes.values())


def _on_each_message(runner: _Runner, gate: Gate) -> Outcome:
    """The first commit that fails decides. Nobody has to word a merge."""
    log = ("log", "-z", "--no-merges", "--reverse", "--no-show-signature", "--format=%h %B")
    outcome = Outcome(gate.name, gate.kind, _clean(gate.command), "skipped", "there is no commit")
    with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
        for entry in git.fields(runner.repo, *log, *runner.change.pushed, "--"):
            commit, _, text = entry.partition(" ")
            files.write_atomic(path := f"{folder}/message", os.fsencode(text), durable=False)
            runner.change = replace(runner.change, arguments=(path,))
            outcome = runner.judge(gate)
            if outcome.blocks:
                subject = _clean(strings.one_line(text.partition("\n")[0], 72))
                return replace(outcome, detail=f"{commit} {subject}\n{outcome.detail}")
            runner.starting = lambda gate: None
    return outcome


@dataclass
class _Runner:
    change: StageInput
    ledger: Ledger
    report: Report
    deadline: float | None
    starting: Callable[[Gate], object] = field(default=lambda gate: None)
    working_tree: str = ""

    @property
    def repo(self) -> Repo:
        return self.change.repo

    @cached_property
    def judged_tree(self) -> str:
        """The content of the commit, which for a push is the first one pushed."""
        if self.change.fork:
            return tree.current(self.repo)
        if self.change.stage == "pre-push":
            return tree.of_commit(self.repo, self.change.pushed[0])
        return tree.staged(self.repo)

    def judge(self, gate: Gate) -> Outcome:
        outcome = Outcome(gate.name, gate.kind, _clean(gate.command), "skipped")
        try:
            if gate.stage == "pre-push" and not self.change.pushed:
                return replace(outcome, detail="no commits are pushed")
            if gate.is_scoped and not any(map(gate.covers, self.change.files)):
                return replace(outcome, detail="none of its files changed")
            if gate.problem:
                detail = f"It cannot run: {gate.problem}."
                return replace(outcome, status="unrunnable", detail=detail, remedy=gate.remedy)
            needs_consent = gate.runs_command and not self.change.fork
            if needs_consent and not consent.is_owners(self.repo, gate.for_consent):
                return replace(
                    outcome, status="unrunnable", detail=consent.refusal(gate.for_consent)
                )
            run = {"builtin": self._builtin, "staged": self._on_files}.get(gate.kind, self._command)
            result = run(gate)
        except HandrailError as error:
            return replace(outcome, status="unrunnable", detail=error.message, remedy=error.hint)
        if isinstance(result, str):
            return replace(outcome, detail=result)
        if _has_nothing_to_run(gate, result):
            return replace(outcome, detail=f"for the files that changed, {result.objection}")
        self._record(gate, result)
        return self._explain(
            gate, result, replace(outcome, ms=result.ms, tests=counts(result.tests))
        )

    def _builtin(self, gate: Gate) -> checks.Result:
        started = time.monotonic()
        if gate.command == "conventional-commit":
            passed = message.is_conventional(self.change.message) or bool(
                new_text.merging(self.repo)
            )
            typo = strings.typeset(self.change.message.partition(":")[2][:1])
            wanted = f"The subject must read like `fix(price): round half up`. {typo}"
            output = "" if passed else wanted.rstrip()
        else:
            if gate.stage == "pre-push":
                scan = secret_scan.in_commits(self.repo, self.change.pushed, gate.covers)
            else:
                scan = secret_scan.staged(self.repo, gate.covers)
            passed = not scan.findings
            output = scan.report() if scan.findings or scan.unread else ""
        ms = round((time.monotonic() - started) * 1000)
        return checks.Result(gate.command, int(not passed), ms, "", output, tree=self.judged_tree)

    def _command(self, gate: Gate) -> checks.Result | str:
        before = self.working_tree or tree.current(self.repo)
        if self.deadline and gate.stage != "commit-msg" and self._has_passed(gate, before):
            return "it has already passed on this content"
        arguments = self.change.arguments
        if gate.stage == "commit-msg":
            arguments = (os.path.abspath(arguments[0]),)
        line = f"set -- {shlex.join(arguments)}; {gate.command}" if arguments else gate.command
        self.starting(gate)
        result = self._shell(gate, line, self.repo.root)
        self.working_tree = tree.current(self.repo)
        # A run that changed the content vouches for neither the old content nor the new.
        result = result._replace(tree=before if self.working_tree == before else None)
        if not result.passed or gate.stage == "commit-msg" or before == self.judged_tree:
            return result
        what = "pushed" if gate.stage == "pre-push" else "staged"
        # Only tests are known to be safe to run twice.
        if not (result.tests and (again := self._on_the_commit(gate, line))):
            self._note(f"Commands ran on the working tree, which differs from what is {what}.")
            return result
        self._record(gate, result)
        if not again.passed:
            self._note(f"{gate.name} passes on the working tree, and fails on what is {what}.")
        return again

    def _on_the_commit(self, gate: Gate, line: str) -> checks.Result | None:
        """The same run in a copy that has the commit's files. None if that can show nothing."""
        from handrail.testing import scratch

        try:
            overrides = self.change.as_committed()
            if not any(map(file_kinds.is_code, overrides)):
                return None
            with scratch.copy(self.repo, overrides, self._environment(gate)) as copy:
                if copy.leak():
                    return None
                result = self._shell(gate, line, copy.root, copy.env)
                if not result.passed:
                    copy.apply({})  # the fault may be the copy's own
                    if not self._shell(gate, line, copy.root, copy.env).passed:
                        return None
        except HandrailError:
            return None
        return result._replace(tree=self.judged_tree, output=copy.restore_paths(result.output))

    def _has_passed(self, gate: Gate, content: str) -> bool:
        """On the working content, and with no failure on that of the commit."""

        def results(on: str) -> list[bool]:
            runs = evidence.runs_on(self.ledger, on)
            latest = evidence.latest_per_command(runs, include_observed=False)
            return [run.passed for run in latest if run.key == (gate.command, gate.cwd)]

        return any(results(content)) and all(results(self.judged_tree))

    def _on_files(self, gate: Gate) -> checks.Result | str:
        paths = [path for path in self.change.own_files if gate.covers(path)]
        partly_staged = not self.change.unstaged().isdisjoint(paths)
        place = self.change.staged_copy(gate.cwd) if partly_staged else nullcontext(self.repo.root)
        with place as root:
            present = [f"{root}/{path}" for path in paths]
            before = {
                path: files.read_bytes(path)
                for path in present
                if os.path.isfile(path) and not os.path.islink(path)
            }
            if not before:
                return "none of its files changed"
            names = [os.path.relpath(path, os.path.join(root, gate.cwd)) for path in before]
            self.starting(gate)
            results = [self._shell(gate, f"{gate.command} {b}", root) for b in _batches(names)]
            changed = [p[len(root) + 1 :] for p in before if files.read_bytes(p) != before[p]]
        result = next((result for result in results if result.exit), results[-1])
        tests = merge([result.tests for result in results if result.tests])
        ms = sum(result.ms for result in results)
        result = result._replace(ms=ms, tree=self.judged_tree, tests=tests)
        if changed:
            self.working_tree = ""
            done = "would change" if partly_staged else "changed"
            output = (
                f"{result.output}It {done} {strings.some(changed)}. Stage the corrected content."
            )
            return result._replace(exit=result.exit or 1, output=output)
        return result

    def _environment(self, gate: Gate) -> Mapping[str, str | None]:
        index = git.index_env().get("GIT_INDEX_FILE") or os.path.join(self.repo.git_dir, "index")
        env = {**tool_path.environment(self.repo, gate.cwd), "HANDRAIL_INDEX_FILE": index}
        return env | _own_git_variables()

    def _shell(
        self, gate: Gate, line: str, root: str, env: Mapping[str, str | None] | None = None
    ) -> checks.Result:
        left = self.deadline - time.monotonic() if self.deadline else gate.timeout
        env = env or self._environment(gate)
        timeout = min(gate.timeout, left)
        folder, tests = os.path.join(root, gate.cwd), gate.stage != "commit-msg"
        result = checks.run(line, folder, timeout=timeout, env=env, tests=tests)
        return result._replace(cmd=gate.command)

    def _record(self, gate: Gate, result: checks.Result) -> None:
        about = RunDetails(gate=gate.name, gateKind=gate.kind, stage=gate.stage, cwd=gate.cwd)
        try:
            checks.record(self.ledger, result, "gate", **about)
        except OSError as error:
            self._note(f"The runs could not be recorded as evidence: {error.strerror}.")

    def _explain(self, gate: Gate, result: checks.Result, outcome: Outcome) -> Outcome:
        if result.passed and gate.kind == "builtin" and result.output:  # it could not read all
            return replace(outcome, status="warned", detail=result.output)
        if result.passed:
            return replace(outcome, status="passed")
        if gate.kind == "builtin":
            remedy = secret_scan.REMEDY if gate.command == "secret-scan" else ""
            return replace(outcome, status="failed", detail=result.output, remedy=remedy)
        shown = failures.tail(_clean(failures.plain(result.output)), 4000)
        outcome = replace(outcome, detail=f"$ {outcome.command}\n{shown}".strip())
        if result.timed_out:
            remedy = f"It took more than {gate.timeout:g} s. Raise `gates.timeout` if it needs to."
            if self.deadline and time.monotonic() >= self.deadline:
                remedy = f"Time ran out. Run `handrail hooks run {gate.stage}`, then try again."
            return replace(outcome, status="timeout", remedy=remedy)
        if result.unrunnable:
            remedy = f"Install what it needs, or correct `gates.commands.{gate.name}`."
            return replace(outcome, status="unrunnable", remedy=remedy)
        but = f", but {_clean(result.objection)}" if result.objection else ""
        remedy = f"It exited with status {result.exit}{but}."
        return replace(outcome, status="failed", remedy=remedy)

    def _note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)


def _has_nothing_to_run(gate: Gate, result: checks.Result) -> bool:
    """The tests of a few files may all be skipped here, and files given by name may have none."""
    tests = result.tests
    if result.exit or tests is None or tests.passed or tests.failed or not tests.complete:
        return False
    return gate.kind == "staged" or bool(gate.paths and tests.skipped)


def _own_git_variables() -> dict[str, str]:
    """Those that the user set and that name no repository. A check gets no other `GIT_*` one."""
    kept = ["GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"]
    kept += ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"]
    if "GIT_COMMITTER_EMAIL" in os.environ:  # git exports an author itself, but never a committer
        kept += ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"]
    return {name: value for name, value in os.environ.items() if name.startswith(tuple(kept))}


def _clean(text: str) -> str:
    return redact(text, secrets_only=True)


def _batches(names: list[str]) -> list[str]:
    """File names as shell words, in lines that the system accepts. None can pass for an option."""
    batches: list[list[str]] = [[]]
    size = 0
    for name in names:
        word = shlex.quote(f"./{name}" if name.startswith("-") else name)
        if (size := size + len(os.fsencode(word)) + 1) > _ARGUMENT_BYTES:
            batches.append([])
            size = len(os.fsencode(word))
        batches[-1].append(word)
    return [" ".join(batch) for batch in batches]
