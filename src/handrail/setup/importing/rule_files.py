"""Turning files of instructions that people wrote for one harness into rules for all."""

from __future__ import annotations

import bisect
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from handrail.core import git, strings
from handrail.core.errors import Refused
from handrail.core.paths import RULES
from handrail.documents import front_matter, markdown
from handrail.edits.changes import Plan
from handrail.formatting import meaning
from handrail.harnesses.catalogue import READERS
from handrail.harnesses.readers import AGENTS
from handrail.rules import catalogue, outputs, projection, rule
from handrail.rules.findings import Code
from handrail.rules.rule import Rule
from handrail.setup.importing import sources
from handrail.setup.importing.sources import Source


class Taken(NamedTuple):
    source: Source
    rule: Rule
    text: str = ""
    """The rule's file; empty when a rule says this already."""


def readable(plan: Plan, named: Sequence[str], found: Sequence[str]) -> list[Source]:
    """Each file that cannot be taken in is named, and does not stop the others."""
    repo = plan.repo
    for path in named:
        if repo.relative(path) is None or path.startswith(".handrail/"):
            hint = "Name a file in this project, outside .handrail/."
            raise Refused("bad-import", f"{path} cannot be taken in.", hint=hint)
    shared = {*git.working_files(repo)} if repo.git_dir else None
    read = []
    for path in dict.fromkeys([*named, *found]):
        real, beside = repo.relative(path), os.path.join(sources.place_of(path).base, AGENTS)
        if path not in named and real and real == repo.relative(beside):
            if os.path.normpath(beside) != AGENTS or path != AGENTS:
                _leave_agents_file(plan, path)
            continue
        try:
            source = sources.read(plan, path)
        except Refused as error:
            plan.skip(path, f"{error.message} {error.hint}")
            continue
        is_ignored = shared is not None and real not in shared
        if source is None:
            if path in named:
                plan.skip(path, "it has no hand-written text")
        elif path not in named and (is_ignored or source.place.kind in sources.PERSONAL):
            plan.skip(path, "it is personal, or git ignores it. Name it to share it.")
        else:
            read.append(source)
    return read


def _leave_agents_file(plan: Plan, path: str) -> None:
    data = plan.read_bytes(path) or b""
    if outputs.own_text(data.decode(errors="replace"), path):
        alias = "" if os.path.basename(path) == AGENTS else f"it is the same file as {AGENTS}, and "
        plan.skip(path, f"{alias}agents read it where it is")


def take_in(plan: Plan, read: Sequence[Source], choice: projection.Choice) -> list[Taken]:
    """Plan a rule for each source. Files that say the same thing share one."""
    rules = catalogue.load(plan).rules
    by_meaning = {_meaning(one): one for one in rules}
    ids = {one.id.lower() for one in rules} | {"readme"}
    shared = (plan.read_bytes(AGENTS) or b"").decode(errors="replace")
    said = _flat(outputs.own_text(shared, AGENTS) or "")
    taken = []
    for source in read:
        try:
            new = _converted(source, _free_id(_name_among(source, read), ids))
        except rule.BadRule as error:
            plan.skip(source.path, f"line {error.line}: {error.problem}. {error.hint}")
            continue
        if same := by_meaning.get(_meaning(new.rule)):
            taken.append(Taken(source, same))
        elif twin := _earlier_version(source, new.rule, rules):
            remedy = "Merge them by hand, or delete that rule and import again."
            plan.skip(source.path, f"{twin.source} is another version of it. {remedy}")
        elif source.path != AGENTS and _is_standing(new.rule) and _flat(new.rule.body) in said:
            plan.skip(source.path, f"{AGENTS} says this already")
        else:
            taken.append(new)
            ids.add(new.rule.id.lower())
            by_meaning[_meaning(new.rule)] = new.rule
    left = _write_what_fits(plan, [one for one in taken if one.text], choice)
    for one in taken:
        if one.rule.id in left:
            size = f"{len(one.source.body.encode()):,} bytes"
            remedy = "Shorten it, give it globs or raise `rules.budget`, then import again."
            plan.skip(one.source.path, f"{AGENTS} has no room left for it ({size}). {remedy}")
    return [one for one in taken if one.rule.id not in left]


