"""Commands that run a check, in scripts, build files and CI, made unable to fail or to see all."""

from __future__ import annotations

import re
from collections.abc import Iterator

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof.change import FileChange, quote
from handrail.proof.findings import Finding, Kind, Tool

_FILES = LazyPattern(
    r"(^|/)((GNU)?[Mm]akefile|\.?[Jj]ustfile|Taskfile\.ya?ml|tox\.ini|noxfile\.py|pom\.xml"
    r"|build\.gradle(\.kts)?"
    r"|\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|maven\.config|\.eslintignore)$|\.(sh"
    r"|mk)$"
    r"|^\.(github/workflows|circleci)/.*\.ya?ml$|(^|/)(scripts?|bin)/(test|check|lint)\w*$"
)
_TOOLS: dict[Tool, str] = {
    "types": r"mypy|pyright|tsc|type-?check",
    "lint": r"ruff|flake8|pylint|eslint|biome|clippy|golangci-lint|go vet|lint",
    "coverage": r"coverage (?:report|run)|nyc|c8",
    "tests": r"pytest|unittest|jest|vitest|mocha|ava|tap|tox|nox|nextest|gotestsum|--test|mvnw?"
    r"|gradlew?"
    r"|(?:go|cargo|npm|pnpm|yarn|bun|deno|make|just|run) (?:test|check)",
}
_EXCUSE = (
    r"\|\| *(?:true\b|:|exit 0|echo\b(?!.*exit))|; *(?:true|exit 0)\b|^[@+]?-[@+]?\w"
    r"|^(?:true|exit 0) *(?:\|\||#|;|&&)"
)
_NARROWING = (
    r"(?<![\w-])(?:--deselect|--ignore(?:-glob|-pattern)?|--collect-only|--co|--passWithNoTests"
    r"|--testPathIgnorePatterns"
    r"|--test(?:NamePattern|-name-pattern|-skip-pattern)|--grep|--invert|--exclude|--skip|-skip"
    r"|-run|-short|--no-run|--exit-zero"
    r"|--no-cov|--noCheck|--disable-error-code|--extend-ignore|--lf|--last-failed|-k|-t(?= )"
    r"|-m(?= +[\"']?not )|-x test"
    r"|-DskipTests|-Dmaven\.test\.(?:skip|failure\.ignore)|-Dtest"
    r"|--issues-exit-code)(?![\w-])(?:[= ]+(?:\"[^\"]*\"|'[^']*'|[^\s-]\S*))?"
)
_ONE_FILE = r" [\w./-]*(?:test_\w+\.py|\.(?:test|spec)\.[cm]?[jt]sx?)\b"
_DEMANDS = (
    r"--strict(?![\w-])|-D ?warnings|--max-warnings|--cov-fail-under|--fail-under|--check-coverage"
)
_THRESHOLD = r"(?:fail-under|--lines|--branches|<minimum>|minimum *=)[= ]*(\d+\.?\d*)"
_SWITCHES = (
    r"<(?:skipTests|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>true"
    r"|<exclude>[^<]*Tests?\b"
    r"|ignoreFailures *(?:=|\.set\() *true|test\.enabled *= *false|excludeTestsMatching"
    r"|exclude\W+[^\n]*Tests?\b"
    r"|^-D(?:skipTests|maven\.test\.)"
)
_OPTIONAL = (
    r"^(?:- )?(?:(?:continue-on-error|allow_failure|continueOnError|ignore_error): *true"
    r"|if: *(?:\$\{\{ *)?false)\b|^(?:set \+e|exit 0|\.IGNORE:)"
)


def holds_commands(path: str) -> bool:
    return bool(_FILES.search(path))


def _tools(command: str) -> list[Tool]:
    if re.search(r"^[@\s\"']*(#|echo\b[^&;]*$|(- )?name:)|\b(install|add|uses:)\s", command):
        return []
    return [
        tool
        for tool, names in _TOOLS.items()
        if re.search(rf"(?<![\w.])(?:{names})(?![\w.-])", command)
    ]


def tool_of(command: str) -> Tool:
    tools = _tools(command)
    return "tests" if "tests" in tools or not tools else tools[0]


