"""One list of paths to hide from agents, rendered into each program's own ignore file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from handrail.core import strings
from handrail.core.errors import Refused
from handrail.core.paths import IGNORE_LIST
from handrail.core.problems import Problem
from handrail.documents.ignore_list import patterns_in
from handrail.edits import jsonc, regions
from handrail.edits.changes import Outside, Plan
from handrail.formatting import meaning
from handrail.harnesses.readers import DenyList, IgnoreFile
from handrail.rules import lock, outputs
from handrail.rules.findings import Code

_NOTICE = f"# Generated from {IGNORE_LIST} by `handrail ignore`. Edit there."


def add_patterns(plan: Plan, patterns: Sequence[str]) -> None:
    text = plan.read(IGNORE_LIST) or ""
    newline = regions.newline_of(text)
    for pattern in patterns:
        if patterns_in(pattern) != [pattern.strip()]:
            hint = "Give one gitignore pattern for each argument, such as '*.pem'."
            raise Refused("bad-pattern", f"`{strings.one_line(pattern)}` is no pattern.", hint=hint)
        if pattern.strip() not in patterns_in(text):
            if text and not text.endswith("\n"):
                text += newline
            text += pattern.strip() + newline
    if patterns:
        plan.write(IGNORE_LIST, text)


def render(plan: Plan, files: Sequence[IgnoreFile], lists: Sequence[DenyList]) -> list[str]:
    if not (patterns := patterns_in(plan.read(IGNORE_LIST) or "")):
        hint = "Name what to hide: `handrail ignore .env '*.pem' --yes`."
        if plan.read_bytes(".simtignore"):
            hint = "`handrail import --yes` takes in .simtignore."
        raise Refused("no-ignore-list", f"{IGNORE_LIST} is missing or lists nothing.", hint=hint)
    for file in files:
        try:
            outputs.put(plan, outputs.Output(file.path, _body(patterns)))
        except Outside as error:
            plan.skip(file.path, error.message)
    for deny in lists:
        _deny(plan, deny, [pattern for pattern in patterns if not pattern.startswith("!")])
        if exceptions := [pattern for pattern in patterns if pattern.startswith("!")]:
            plan.note(
                f"{deny.path} cannot make exceptions, so it lacks {strings.some(exceptions)}."
            )
    return patterns


def remove(plan: Plan, files: Sequence[IgnoreFile], lists: Sequence[DenyList]) -> None:
    for file in files:
        if plan.repo.relative(file.path) and outputs.has_region(plan, file.path):
            outputs.take_out(plan, file.path)
    for deny in lists:
        try:
            if lock.read_or_new(plan).denied.get(deny.path):
                _deny(plan, deny, [])
        except lock.Damaged as error:
            plan.skip(deny.path, error.message)


def findings(plan: Plan, files: Sequence[IgnoreFile]) -> Iterator[Problem]:
    wanted = _body(patterns_in(plan.read(IGNORE_LIST) or "")) + "\n"
    for file in files:
        if not outputs.has_region(plan, file.path):
            continue
        try:
            now = outputs.present(plan.read(file.path), file.path)
        except Refused as error:
            yield Code.REGION_INVALID.error(file.path, error.message, error.hint)
            continue
        if not meaning.same(file.path, now or "", wanted):
            detail, remedy = (
                f"the region does not match {IGNORE_LIST}",
                "Run `handrail ignore --yes`.",
            )
            yield Code.DRIFT.error(file.path, detail, remedy, identity=f"{now}{wanted}")


def _body(patterns: list[str]) -> str:
    return "\n".join([_NOTICE, *patterns])


def _deny(plan: Plan, deny: DenyList, patterns: list[str]) -> None:
    """JSON has no place for a marker, so the lock says which entries are ours."""
    locked, key = lock.read_or_new(plan), [*deny.key]
    wanted = [deny.entry.format(pattern) for pattern in dict.fromkeys(patterns)]
    ours = locked.denied.get(deny.path, [])
    before = plan.read(deny.path)
    document = jsonc.Document(before, deny.path)
    text = document.text
    refolded = jsonc.Document(before, deny.path)
    refolded.refold(key)
    is_folded = deny.path in locked.folded if ours else refolded.text == text
    for entry in ours:
        if entry not in wanted and entry in (entries := _entries(document, deny)):
            document.remove([*key, entries.index(entry)], prune=True)
    added = [entry for entry in wanted if entry not in _entries(document, deny)]
    for entry in added:
        document.append(key, entry)
    if document.text != text:
        if is_folded:
            document.refold(key)
        plan.write(deny.path, None if document.text.strip() == "{}" else document.text)
    mine = locked.denied | {deny.path: [e for e in wanted if e in ours or e in added]}
    locked.denied = {path: entries for path, entries in mine.items() if entries}
    folded = {*locked.folded, deny.path} if is_folded else set(locked.folded)
    locked.folded = sorted(folded & locked.denied.keys())
    lock.write(plan, locked)


def _entries(document: jsonc.Document, deny: DenyList) -> list[object]:
    entries = document.get([*deny.key], [])
    return entries if isinstance(entries, list) else []  # appending names the wrong shape
