"""Planning `import`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from handrail.core import strings
from handrail.core.errors import Refused
from handrail.core.paths import IGNORE_LIST
from handrail.core.repo import Repo
from handrail.documents import ignore_list
from handrail.edits import tomledit
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import HOOKS, READERS
from handrail.rules import projection
from handrail.setup.importing import moving, rule_files, simt, sources
from handrail.setup.importing.sources import Source
from handrail.setup.model import SetupOptions
from handrail.setup.parts import instructions
from handrail.skills import catalogue


def plan_import(
    repo: Repo, files: Sequence[str], *, find_rules: bool, move: bool
) -> tuple[Plan, dict[str, int]]:
    """The plan, and how many things of each kind it converts."""
    plan = Plan(repo, "import")
    conversion = simt.Conversion(plan)
    converted = conversion.convert() if conversion.is_present else {}
    named, found = [_from_the_root(repo, file) for file in files], sources.find(repo)
    read = rule_files.readable(plan, named, found if find_rules else [])
    unasked = [] if find_rules or named else rule_files.readable(Plan(repo, "import"), [], found)
    others = strings.some([source.path for source in unasked])
    if find_rules:
        _name_the_rest(plan)
    if not (read or conversion.is_present or plan.not_written or plan.notes):
        raise Refused(
            "nothing-to-import",
            "There is no simt project here." if others else "There is nothing to import here.",
            hint=f"To take in {others}, add --rules or name the files."
            if others
            else "Name a file of rules, or start with `handrail init --yes`.",
        )
    if others:
        plan.note(f"`handrail import --rules` would also take in {others}.")
    harnesses = _harnesses(plan, read)
    if named or find_rules:
        converted["hand-written files"] = _take_in(plan, read, harnesses, move=move)
    tomledit.assume(plan)
    if read or conversion.is_present:
        _project(plan, harnesses)
    if converted.get("ignore patterns") and ignore_list.patterns_in(plan.read(IGNORE_LIST) or ""):
        instructions.render_ignore(plan)
    if counts := [f"{kind}: {number}" for kind, number in converted.items() if number]:
        plan.notes.insert(0, f"Converts {', '.join(counts)}.")
    return plan, converted


def _from_the_root(repo: Repo, file: str) -> str:
    """A link keeps its own name, which says what harness reads it."""
    folder, name = os.path.split(os.path.abspath(file))
    typed = os.path.relpath(f"{folder}/{name}", repo.root)
    return os.path.relpath(os.path.realpath(file), repo.root) if typed.startswith("../") else typed


def _harnesses(plan: Plan, read: Sequence[Source]) -> tuple[str, ...]:
    """Before `init` has chosen any, those for which the files were written."""
    if projection.Projection(plan, READERS).harnesses:
        return ()
    owners = [reader.id for source in read for reader in moving.readers_of(source)[:1]]
    return tuple(name for name in HOOKS if name in owners)


def _take_in(plan: Plan, read: Sequence[Source], harnesses: Sequence[str], *, move: bool) -> int:
    choice = projection.Choice(harnesses)
    taken = rule_files.take_in(plan, read, choice)
    for one in taken:
        if not one.text:
            plan.note(f"Rule `{one.rule.id}` has the text of {one.source.path} already.")
    for load, when in (("on-request", "the task fits"), ("manual", "you name them")):
        if ids := [one.rule.id for one in taken if one.text and one.rule.load == load]:
            plan.note(f"As before, these load only when {when}: {', '.join(ids)}.")
    if imports := [*dict.fromkeys(path for one in taken for path in one.source.imports)]:
        plan.note(f"The rules still refer to {', '.join(imports)}.")
    count = sum(bool(one.text) for one in taken)
    if move:
        moving.move(plan, taken, choice)
    elif count:
        plan.note("The files stay as they are. With --move their text is taken out of them.")
    return count


def _project(plan: Plan, harnesses: tuple[str, ...]) -> None:
    """A file that cannot hold a region does not undo the import."""
    try:
        projection.sync(plan.copy(), READERS, projection.Choice(harnesses))
    except Refused as error:
        plan.note(f"The agents' files are not updated. {error.message}")
        plan.note("Mend that, then run `handrail sync --yes`.")
    else:
        instructions.install(plan, SetupOptions(harnesses))


def _name_the_rest(plan: Plan) -> None:
    warnings: list[str] = []
    if skills := catalogue.load(plan.repo, with_built_in=False, warnings=warnings):
        plan.note(
            f"Skills are read in place: `handrail skills index` lists the {len(skills)} here."
        )
    for warning in warnings:
        plan.note(warning)
    if folders := sources.other_kinds(plan.repo):
        plan.note(f"These hold no rules, and stay with their harness: {', '.join(folders)}.")
