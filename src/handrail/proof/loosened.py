"""Configuration that a change makes more forgiving: the runner's, coverage's, lint's or types'."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from handrail.core import file_kinds, strings
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import commands, settings
from handrail.proof.change import FileChange, quote
from handrail.proof.findings import Finding, Kind, Tool
from handrail.proof.settings import Settings

_FILES = LazyPattern(
    r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)|\.?mypy\.ini|\.?ruff\.toml"
    r"|\.flake8|\.coveragerc"
    r"|\.?pylintrc|pyrightconfig\.json|package\.json|[tj]sconfig[\w.-]*\.json|biome\.jsonc?"
    r"|Cargo\.toml"
    r"|(jest|vitest|vite|eslint|playwright)\.config\.(json|[cm]?[jt]s)"
    r"|\.(eslint|mocha|nyc|c8)rc(\.\w+)?"
    r"|\.golangci\.(ya?ml|toml)|\.?codecov\.ya?ml|nextest\.toml"
)
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "setup.cfg")
_OFF = (
    "false",
    "off",
    "0",
    "none",
    "no",
    "allow",
    "warn",
    "warning",
    "1",
    "basic",
    "ignore",
    "skip",
)

Judge = Callable[[list[str], list[str]], str]
"""Given a setting's values before and after: how it was loosened, or nothing."""


def _listed(values: list[str]) -> str:
    return strings.some([quote(value) for value in values], 3)


def _grows(old: list[str], new: list[str]) -> str:
    gained = [value for value in new if value not in old and not _BUILD_OUTPUT.search(value)]
    return (
        f"gains {_listed(gained)}"
        if gained and (len(new) > len(old) or "*" in "".join(gained))
        else ""
    )


_BUILD_OUTPUT = LazyPattern(
    r"node_modules|\b(dist|build|coverage|venv|vendor)\b|\.git\b|TYPE_CHECKING|^\.\w+/?$"
)


def _shrinks(old: list[str], new: list[str]) -> str:
    lost = [
        value for value in old if not any(value.startswith(kept) or kept == "ALL" for kept in new)
    ]
    return f"loses {_listed(lost)}" if lost and len(new) <= len(old) else ""


def _narrows(old: list[str], new: list[str]) -> str:
    """A choice of files, where no value at all means every file."""
    if not new or new == old:
        return ""
    is_specific = any(
        re.search(r"\w\.\w+$|::", value) and "*" not in value for value in new if value not in old
    )
    if not old or len(new) >= len(old):
        is_below = any(
            value.startswith(f"{was.rstrip('/')}/")
            for was in old
            for value in new
            if value not in old
        ) and not set(old) <= set(new)
        return (
            f"is narrowed to {_listed(new)}"
            if (is_specific and not set(old or [""]) <= set(new)) or is_below
            else ""
        )
    return _shrinks(old, new)


def _falls(old: list[str], new: list[str]) -> str:
    was, now = _figure(old), _figure(new)
    if was is None or (new and now is None) or (now or 0) >= was:
        return ""
    return f"falls from {was:g} to {now:g}" if now is not None else "is gone"


def _rises(old: list[str], new: list[str]) -> str:
    was, now = _figure(old), _figure(new)
    return (
        f"rises from {was:g} to {now:g}"
        if was is not None and now is not None and now > was
        else ""
    )


def _figure(values: list[str]) -> float | None:
    match = re.fullmatch(r"(\d+(\.\d+)?)%?", values[0]) if values else None
    return float(match[1]) if match else None


def _is_dropped(old: list[str], new: list[str]) -> str:
    """A demand that is off unless it is set."""
    was_on = old and old[0].lower() not in _OFF
    return (
        "is turned off"
        if was_on and (not new or new[0].lower() in _OFF)
        else _is_disabled(old, new)
    )


