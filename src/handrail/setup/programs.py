"""The other programs that Handrail relies on, each of which `doctor` starts."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from handrail.core import consent, git, settings, sqlite_support, strings
from handrail.core.errors import HandrailError
from handrail.core.paths import LAUNCHER
from handrail.core.repo import Repo
from handrail.harnesses import presence, versions
from handrail.harnesses.catalogue import HARNESSES, HOOKS
from handrail.harnesses.model import Harness
from handrail.setup import refusal_trial
from handrail.setup.model import Diagnosis, Fault, Healthy
from handrail.setup.parts import config
from handrail.shell import parser
from handrail.testing import checks, detection, steps, tasks, tool_path

Trial = Callable[[], list[Diagnosis]]

_SECONDS = 10
_MOST_STARTED = 4
_NODE = ("npm", "pnpm", "yarn", "bun")
# A project's own script might ignore the flag and run every test, so only these are asked.
_KNOWN = (
    *("pytest", "tox", "nox", "uv", "poetry", "pdm", "hatch", "pipenv", "make", "just", "mise"),
    *(*_NODE, "deno", "node", "jest", "vitest", "mocha"),
    *("go", "cargo", "mvn", "gradle", "dotnet", "bundle", "rspec", "phpunit", "ctest", "bats"),
)


class _Question(NamedTuple):
    """A command that succeeds if the program can start."""

    program: str
    words: tuple[str, ...]
    folder: str


def essentials() -> list[Diagnosis]:
    """Git and SQLite, without which little else can be examined."""
    lacks = [sqlite_support.lack()]
    try:
        git.require_recent()
    except HandrailError as error:
        lacks.append(error)
    faults: list[Diagnosis] = [Fault.of("error", lack) for lack in lacks if lack]
    return faults or [Healthy("platform", "Git and SQLite have all that Handrail needs.")]


def trials(repo: Repo) -> list[Trial]:
    """Each waits for a program, so they are best run side by side."""
    found: list[Trial] = []
    for harness in HOOKS:
        if program := presence.program_of(HARNESSES[harness]):
            found.append(partial(_version, HARNESSES[harness], program))
        found.append(partial(refusal_trial.diagnose, repo, harness))
    return [*found, partial(_git_hook_launcher, repo), partial(_test_command, repo)]


def _version(harness: Harness, program: str) -> list[Diagnosis]:
    if not (version := versions.of_program(os.path.abspath(program))):
        detail = f"{harness.title} did not say its version, so it may not be one that is supported."
        return [Healthy("harness-version-unknown", detail)]
    tested = harness.tested_versions
    standing, nearest = versions.standing(version, tested)
    name = f"{harness.title} {version}"
    if standing == "unsupported":
        detail = f"{name} is of a line that Handrail does not support, so it may skip the hooks."
        remedy = f"Upgrade Handrail, or use {harness.title} {' or '.join(tested)}."
        return [Fault.new("warning", "harness-unsupported", detail, remedy)]
    # Harnesses are released almost daily, so a newer one is worth knowing and no cause for alarm.
    said = {
        "tested": "is a version that Handrail is tested with",
        "untested": "is here, but Handrail is tested with no version of it",
    }.get(standing, f"is {standing} than {nearest}, which Handrail is tested with")
    return [Healthy(f"harness-{standing}", f"{name} {said}.")]


def _git_hook_launcher(repo: Repo) -> list[Diagnosis]:
    """Git's hooks also run the user's own commands, so the trial starts at our launcher."""
    if not repo.is_set_up():
        return []
    launcher = repo.clone_state(LAUNCHER)
    result = checks.run(f"{shlex.quote(launcher)} no-such-stage", repo.root, timeout=_SECONDS)
    if "usage: handrail git-hook" in result.output:
        return [Healthy("git-hook-starts", "The script that git's hooks call starts Handrail.")]
    detail = f"The script that git's hooks call does not start Handrail: {_complaint(result)}"
    remedy = "Put `handrail` on PATH, then run `handrail hooks install --yes`."
    return [
        Fault.new(
            "warning" if result.timed_out else "error", "git-hook-broken", detail, remedy, launcher
        )
    ]


def _test_command(repo: Repo) -> list[Diagnosis]:
    """A suite may take an hour, so its programs are only asked for their versions."""
    line = detection.test_command(repo)
    if not line or config.test_program_lack(repo):  # that part names a missing program
        return []
    is_accepted = _is_accepted(repo, line)
    questions = [*dict.fromkeys(_questions(line, repo.root))]
    if not is_accepted:
        questions = [one for one in questions if _is_users_own(repo, one)]
    started = []
    for name, words, folder in questions[:_MOST_STARTED]:
        env = tool_path.environment(repo, os.path.relpath(folder, repo.root)) if is_accepted else {}
        where = folder if is_accepted else "/"
        result = checks.run(shlex.join(words), where, timeout=_SECONDS, env=env)
        if result.timed_out:
            continue
        if result.exit:
            detail = f"The test command cannot start `{name}`: {_complaint(result)}"
            remedy = "Install the project's tools, or correct `test` in handrail.toml."
            return [Fault.new("warning", "tests-cannot-start", detail, remedy)]
        started.append(f"`{name}`")
    if not started:
        why = "only running the tests would tell" if is_accepted else "you have not accepted it"
        detail = f"The test command was not tried, since {why}."
        return [Healthy("tests-not-tried", detail)]
    return [Healthy("tests-start", f"The test command can start {' and '.join(started)}.")]


def _is_accepted(repo: Repo, line: str) -> bool:
    command, values = consent.tests(line), settings.current(repo)
    if not (values.test or "test" in values.gates.commands):  # a guess, which nobody wrote
        command = command._replace(sources=())
    return consent.allows(repo, command, remember=False)


def _is_users_own(repo: Repo, question: _Question) -> bool:
    """Whether it is a program on PATH that, started elsewhere, runs nothing of the repository's."""
    is_plain = question.program in _KNOWN and question.words[0] == question.program
    found = shutil.which(question.program) if is_plain else None
    return bool(found and os.path.isabs(found) and repo.relative(found) is None)


def _questions(line: str, folder: str, *, deeper: bool = True) -> Iterator[_Question]:
    """For the known programs that a line begins with, and for those of a package's script."""
    for step in steps.of(line):
        try:
            words = shlex.split(step.text)
        except ValueError:
            return
        program, *arguments = words or [""]
        name = os.path.basename(program)
        if (
            program == "cd"
            and len(arguments) == 1
            and os.path.isdir(os.path.join(folder, *arguments))
        ):
            folder = os.path.normpath(os.path.join(folder, *arguments))
        elif (
            not step.plain
            or step.join == "||"
            or "$" in program
            or "=" in program
            or program.startswith("~")
        ):
            return
        elif name.rstrip("0123456789.") == "python" and arguments[:1] == ["-m"] and arguments[1:]:
            loads = (program, "-c", f"__import__({arguments[1]!r})")
            yield _Question(arguments[1], loads, folder)
        elif name in _KNOWN:
            asks = (program, "version" if name == "go" else "--version")
            yield _Question(name, asks, folder)
            task = tasks.expand(parser.Command(words, folder)) if name in _NODE and deeper else None
            for script, where in task.scripts if task else ():
                yield from _questions(script, where, deeper=False)
        else:
            return  # it may be what makes the later programs available, as `source` does


def _complaint(result: checks.Result) -> str:
    if result.timed_out:
        return f"it gave no answer in {_SECONDS} seconds."
    last = result.output.strip().rpartition("\n")[2]
    return f"{strings.one_line(last, 200).rstrip('.') or f'exit status {result.exit}'}."
