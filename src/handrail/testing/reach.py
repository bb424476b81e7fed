"""Following a command through task runners and scripts to the tools that it starts.

Nothing is run, and every branch of a script counts.
"""

import itertools
import os
import re
import shlex
from typing import NamedTuple

from handrail.shell import parser, wrappers
from handrail.shell.options import Options
from handrail.shell.syntax import UNKNOWN
from handrail.shell.wrappers import Command
from handrail.testing import tasks
from handrail.testing.runners import table
from handrail.testing.runners.model import Subject, Tool

MOST_DEPTH = 6
_MOST_SCRIPTS = 300
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_UTILITIES = (
    ": . [ [[ awk basename break cat cd chmod cmp command continue cp cut date diff dirname echo"
    " egrep env exit export false find git grep head jq ln local ls mkdir mktemp mv popd printf"
    " pushd pwd read readlink realpath return rg rm rmdir sed seq set shift sleep sort tail tee"
    " test touch tr trap true type umask uname uniq unset wait wc which xargs"
)
# Programs that start another, and their options that take a value.
_LAUNCHERS = {
    "bunx": "-p --package",
    "c8": "-r --reporter -x --exclude -n --include -o --lines --branches --functions --statements",
    "cross-env": "",
    "dotenv": "-e -c -v",
    "nyc": "-r --reporter -x --exclude -n --include --lines --branches --functions --statements",
    "xvfb-run": "-s --server-args -n",
}
_CONFIG_FLAGS = (
    "-c -p --config --config-file --configuration --rcfile --cov-config --project --settings"
    " -r --require --import --bootstrap"
)
_BRANCHES = r"(?<![\w-])(?:if|case|for|while|exit)\s|\(\)|\|\|(?! *(?:true|:)\s*$)|\] *&&"
_SUITE_TASKS = ("test", "tests", "check", "ci", "test:all", "test-all", "test:ci", "test-ci")
# What shows that a script runs tests, and by which runner.
_SCRIPT_SIGNS = {"pytest.main(": "pytest", "unittest.main(": "unittest", "node:test": "node:test"}


class Invocation(NamedTuple):
    tool: Tool
    arguments: tuple[str, ...]
    folder: str
    origin: tuple[str, ...]
    """The command of the line itself that leads to it, without wrappers such as `uv run`."""
    asked_in: str
    """The folder of that command. A task may go on to any other."""
    direct: bool
    """It stands in the line itself, and in no task or script."""
    certain: bool
    """No task or script on the way has a branch that could pass it by."""
    idle: bool
    """Its flags say that no test runs."""
    partial: bool
    """It runs a part of its folder's suite. What a plain `test` task runs is the whole."""


class Reach:
    def __init__(self) -> None:
        self.invocations: list[Invocation] = []
        self.unknown: list[str] = []
        """Programs and tasks of which Handrail cannot tell what they run or what sets them up."""
        self.config: list[str] = []
        """The task files, scripts and named settings on the way: absolute, or `FILE#SECTION`."""
        self.test_tasks: list[tuple[str, ...]] = []
        """The line's commands that ask for a task or a script with `test` in its name."""
        self.text = ""
        """The line, and every script and task that was followed."""

    @property
    def test_runs(self) -> list[Invocation]:
        return [one for one in self.invocations if one.tool.judges == "tests" and not one.idle]

    @property
    def judges(self) -> set[Subject]:
        return {one.tool.judges for one in self.invocations if not one.idle}


class _Route(NamedTuple):
    origin: tuple[str, ...] = ()
    folder: str = ""
    depth: int = 0
    is_suite: bool = False
    certain: bool = True


def follow(line: str, folder: str) -> Reach:
    """What a shell line reaches when it starts in `folder`."""
    follower = _Follower()
    follower.script(line, os.path.abspath(folder), _Route())
    return follower.reach


def takes_files(line: str, folder: str) -> bool:
    """Whether test files can be named at the end of this line, which as yet names none."""
    reach = follow(line, folder)
    return len(parser.commands(line)) == 1 and any(
        run.direct and run.tool.operands == "files" and all(w[:1] == "-" for w in run.arguments)
        for run in reach.test_runs
    )