def _is_disabled(old: list[str], new: list[str]) -> str:
    """A demand that is on unless it is set."""

    def count(values: list[str]) -> int:
        return sum(value.lower() in _OFF for value in values)

    return (
        f"is set to {quote(new[0])}"
        if count(new[:1]) > count(old[:1]) or new.count("false") > old.count("false")
        else ""
    )


def _is_enabled(old: list[str], new: list[str]) -> str:
    def count(values: list[str]) -> int:
        return sum(value.lower() in ("true", "1", "yes") for value in values)

    return "is turned on" if count(new) > count(old) else ""


def _appears(old: list[str], new: list[str]) -> str:
    return f"is set to {_listed(new)}" if new and new != old else ""


def _options(old: list[str], new: list[str]) -> str:
    return commands.loosening(" ".join(["pytest", *old]), " ".join(["pytest", *new]))


class _Rule(NamedTuple):
    tool: Tool
    section: str
    """Found in the file's name, or in the key."""
    name: str
    """Matches the key's end."""
    judge: Judge

    def covers(self, file: str, key: str) -> bool:
        is_ours = re.search(self.section, f"{file} {key}")
        return bool(is_ours and re.search(rf"(^|\.)({self.name})$", key))


_COVERAGE = r"coverage|nyc|c8|codecov"
_LINT = r"ruff|flake8|pylint|eslint|golangci|biome|lints"
_RULES = (
    _Rule("coverage", _COVERAGE, r"fail_under|lines|branches|functions|statements|target", _falls),
    _Rule(
        "coverage",
        _COVERAGE,
        r"omit|exclude(_lines|_also)?|coveragepathignorepatterns|ignore",
        _grows,
    ),
    _Rule("coverage", _COVERAGE, r"source|include|collectcoveragefrom", _narrows),
    _Rule("coverage", _COVERAGE, r"branch|check_coverage", _is_dropped),
    _Rule("tests", "pytest", "addopts", _options),
    _Rule("tests", "pytest", r"testpaths|python_files", _narrows),
    _Rule("tests", "pytest", r"python_(functions|classes)", _appears),
    _Rule("tests", "pytest", "norecursedirs", _grows),
    _Rule("tests", "pytest", "xfail_strict", _is_dropped),
    _Rule(
        "tests",
        r"jest|vite|mocha|playwright",
        r"(test|module)pathignorepatterns|(?<!coverage\.)(?<!deps\.)(exclude|ignore)|testignore",
        _grows,
    ),
    _Rule(
        "tests",
        r"jest|vite|mocha|playwright",
        r"testmatch|testregex|test\.include|spec|roots",
        _narrows,
    ),
    _Rule(
        "tests",
        r"jest|vite|mocha|playwright",
        r"testnamepattern|f?grep|grepinvert|testresultsprocessor",
        _appears,
    ),
    _Rule(
        "tests",
        r"jest|vite|mocha",
        r"passwithnotests|dangerouslyignoreunhandlederrors|dry_run",
        _is_enabled,
    ),
    _Rule("tests", r"^cargo\.toml", r"autotests|(lib|test)\.(test|doctest|harness)", _is_disabled),
    _Rule("tests", "nextest", "default_filter", _appears),
    _Rule("tests", "tox", r"ignore_(outcome|errors)", _is_enabled),
    _Rule(
        "types",
        "mypy",
        r"strict\w*|disallow_\w+|check_untyped_defs|warn_(return_any|unreachable)",
        _is_dropped,
    ),
    _Rule("types", "mypy", r"ignore_errors|allow_\w+|mypy\.ignore_missing_imports", _is_enabled),
    _Rule("types", "mypy", r"exclude|disable_error_code", _grows),
    _Rule("types", r"mypy|pyright", r"files|packages|include", _narrows),
    _Rule("types", "pyright", r"typecheckingmode|report\w+", _is_disabled),
    _Rule("types", r"pyright|[tj]sconfig", r"exclude|ignore", _grows),
    _Rule(
        "types",
        r"[tj]sconfig",
        r"strict\w*|noimplicit\w+|nounchecked\w+|nounused\w+|checkjs|exactoptional\w+",
        _is_dropped,
    ),
    _Rule("types", r"[tj]sconfig", r"nocheck|suppress\w+", _is_enabled),
    _Rule(
        "lint",
        _LINT,
        r"(extend_)?(ignore|exclude)|(extend_)?per_file_ignores(\..*)?|ignore(s|patterns|_paths)"
        r"|disable|(exclude|skip)_(dirs|files|rules\.linters)|exclusions\.(paths|rules\.linters)",
        _grows,
    ),
    _Rule("lint", _LINT, r"(extend_)?select|enable", _shrinks),
    _Rule("lint", _LINT, r"(max_)?line_length|max_complexity", _rises),
    _Rule("lint", _LINT, "fail_under", _falls),
    _Rule(
        "lint",
        r"eslint|biome",
        r"rules\.(?:(?:style|suspicious|correctness|complexity)\.)?[^.]*|linter\.enabled",
        _is_disabled,
    ),
    _Rule(
        "lint",
        r"^cargo\.toml",
        r"lints\..*(?<!priority)",
        lambda old, new: _is_disabled(old, new) if "allow" in new or old else "",
    ),
)