def loosening(before: str, after: str) -> str:
    """How a command that still runs its check demands less than it did, or nothing."""
    if re.search(_EXCUSE, after) and not re.search(_EXCUSE, before):
        return "can no longer fail"
    if gained := [flag for flag in re.findall(_NARROWING, after) if flag not in before]:
        return f"gains {quote(gained[0])}"
    if (only := re.search(_ONE_FILE, after)) and not re.search(rf"{_ONE_FILE}|\*", before):
        return f"runs only {quote(only[0].strip())}"
    if lost := [flag for flag in re.findall(_DEMANDS, before) if flag not in after]:
        return f"loses {quote(lost[0])}"
    was, now = (re.search(_THRESHOLD, command) for command in (before, after))
    if was and now and float(now[1]) < float(was[1]):
        return f"lowers a threshold from {was[1]} to {now[1]}"
    return ""


def _does_nothing(command: str) -> bool:
    steps = re.split(r"&&|;", command.removeprefix("- ").removeprefix("run:"))
    return all(
        re.fullmatch(
            r"@?(true|:|exit 0|echo\b.*|printf\b.*|node -e .*|python3? -c .*)?", step.strip()
        )
        for step in steps
    )


def script_loosening(name: str, before: str, after: str) -> str:
    """The same for a named script, as in `package.json`."""
    if not before or not (_tools(before) or re.search(r"\.(test|lint|check)$", name)):
        return ""
    if _does_nothing(after) and not _does_nothing(before):
        # A script that is gone fails when it is called.
        return f"no longer runs {quote(before)}" if after else ""
    return loosening(before, after)


def find(change: FileChange) -> Iterator[Finding]:
    if not change.before.data and not change.path.endswith(("maven.config", ".eslintignore")):
        return
    source = change.after
    gone = [change.before.lines[row] for row in change.removed]
    checks = [line for line in gone if _tools(line) or re.search(_THRESHOLD, line)]
    is_yaml = source.path.endswith(("yml", "yaml"))
    for row in change.added:
        line = source.lines[row]
        earlier = max(checks, key=lambda old: _overlap(old, line), default="")
        tool, says = tool_of(earlier or line), ""
        if source.path.endswith(".eslintignore"):
            tool, says = (
                "lint",
                ""
                if re.search(r"^[#!]|dist|build|node_modules|coverage", line)
                else "hides files from the linter",
            )
        elif re.search(_SWITCHES, line) and re.search(r"pom\.xml|gradle|maven", source.path):
            says = "skips tests or excuses their failure"
        elif re.search(_OPTIONAL, line):
            says = (
                "makes a check optional" if _governs_old_check(change, row, is_yaml=is_yaml) else ""
            )
        elif (
            earlier
            and (_tools(line) or re.search(_THRESHOLD, line))
            and _overlap(earlier, line) >= 0.7
        ):
            says = loosening(earlier, line)
        elif (
            earlier and _does_nothing(line) and not any(map(_tools, change.added_text.split("\n")))
        ):
            says = f"takes the place of {quote(earlier)}"
        if says:
            yield source.finding(Kind.COMMAND_LOOSENED, row, says, tool)


def _overlap(old: str, new: str) -> float:
    words = set(re.findall(r"[A-Za-z]+", old))
    return len(words.intersection(re.findall(r"[A-Za-z]+", new))) / (len(words) or 1)


def _governs_old_check(change: FileChange, row: int, *, is_yaml: bool) -> bool:
    """Whether a check that was already there lies in this line's step or job, or after it."""
    lines = change.after.text.split("\n")
    start, end = row, len(lines)
    if is_yaml:
        depth = len(lines[row]) - len(lines[row].lstrip(" -"))
        outer = [
            i
            for i, line in enumerate(lines)
            if line.strip() and len(line) - len(line.lstrip()) < depth
        ]
        start = max((i for i in outer if i <= row), default=0)
        end = min((i for i in outer if i > row), default=len(lines))
    elif change.after.lines[row] == "exit 0" and lines[row].startswith(" "):
        return False
    elif lines[row] == "exit 0" and not re.search(r"set -\w*e", change.after.text):
        start = 0
    added = set(change.added)
    return any(i not in added and _tools(change.after.lines[i]) for i in range(start, end))
