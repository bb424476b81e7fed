"""Recording the agent's own test runs."""

from __future__ import annotations

import os
import re
import shlex

from handrail.core import repo, tree
from handrail.harnesses.events import Event
from handrail.shell import parser, prefilter
from handrail.testing import checks, evidence, reach, steps, watched

_LONGEST = 20_000
_LEAVE_FILES = (
    ": [ awk cat cd cut date echo egrep exit false grep head jq ls popd printf pwd rg sed sort tail"
    " tee test tr true uniq wc"
)
_GIT_LEAVES_FILES = prefilter.READ_ONLY_GIT | {"add", "commit", "push"}
_REWRITES = re.compile(r"(?:^|\s)(?:-i\S*|--in-place|--fix|--write|-w|format|fmt)(?:\s|$)")


def record(event: Event) -> None:
    """Only a known pass or a known failure is recorded, and only on the content that it ran on."""
    if len(line := event.command) > _LONGEST:
        return
    parts, root = steps.of(line), event.repo.root
    start = _start_folder(parts, event.cwd)
    found = reach.follow(line, start)
    reading = watched.read(
        line, found, event.output, event.exit_code, root=root, configured=event.settings.test
    )
    if reading is None or reading.outcome not in ("passed", "failed"):
        return
    first = reading.places[0]
    others = [step for at, step in enumerate(parts) if at > first and at not in reading.places]
    if not all(_leaves_files(step, found) for step in others) or _writes_source(line, parts[first]):
        return
    command, folder = line.strip(), start
    if len(reading.places) == 1:  # so that it is the same check however its output was filtered
        command, folder = _respelt(parts[first].text), _folder_of(parts[first], line, start)
    where = repo.find(folder) if os.path.isdir(folder) else None
    if where is None or where.root != root:
        return
    content, passed = tree.current(where), reading.outcome == "passed"
    status = event.exit_code or 0
    result = checks.Result(command, status, 0, "", event.output, tree=content, tests=reading.tests)
    data = checks.as_data(result, "observed")
    data["exit"], data["passed"], data["ms"] = event.exit_code, passed, None
    data["cwd"] = evidence.folder(where, folder)
    if not reading.whole:
        data["partial"] = True
    checks.add(event.ledger, data)


def _start_folder(parts: list[steps.Step], cwd: str) -> str:
    """Some harnesses report the folder that the command ended in."""
    words = parts[0].commands[0] if parts and parts[0].commands else []
    if len(words) == 2 and words[0] == "cd" and not os.path.isdir(os.path.join(cwd, words[1])):
        return cwd.removesuffix("/" + os.path.normpath(words[1]))
    return cwd


def _folder_of(step: steps.Step, line: str, start: str) -> str:
    """Empty when only the shell knows it."""
    if len(step.commands) != 1:  # it is `sh -c`, whose text holds its own `cd`
        return start
    running = (c for c in parser.commands(line, start) if c.words and step.starts((*c.words,)))
    folder = next((command.folder for command in running), "")
    return "" if parser.UNKNOWN in folder else folder


def _respelt(text: str) -> str:
    """As `evidence run` records the same words."""
    try:
        return text if re.search(r"[$*?`~]", text) else shlex.join(shlex.split(text))
    except ValueError:
        return text


def _writes_source(line: str, tests: steps.Step) -> bool:
    """Whether `echo`, `printf` or `cat` fills a file after the tests."""
    rest = line.encode(errors="surrogateescape")[tests.end :].decode(errors="replace")
    return any(
        command.program in ("cat", "echo", "printf") and not path.startswith(("/dev/", "/tmp/"))
        for command in parser.commands(f"true {rest}")
        for _, path in command.redirects
    )


def _leaves_files(step: steps.Step, found: reach.Reach) -> bool:
    """Whether the content is still what the tests ran on after this step."""
    for words in step.commands:
        if words[0] == "git":
            if "".join(words[1:2]) not in _GIT_LEAVES_FILES:
                return False
        elif words[0] == "sed" or words[0] not in _LEAVE_FILES.split():
            tools = [one.arguments for one in found.invocations if step.starts(one.origin)]
            given = " ".join(word for arguments in (words, *tools) for word in arguments)
            if not (words[0] == "sed" or tools) or _REWRITES.search(given):
                return False
    return True
