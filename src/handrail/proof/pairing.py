"""Following each test through a change, which may rename it or move it to another file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import assertions, cases, syntax
from handrail.proof.cases import Case
from handrail.proof.change import FileChange
from handrail.proof.findings import ChangedAssertion
from handrail.proof.syntax import compact
from handrail.secrets.redaction import redact

_MOST_COMPARISONS = 250_000
# A change that only adds lines can weaken a test only with one of these words.
_SKIPS = (
    r"[sS]kip|xfail|[iI]gnore|Disabled|[eE]nabled|expected(Failure| *=)|should_panic|[aA]ssum|todo"
    r"|#\[cfg|\bx(it|test|describe)\b|\.(fail|fixme|runIf)"
)
_SKIPPING = LazyPattern(_SKIPS)
_DISARMING = LazyPattern(
    rf"{_SKIPS}|return|continue|try|suppress|catch|[mM]ock|patch|spy|stub|setattr|lambda|= func"
    r"|\bif\b|raises|/\*|\"{3}|'{3}"
)


class Pair(NamedTuple):
    old: Case
    new: Case | None


def may_weaken(change: FileChange) -> bool:
    if not change.before.data or not change.before.holds_tests or not change.before.language:
        return False
    if change.before.role != "test" and "cfg" not in change.added_text:
        # In Rust source, most changes lie above the tests.
        first = re.search(r"#\[(cfg\(.*test|[\w:]*test)", change.before.text)
        if first and change.spans[0].stop < change.before.text.count("\n", 0, first.start()):
            return False
    return bool(change.removed or _redefines(change) or _DISARMING.search(change.added_text))


def may_skip(change: FileChange) -> bool:
    return bool(_SKIPPING.search(change.added_text))


def _redefines(change: FileChange) -> bool:
    heads = re.findall(r"def test\w*\(", change.added_text)
    return any(head in change.before.text for head in heads)


def pairs(changes: Sequence[FileChange]) -> list[Pair]:
    """Each earlier test that the change may have weakened, with what became of it."""
    paired: list[Pair] = []
    lost: list[Case] = []
    fresh: list[Case] = []
    compared = [change for change in changes if may_weaken(change)]
    for change in compared:
        current: dict[str, list[Case]] = {}
        is_local = not may_skip(change) and not _redefines(change)
        old_rows, new_rows = change.spans if is_local else (None, None)
        for case in cases.find(change.after, new_rows):
            current.setdefault(case.name, []).append(case)
        earlier = cases.find(change.before, old_rows)
        names = Counter(case.name for case in earlier)
        unmatched = []
        for old in earlier:
            options = current.get(old.name, [])
            if len(options) > 1 or names[old.name] > 1:
                options = [new for new in options if new.node.text == old.node.text]
            if options:
                paired.append(Pair(old, options[0]))
                current[old.name].remove(options[0])
            else:
                unmatched.append(old)
        lost += unmatched
        fresh += [case for rest in current.values() for case in rest]
    if lost:
        for change in changes:
            if change not in compared:
                known = {case.name for case in cases.find(change.before)}
                fresh += [case for case in cases.find(change.after) if case.name not in known]
    # Most renamed tests keep their bodies, which spares comparing each with all.
    bodies = {case.body.text: case for case in fresh}
    renamed = {old: new for old in lost if (new := bodies.pop(old.body.text, None))}
    taken = set(renamed.values())
    lost = [case for case in lost if case not in renamed]
    fresh = [case for case in fresh if case not in taken]
    return [*paired, *map(Pair, renamed, renamed.values()), *_successors(lost, fresh)]


def _successors(lost: list[Case], fresh: list[Case]) -> Iterator[Pair]:
    named: dict[str, list[Case]] = {}
    for case in fresh:
        named.setdefault(case.name, []).append(case)
    is_small = len(lost) * len(fresh) <= _MOST_COMPARISONS
    scored = [
        (_likeness(old, new), index, new)
        for index, old in enumerate(lost)
        for new in (fresh if is_small else named.get(old.name, [])[:20])
    ]
    chosen: dict[int, Case] = {}
    taken: set[Case] = set()
    for score, index, new in sorted(scored, key=lambda each: -each[0]):
        if score >= 0.5 and index not in chosen and new not in taken:
            chosen[index] = new
            taken.add(new)
    for index, old in enumerate(lost):
        yield Pair(old, chosen.get(index))


def _likeness(old: Case, new: Case) -> float:
    shared = len(old.words & new.words) / (len(old.words | new.words) or 1)
    return shared + (0.5 + (old.key == new.key) if old.name == new.name else 0)


def is_edited(pair: Pair) -> bool:
    return pair.new is None or pair.old.whole.text != pair.new.whole.text


def spelling(assertion: Node) -> str:
    return compact(assertions.wording(assertion))


def rewritten(old: Case, new: Case | None) -> list[tuple[Node, Node | None]]:
    """Each assertion that the test no longer has, with the new one most like it."""
    gone, come = only_in(old, new), only_in(new, old) if new else []
    words = {node.id: set(re.findall(r"\w+", assertions.wording(node))) for node in gone + come}
    scored = [
        (
            len(words[before.id] & words[after.id])
            / (len(words[before.id] | words[after.id]) or 1),
            before,
            after,
        )
        for before in gone[:200]
        for after in come[:200]
    ]
    chosen: dict[int, Node] = {}
    taken: set[int] = set()
    for _, before, after in sorted(scored, key=lambda each: -each[0]):
        if before.id not in chosen and after.id not in taken:
            chosen[before.id] = after
            taken.add(after.id)
    return [(before, chosen.get(before.id)) for before in gone]


def only_in(case: Case, other: Case | None) -> list[Node]:
    """The assertions that the other test lacks."""
    left = Counter(map(spelling, other.assertions)) if other else Counter()
    found = []
    for assertion in case.assertions:
        left[key := spelling(assertion)] -= 1
        if left[key] < 0:
            found.append(assertion)
    return found


def changed_assertions(changes: Sequence[FileChange]) -> list[ChangedAssertion]:
    found = []
    for old, new in filter(is_edited, pairs(changes)):
        for before, after in rewritten(old, new):
            row = syntax.row(after or (new.node if new else before))
            now = _shown(after) if after else None
            path = (new or old).source.path
            found.append(ChangedAssertion(path, row + 1, redact(old.key), _shown(before), now))
    return sorted(found, key=lambda each: (each.file, each.line))


def _shown(assertion: Node) -> str:
    return " ".join(redact(assertions.wording(assertion)).split())[:400]
