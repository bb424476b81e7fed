"""The gates for a shell in which git's hooks are off, run before the agent's command is.

Nothing is staged yet at that point, so the line's staging is rehearsed on a copy of the index.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.core import files, git, repo, strings
from handrail.core.errors import HandrailError
from handrail.gates import claims, run, stages
from handrail.harnesses.events import Event, Verdict
from handrail.shell import git_commands, parser
from handrail.shell.git_commands import Call
from handrail.shell.parser import UNKNOWN, Command
from handrail.testing import watched

_HARMLESS = {
    *("", "[", "cat", "cd", "date", "echo", "export", "grep", "head", "ls", "printf", "pwd"),
    *("set", "sleep", "tail", "test", "true", "wc"),
}
_HARMLESS_VERBS = {"branch", "config", "diff", "fetch", "log", "rev-parse", "show", "status", "tag"}
_UNREHEARSABLE = "-p --patch --interactive --pathspec-from-file"


def judge(event: Event) -> Verdict:
    line = parser.commands(event.command, event.cwd or event.repo.root, event.repo.root)
    commands = list(git_commands.expanded(line))
    verdict = Verdict()
    for at, command in enumerate(commands):
        call = Call(command) if git_commands.is_git(command) else None
        if not call or call.verb not in ("commit", "push") or not _is_gated(event, call):
            continue
        try:
            reports = _reports(event, commands[:at], call)
        except OSError as error:
            return Verdict(deny=f"Handrail cannot run the gates: {error}. Run `handrail doctor`.")
        except HandrailError as error:
            why = f"Handrail cannot run the gates for this {call.verb}: {error.message}"
            return Verdict(deny=f"{why} {error.hint}")
        if failed := [report.text() for report in reports if not report.ok]:
            return Verdict(deny="\n".join(failed))
        warned = [o for report in reports for o in report.outcomes if o.status == "warned"]
        verdict.context = "\n".join(f"Handrail: {o.detail} {o.remedy}" for o in warned)
    return verdict


def _is_gated(event: Event, call: Call) -> bool:
    """Whether git would have run this repository's hooks. `--no-verify` is the guards' matter."""
    skips = "-n --no-verify --dry-run" if call.verb == "commit" else "--no-verify -d --delete"
    found = event.repo if UNKNOWN in call.folder else repo.find(call.folder)
    return bool(found and found.common_dir == event.repo.common_dir and not call.options.has(skips))


def _reports(event: Event, earlier: list[Command], call: Call) -> list[run.Report]:
    message = _message(call) if call.verb == "commit" else ""
    wanted = ["pre-commit", "commit-msg"] if call.verb == "commit" else ["pre-push"]
    binding = any(stages.names(event.settings, stage) for stage in wanted)
    claimed = bool(claims.find(message))
    if not binding and not claimed:
        return []
    if obstacle := _obstacle(earlier, call, message, event):
        if not binding and event.settings.gates.evidence == "warn":
            return []
        raise HandrailError(
            "gates-unforeseeable",
            f"this shell has git's hooks off, and {obstacle}.",
            hint=f"Do the rest first, then run a plain `git {call.verb}` as a command of its own.",
        )
    here = repo.require(call.folder)
    with _index_copy(here) as folder:
        for step in [*map(Call, filter(git_commands.is_git, earlier)), call]:
            _rehearse(here, step)
        files.write_atomic(path := f"{folder}/message", message.encode(errors="replace"))
        reports: list[run.Report] = []
        for stage in wanted:
            given = [path] if stage == "commit-msg" else []
            if all(report.ok for report in reports):
                reports.append(run.stage(here, event.ledger, stage, given, deadline=event.deadline))
    return reports


def _message(call: Call) -> str:
    if texts := call.options.values("-m --message"):
        return "\n\n".join(texts)
    for name in call.options.values("-F --file"):
        if name == "-" or UNKNOWN in name + call.folder:
            return call.command.stdin
        path = os.path.join(call.folder, name)
        return files.read_if_small(path) if os.path.isfile(path) else UNKNOWN
    reused = call.options.values("-C --reuse-message")
    if not reused and call.options.has("--amend"):
        reused = ["HEAD"]
    if reused:
        return call.ask("log", "-1", "--format=%B", "--end-of-options", reused[-1]) or UNKNOWN
    return UNKNOWN


def _obstacle(earlier: list[Command], call: Call, message: str, event: Event) -> str:
    """What keeps us from knowing beforehand what the commit or push will hold."""
    for command in earlier:
        if not _is_foreseeable(command):
            words = strings.one_line(" ".join(command.words[:2]).replace(UNKNOWN, ""), 40)
            return f"`{words or '>'}` earlier in the line may change what it holds"
    if call.command.guessed or UNKNOWN in call.folder + "".join(call.options.operands):
        return "only running the line would tell what it holds"
    if call.options.has(_UNREHEARSABLE):
        return "it picks its content as it runs"
    if UNKNOWN in message and stages.names(event.settings, "commit-msg"):
        return "its message is not spelt out with -m"
    return ""


def _is_foreseeable(command: Command) -> bool:
    if any(path != "/dev/null" for _, path in command.redirects):
        return False
    if not git_commands.is_git(command):
        return command.program in _HARMLESS or watched.runs_tests(" ".join(command.words))
    call = Call(command)
    if call.verb == "add":
        is_plain = not call.options.has(f"{_UNREHEARSABLE} -i -e --edit")
        return is_plain and UNKNOWN not in call.folder + "".join(call.arguments)
    starts_branch = call.verb in ("checkout", "switch") and call.options.has("-b -c")
    return call.verb in _HARMLESS_VERBS or (starts_branch and len(call.arguments) == 2)


def _rehearse(here: repo.Repo, call: Call) -> None:
    """Stage what the call would. A step that fails here will fail for real, with git's message."""
    found = repo.find(call.folder) if UNKNOWN not in call.folder else None
    if not found or found.root != here.root:
        return

    def attempt(*arguments: str) -> None:
        git.call(call.folder, *arguments, env=git.index_env())

    if call.verb == "add":
        attempt("add", *call.arguments)
    elif call.verb == "commit" and call.options.has("-a --all"):
        attempt("add", "--update", ":/")
    elif call.verb == "commit" and (paths := call.options.operands):
        known = git.call(call.folder, "ls-files", "-z", "--", *paths, env=git.index_env()).stdout
        if not call.options.has("-i --include"):
            attempt("read-tree", "--reset", "HEAD" if git.commit(here) else "--empty")
        update = ("update-index", "--add", "--remove", "-z", "--stdin")
        git.call(call.folder, *update, stdin=known, env=git.index_env())


@contextmanager
def _index_copy(here: repo.Repo) -> Iterator[str]:
    """A folder with a copy of the index, and the variables that git gives a commit's hook."""
    with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
        if os.path.exists(index := os.path.join(here.git_dir, "index")):
            shutil.copy2(index, folder)
        before = dict(os.environ)
        os.environ.update(GIT_INDEX_FILE=os.path.join(folder, "index"), GIT_EDITOR=":")
        try:
            yield folder
        finally:
            os.environ.clear()
            os.environ.update(before)