class _Follower:
    def __init__(self) -> None:
        self.reach = Reach()
        self._scripts = 0

    def script(self, text: str, folder: str, route: _Route) -> None:
        self._scripts += 1
        if route.depth > MOST_DEPTH or self._scripts > _MOST_SCRIPTS:
            self._unknown(" ".join(route.origin[:3]))
            return
        self.reach.text += text + "\n"
        if route.depth and re.search(_BRANCHES, text):
            route = route._replace(certain=False)
        functions = re.findall(r"(?m)^[ \t]*(?:function +)?([\w-]+) *\(\)", text)
        for command in parser.commands(text, folder):
            if command.words and not command.guessed and command.program not in functions:
                if UNKNOWN in command.folder:  # most often `cd "$(dirname "$0")/.."`
                    command.folder = folder
                self._command(
                    command, route if route.depth else _Route((*command.words,), command.folder)
                )

    def _unknown(self, name: str) -> None:
        name = name.replace(UNKNOWN, "…")
        if name not in self.reach.unknown:
            self.reach.unknown.append(name)

    def _command(self, command: Command, route: _Route) -> None:
        if task := tasks.expand(command):
            self._task(command, task, route)
            return
        found, inner = table.find(command.words), _launched(command)
        if found:
            self._add(*found, command, route)
        if inner:
            self._command(inner, route)
        elif not (found or self._file(command, route) or command.program in _UTILITIES.split()):
            self._unknown(command.program)

    def _task(self, command: Command, task: tasks.Task, route: _Route) -> None:
        self.reach.config += (path for path in task.config if UNKNOWN not in path)
        self._note_test_task(task.names, route)
        if not task.found:
            self._unknown(" ".join([command.program, *task.names]))
        is_suite = not task.has_arguments and bool({*task.names} & {*_SUITE_TASKS})
        is_suite = route.is_suite if route.depth else is_suite
        deeper = route._replace(
            depth=route.depth + 1, is_suite=is_suite, certain=route.certain and task.certain
        )
        for text, folder in task.scripts:
            self.script(text, command.folder if UNKNOWN in folder else folder, deeper)

    def _note_test_task(self, names: list[str], route: _Route) -> None:
        if not route.depth and any(re.search(r"(?<![a-z])tests?\b", name) for name in names):
            self.reach.test_tasks.append(route.origin)

    def _add(self, tool: Tool, arguments: list[str], command: Command, route: _Route) -> None:
        partial = tool.runs_a_part(arguments) and not route.is_suite
        idle = tool.runs_nothing(arguments)
        self.reach.invocations.append(
            Invocation(
                tool,
                (*arguments,),
                command.folder,
                route.origin,
                asked_in=route.folder,
                direct=not route.depth,
                certain=route.certain,
                idle=idle,
                partial=partial,
            )
        )
        words = [part for word in arguments for part in word.split("=", 1)]
        for flag, value in itertools.pairwise(words):
            path = wrappers.moved(command.folder, value)
            if flag in _CONFIG_FLAGS.split() and os.path.isfile(path):
                self.reach.config.append(path)
        if tool.name == "pytest" and any(word.startswith("--cov") for word in arguments):
            self._add(table.named("coverage.py"), [], command, route)

    def _file(self, command: Command, route: _Route) -> bool:
        """Follow a script of the project's. False when the command is none, or cannot be read."""
        program, words = command.program.rstrip("0123456789."), command.words
        if program in (*_SHELLS, "python", "pypy", "node", "tsx", "php", "ruby"):
            options = Options(words[1:], "-o -W -X -r --require --import --loader", stop=True)
            words = [] if options.has("-c --eval") else options.operands
        elif "/" not in words[0]:
            return False
        if not words:
            return False
        if os.path.basename(words[0]) == "activate":
            return True
        if found := table.find(words):  # as in `python manage.py test`
            self._add(*found, command, route)
            return True
        path = wrappers.moved(command.folder, words[0].replace(UNKNOWN, "."))
        if not (text := tasks.text_of(path)):
            return False
        if program in _SHELLS or path.endswith(".sh") or re.match(r"#!.*\b(?:ba|da|z)?sh\b", text):
            self.reach.config.append(path)
            self._note_test_task([os.path.basename(path), *words[1:2]], route)
            given = shlex.join(words[1:])
            text = re.sub(r'"\$@"|\$[@*]', lambda _: given, text)
            self.script(text, command.folder, route._replace(depth=route.depth + 1))
            return True
        if re.search("test|check|verify|ci", os.path.relpath(path, command.folder)):
            self.reach.config.append(path)
        if runner := next((name for sign, name in _SCRIPT_SIGNS.items() if sign in text), None):
            self._add(table.named(runner), words, command, route)
        return runner is not None


def _launched(command: Command) -> Command | None:
    """What a coverage tool or a launcher starts."""
    program, words = command.program, command.words[1:]
    if program in ("coverage", "coverage3") and words[:1] == ["run"]:
        options = Options(words[1:], "--source --rcfile --omit --include --data-file", stop=True)
        words = options.operands if options.has("-m") else ["python", *options.operands]
    elif program in _LAUNCHERS:
        words = Options(words, _LAUNCHERS[program], stop=True).operands
        words = [word for word in words if word != "--"]
    else:
        return None
    while words and wrappers.is_assignment(words[0]):
        words = words[1:]
    if not words or words[0] in ("report", "check-coverage"):
        return None
    return next(iter(parser.commands(shlex.join(words), command.folder)), None)
