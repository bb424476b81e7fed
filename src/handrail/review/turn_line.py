"""The words of the one line that the person gets at the end of a turn."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from handrail.core import file_kinds, strings

if TYPE_CHECKING:
    from handrail.harnesses.turn_summary import TurnSummary
    from handrail.proof.findings import Finding
    from handrail.testing.standing import Standing

MANY_LOST = 5
_MOST_FINDINGS = 2
_PROSE = re.compile(
    r"(?i).*\.(?:md|mdx|markdown|rst|adoc|txt|tex|png|jpe?g|gif|svg|webp|pdf)"
    r"|LICEN[CS]E|NOTICE|AUTHORS|README|CHANGELOG|CODEOWNERS|\.gitignore"
)
_BUILD_LIST = re.compile(r"(?i)(?:requirements|constraints|CMakeLists).*\.txt$")


def is_prose(path: str) -> bool:
    """Whether no test is expected to depend on the file. A test's own data is not prose."""
    name = posixpath.basename(path)
    is_data = file_kinds.role(path) == "test" and not name.upper().startswith("README")
    return bool(_PROSE.fullmatch(name)) and not (is_data or _BUILD_LIST.search(path))


def line(parts: Sequence[str]) -> str:
    said = "; ".join(filter(None, parts))
    return f"Handrail: {said}." if said else ""


def files(turn: TurnSummary) -> str:
    changed, lost = len(turn.paths), losses(turn)
    if not changed or MANY_LOST <= changed == len(turn.deleted) + len(turn.emptied):
        return lost
    return "; ".join(filter(None, [f"{strings.count(changed, 'file')} changed", lost]))


def losses(turn: TurnSummary) -> str:
    """Empty for the few files that ordinary work removes, and for logs and build output."""
    deleted, emptied = len(turn.deleted), len(turn.emptied)
    if deleted + emptied < MANY_LOST:
        return _irreplaceable(turn.unkept) if turn.unkept else ""
    kinds = ((deleted, "deleted"), (emptied, "emptied"))
    said = " and ".join(f"{strings.count(number, 'file')} {how}" for number, how in kinds if number)
    ignored = strings.some([strings.one_line(path, 40) for path in turn.unkept], 2)
    but = f", but for what git ignores: {ignored}" if ignored else ""
    return f"{said} (`handrail rewind last` takes the turn back{but})"


def _irreplaceable(ignored: list[str]) -> str:
    from handrail.secrets.detector import is_sensitive_path

    names = [strings.one_line(path, 40) for path in ignored if is_sensitive_path(path)]
    said = "changed or went; git ignores it, so `handrail rewind` has no copy"
    return f"{strings.some(names, 2)} {said}" if names else ""


def tests(known: Standing) -> str:
    from handrail.testing.standing import describe  # a turn of prose does without the ledger

    if failure := known.failure:
        which = "a part of the suite" if failure.partial else "the tests"
        return f"{which} failed ({describe(failure)})"
    if not known.passes:
        return "the tests have not run since the last edit"
    best = known.passes[0]
    said = f"{'a part of the suite' if best.partial else 'the tests'} passed ({describe(best)})"
    # Another runner's tests, or a flaky one. A command that was only mistyped counted nothing.
    earlier = next((run for run in known.runs if run.tests and run.tests["failed"]), None)
    return f"{said} after a run that failed ({describe(earlier)})" if earlier else said


def findings(found: Sequence[Finding]) -> str:
    places = [f"{one.code} at {strings.one_line(one.file, 80)}:{one.line}" for one in found]
    return strings.some(list(dict.fromkeys(places)), _MOST_FINDINGS)
