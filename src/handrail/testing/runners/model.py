"""What Handrail knows about one test runner or checking tool."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from handrail.testing.report import TestReport

Subject = Literal["tests", "lint", "types", "coverage"]
Probe = Literal["python", "node", "go", "cargo", "junit"]
_ASKS_ONLY = ("--help", "-h", "--version")
_WHOLE_SUITE = (".", "./...", "...", "test", "tests", "spec", "src", "__tests__")


class Tool(NamedTuple):
    """Lists of flags, files and variables are written as words with spaces between them."""

    name: str
    judges: Subject
    commands: tuple[str, ...]
    """Each is a program, with the subcommand or flag that makes it this tool."""
    config: str = ""
    """Globs from the folder that it runs in. `FILE#SECTION` is one section of a shared file.

    `each:FILE` is every file of that name that the project has, and none that a build writes.
    """
    variables: str = ""
    """Regular expressions for the names of the variables that steer it."""
    valued: str = ""
    """The flags whose value is the next word."""
    idle: str = ""
    """The flags and subcommands with which no test runs."""
    narrowing: str = ""
    """The flags with which only a part of the suite runs."""
    operands: Literal["files", "filters", "packages", "goals"] = "filters"
    """What its other words are. Without packages it runs one folder; goals select no tests."""
    incidental: bool = False
    """It is a build, which runs tests only if the project has any."""
    probe: Probe | None = None
    """How a run that Handrail starts is made to report test by test."""
    read: Callable[[str], TestReport | None] | None = None
    """Reads its plain output. None from it means that the text holds nothing of this tool's."""
    failure_line: str = ""
    """A line that tells of a failure which the lines of a pass leave out. A filter must keep it."""
    marks: tuple[tuple[str, str], ...] = ()
    """Files that show that a project is tested with it, each with the command to use."""

    def arguments(self, words: Sequence[str]) -> list[str] | None:
        """The words beside those that name this tool; None when the command is another's."""
        program = words[0].rpartition("/")[2]
        for first, *wanted in map(str.split, self.commands):
            if first != program:
                continue
            rest = list(words[1:])
            flags, operands = self._split(rest)
            if self.operands == "goals":  # in any place, and perhaps of one module
                tasks = {word.rpartition(":")[2] for word in operands}
                if any(re.fullmatch(goal, task) for goal in wanted for task in tasks):
                    return rest
            elif operands[: len(wanted)] == wanted or (wanted and wanted[0] in flags):
                for word in wanted:
                    if word in rest:
                        rest.remove(word)
                return rest
        return None

    def runs_nothing(self, arguments: Sequence[str]) -> bool:
        flags, operands = self._split(arguments)
        return bool({*flags, *operands[:1]} & {*self.idle.split(), *_ASKS_ONLY})

    def runs_a_part(self, arguments: Sequence[str]) -> bool:
        flags, operands = self._split(arguments)
        if {*flags} & {*self.narrowing.split()}:
            return True
        if self.operands == "goals":
            return any(word.startswith(":") for word in operands)
        if self.operands == "packages":
            return not {"./...", "...", "all"} & {*operands}
        paths = [word.removeprefix("./").rstrip("/") or "." for word in operands]
        return any(path not in _WHOLE_SUITE for path in paths)

    def _split(self, arguments: Sequence[str]) -> tuple[list[str], list[str]]:
        """Flags and operands. A flag with a value is listed both alone and as `flag=value`."""
        valued, flags, operands = self.valued.split(), [], []
        rest = iter(arguments)
        for word in rest:
            if word in valued:
                flags += [word, f"{word}={next(rest, '')}"]
            elif word.startswith("-"):
                name, _, value = word.partition("=")
                flags += [] if value == "false" else [name, word]
                flags += [word[:2]] if word[:2] in valued and self.operands == "files" else []
            elif not word.startswith("+"):  # a toolchain, as in `cargo +nightly`
                operands.append(word)
        return flags, operands


def tally(texts: Iterable[str], pattern: str = r"(?P<number>\d+) (?P<word>[a-z]+)") -> Counter[str]:
    """The numbers in texts such as `2 passed, 1 failed`, summed by word."""
    found: Counter[str] = Counter()
    for text in texts:
        for match in re.finditer(pattern, text):
            found[match["word"].lower()] += int(match["number"][:12])
    return found


def lines(pattern: str, text: str) -> list[str]:
    """The lines that start with a match."""
    return re.findall(rf"(?m)^(?:{pattern}).*", text)


def failure(runner: str) -> TestReport:
    """Something failed, and the output does not say how many tests."""
    return TestReport(runner, failed=1, counted=False)


def unfinished(runner: str) -> TestReport:
    return TestReport(runner, complete=False, counted=False)