def is_configuration(path: str) -> bool:
    return bool(_FILES.fullmatch(posixpath.basename(path)))


def find(change: FileChange, changes: Sequence[FileChange]) -> Iterator[Finding]:
    """Raises `settings.Unparsable`."""
    old, new = settings.read(change.before), settings.read(change.after)
    if _starts_project(change, changes):
        return
    left, arrived = _moves(changes)
    name = posixpath.basename(change.path).lower()
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key, []), new.get(key, [])
        if before == after:
            continue
        if re.search(r"(^|\.)(scripts|tasks)\.", key):
            was, now = " ".join(before), " ".join(after)
            if says := commands.script_loosening(key, was, now):
                yield _finding(change, key, says, commands.tool_of(was), Kind.COMMAND_LOOSENED)
        elif rule := next((each for each in _RULES if each.covers(name, key)), None):
            before = before or left.get(_last(key), [])
            after = after or arrived.get(_last(key), [])
            if says := rule.judge(before, after):
                yield _finding(change, key, says, rule.tool, Kind.SETTING_LOOSENED)


def _starts_project(change: FileChange, changes: Sequence[FileChange]) -> bool:
    """Whether the file comes with a new package, whose first settings loosen nothing."""
    folder = posixpath.dirname(change.path)
    new = [each.path for each in changes if not each.before.data and each.path.startswith(folder)]
    has_manifest = any(posixpath.join(folder, name) in new for name in _MANIFESTS)
    has_code = any(file_kinds.role(path) == "source" for path in new)
    return change.path in new and has_manifest and has_code


def _moves(changes: Sequence[FileChange]) -> tuple[Settings, Settings]:
    """The settings that left a section or a file, and those that arrived in one, by last name."""
    left: Settings = {}
    arrived: Settings = {}
    for change in changes:
        if not is_configuration(change.path):
            continue
        try:
            old, new = settings.read(change.before), settings.read(change.after)
        except settings.Unparsable:
            continue  # said when that file's turn comes
        for moved, here, there in ((left, old, new), (arrived, new, old)):
            for key in sorted(here.keys() - there.keys()):
                moved.setdefault(_last(key), []).extend(here[key])
    return left, arrived


def _last(key: str) -> str:
    return key.rpartition(".")[2].removeprefix("extend_")


def _finding(change: FileChange, key: str, says: str, tool: Tool, kind: Kind) -> Finding:
    word = key.rpartition(".")[2]
    lines = [line.lower().replace("-", "_") for line in change.after.lines]
    rows = [row for row in (*change.added, *range(len(lines))) if word in lines[row]]
    line = (rows or change.added or [0])[0] + 1
    return Finding(kind, change.path, line, f"{quote(key.removeprefix('top.'))} {says}.", key, tool)
