"""Findings in words, for a terminal and for Markdown."""

from __future__ import annotations

import re

from handrail.core import strings
from handrail.core.problems import Level, Problem
from handrail.review.ci.findings import Results, Step
from handrail.testing import report

HEADINGS: dict[Level, str] = {
    "error": "Failures",
    "warning": "For the reviewer",
    "info": "Not judged",
}
_SHOWN = 50


def outcome(results: Results) -> str:
    errors, warnings = len(results.of_level("error")), len(results.of_level("warning"))
    said = [f"FAIL: {strings.count(errors, 'failure')}" if errors else "PASS"]
    said += [f"{strings.count(warnings, 'finding')} for the reviewer"] if warnings else []
    return ", with ".join(said)


def text(results: Results) -> str:
    """No line starts with a change's own words, which a CI service could take for a command."""
    lines = [line for step in results.steps for line in _step(step)]
    for level, title in HEADINGS.items():
        found = results.of_level(level)
        lines += ["", title] if found else []
        for finding, following in zip(found[:_SHOWN], [*found[1:_SHOWN], None], strict=False):
            place = f"{finding.place}: " if finding.file else ""
            lines.append(f"  {finding.code}  {place}{finding.detail}")
            if finding.remedy and not (following and following.remedy == finding.remedy):
                lines.append(f"    → {finding.remedy}")
        if found[_SHOWN:]:
            lines.append(f"  and {len(found) - _SHOWN} more, which --json lists")
    return "\n".join([*lines, "", f"{outcome(results)}."])


def _step(step: Step) -> list[str]:
    tests = f"  ({report.describe(step.tests)})" if step.tests else ""
    status = "FAILED" if step.status == "failed" else step.status
    head = f"{status:8}{step.name}: {step.command}{tests}"
    return [head, *(f"        | {line}".rstrip() for line in step.detail.splitlines())]


def markdown(finding: Problem) -> str:
    place = f" {strings.code(finding.place)}" if finding.file else ""
    return f"**{inert(finding.code)}**{place}: {prose(finding.detail.rstrip('.'))}."


def prose(words: str) -> str:
    """Markdown in which what stands in backticks is code, and all else is text."""
    parts = re.split(r"(?<!`)`([^`]*[^`\s][^`]*)`(?!`)", words)
    shown = (strings.code(p) if n % 2 else _spaced(p) for n, p in enumerate(parts))
    return "".join(shown)


def _spaced(words: str) -> str:
    if not words.strip():
        return " " if words else ""
    return " " * words[0].isspace() + inert(words) + " " * words[-1].isspace()


def inert(words: str) -> str:
    """Markdown in which `@name` notifies nobody. A forge looks for those after it unescapes."""
    return strings.markdown(words).replace("@", "@&#8288;")