def _flat(text: str) -> str:
    return f" {' '.join(text.split())} "


def _meaning(one: Rule) -> tuple[str, frozenset[str], str]:
    heading = "" if one.title == one.id else f"# {one.title}\n\n"
    return meaning.digest(AGENTS, heading + one.body), frozenset(one.scope), one.load


def _earlier_version(source: Source, new: Rule, rules: Sequence[Rule]) -> Rule | None:
    """A rule of its name with most of its words: one of the two was edited after an import."""
    name, words = _name(source), {*new.body.split()}
    for old in rules:
        theirs = {*old.body.split()}
        if (
            f"{old.id}-".startswith(f"{name}-")
            and old.scope == new.scope
            and 2 * len(words & theirs) > len(words | theirs)
        ):
            return old
    return None


def _is_standing(one: Rule) -> bool:
    return one.load == "always" and not one.scope


def _name(source: Source) -> str:
    """The file's own name where it can be, so that a scoped rule returns to the same file."""
    stem = re.sub(r"(\.instructions)?\.(mdc?|txt)$", "", os.path.basename(source.path)).lstrip(".")
    if stem == "RULE":
        stem = os.path.basename(os.path.dirname(source.path))
    if source.place.base != ".":
        stem = f"{source.place.base}-{stem}"
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", stem := stem.lower()):
        stem = strings.slug(stem) or "imported"
    return stem


def _name_among(source: Source, read: Sequence[Source]) -> str:
    """Under a name that two harnesses give to different texts, each file is in the other's way."""
    name, folder = _name(source), source.path.partition("/")[0]
    is_shared = any(
        other.scope and _name(other) == name and not meaning.same(AGENTS, other.body, source.body)
        for other in read
        if not other.path.startswith(f"{folder}/")
    )
    return f"{name}-{strings.slug(folder)}" if source.scope and is_shared else name


def _free_id(stem: str, ids: set[str]) -> str:
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(ids) + 3)))
    return next(name for name in names if name not in ids)


def _converted(source: Source, name: str) -> Taken:
    front: dict[str, object] = {"scope": source.scope} if source.scope else {}
    front["priority"] = front_matter.Bare("convention")
    if source.load != "always":
        front["load"] = front_matter.Bare(source.load)
    if source.description:
        front["description"] = source.description
    head = front_matter.header(front)
    # A fence that is left open ends with its file, so closing it there changes nothing.
    text = f"{head}\n{markdown.parse(source.body).closed().rstrip()}\n"
    try:
        return Taken(source, rule.parse(text, f"{RULES}/{name}.md"), text)
    except rule.BadRule as error:
        error.line = source.head.count("\n") + max(error.line - head.count("\n") - 1, 1)
        raise


def _write_what_fits(plan: Plan, new: list[Taken], choice: projection.Choice) -> set[str]:
    """Returns the ids of the rules that would be cut from AGENTS.md, or cut another from it."""

    def cuts(trial: Sequence[Taken]) -> set[tuple[str, str]]:
        for one in new:
            plan.write(one.rule.source, one.text if one in trial else None)
        findings = projection.Projection(plan.copy(), READERS, choice).layout.findings
        codes = (Code.BUDGET_CUT.label, Code.OVER_CAP.label)
        return {(found.file, found.detail) for found in findings if found.code in codes}

    before = cuts([])
    if cuts(new) <= before:
        return set()
    kept: list[Taken] = []
    # First those that take one line, then an agent's main file; in each group the shortest first.
    groups: tuple[list[Taken], ...] = ([], [], [])
    for one in sorted(new, key=lambda one: len(one.text)):
        is_main = one.source.path == one.source.place.kind
        groups[0 if not _is_standing(one.rule) else 1 if is_main else 2].append(one)
    for group in groups:
        trials = [[*kept, *group[: count + 1]] for count in range(len(group))]
        kept += group[: bisect.bisect_left(trials, True, key=lambda t: not cuts(t) <= before)]
    cuts(kept)
    return {one.rule.id for one in new if one not in kept}
