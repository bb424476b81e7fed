"""Findings as GitHub shows them: annotations on the diff, and the job's summary."""

from __future__ import annotations

from itertools import zip_longest

from handrail.core import strings
from handrail.core.problems import Level, Problem
from handrail.review.ci import wording
from handrail.review.ci.findings import Results, Step
from handrail.testing import report

_COMMANDS: dict[Level, str] = {"error": "error", "warning": "warning", "info": "notice"}
_ANNOTATED = 10  # GitHub drops the rest of each level
_LISTED = 100  # and a summary of more than 1 MiB
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def workflow_commands(results: Results) -> list[str]:
    return [_annotation(f) for level in _COMMANDS for f in _most_varied(results.of_level(level))]


def _most_varied(found: list[Problem]) -> list[Problem]:
    """One of each code before a second of any, so that a flood of one hides no other."""
    by_code: dict[str, list[Problem]] = {}
    for finding in found:
        by_code.setdefault(finding.code, []).append(finding)
    rounds = zip_longest(*by_code.values())
    return [finding for each in rounds for finding in each if finding][:_ANNOTATED]


def _annotation(finding: Problem) -> str:
    values = {"title": finding.code, "file": finding.file, "line": str(finding.line or "")}
    properties = ",".join(f"{k}={v.translate(_IN_PROPERTY)}" for k, v in values.items() if v)
    message = f"{finding.detail}\n{finding.remedy}".translate(_IN_MESSAGE)
    return f"::{_COMMANDS[finding.level]} {properties}::{message}"


def summary(results: Results) -> str:
    blocks = [f"## Handrail: {wording.outcome(results)}"]
    for level, title in wording.HEADINGS.items():
        lines = [
            f"{wording.markdown(f)} {wording.prose(f.remedy)}" for f in results.of_level(level)
        ]
        blocks += [f"### {title}", _list(lines)] if lines else []
    blocks += ["### What ran", _list([*map(_step, results.steps)])]
    return "\n\n".join(blocks) + "\n"


def _list(lines: list[str]) -> str:
    rest = [f"and {len(lines) - _LISTED:,} more, which `--json` lists"] if lines[_LISTED:] else []
    return "\n".join(f"- {line}" for line in [*lines[:_LISTED], *rest])


def _step(step: Step) -> str:
    status = "passed" if step.status == "passed" else f"**{step.status}**"
    tests = f" ({report.describe(step.tests)})" if step.tests else ""
    return f"{wording.inert(step.name)}: {strings.code(step.command or '?')} {status}{tests}"
