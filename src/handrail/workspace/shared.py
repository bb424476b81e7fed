"""Moving repeated rules to one place: the user's own instruction files, or a pack."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from handrail.core import files, strings
from handrail.core.errors import Refused
from handrail.core.paths import PACKS, RULES
from handrail.core.repo import Repo
from handrail.core.user_settings import journal_root
from handrail.edits import tomledit
from handrail.edits.changes import Plan
from handrail.harnesses.catalogue import READERS
from handrail.rules import catalogue, user_level
from handrail.rules.projection import Choice, Projection
from handrail.workspace import batch, members, repeats
from handrail.workspace.batch import RepoOutcome, Skip
from handrail.workspace.packs import authoring, content, lint, sources, vendoring
from handrail.workspace.repeats import Copy, Repeat

COMMAND = "shared install"
_PLACE = "(shared place)"


class CopyJson(TypedDict):
    name: str
    id: str
    shared: bool
    moves: bool


class MoveJson(TypedDict):
    id: str
    title: str
    bytes: int
    repositories: list[CopyJson]
    differsIn: list[str]
    moves: bool
    reason: str | None


@dataclass(frozen=True)
class Move:
    repeat: Repeat
    copies: list[Copy]
    """Those that the one place stands in for."""
    reason: str | None = None
    """Why the rule stays where it is."""

    def as_json(self) -> MoveJson:
        model = self.repeat.model
        return {
            "id": model.rule.id,
            "title": model.rule.title,
            "bytes": len(model.text.encode()),
            "repositories": [
                {
                    "name": c.member.name,
                    "id": c.rule.id,
                    "shared": c.is_shared,
                    "moves": c in self.copies,
                }
                for c in self.repeat.copies
            ],
            "differsIn": self.repeat.differs,
            "moves": self.reason is None,
            "reason": self.reason,
        }


class Sharing:
    """`named` picks rules by id. `pack` is a folder; without one, rules go to user level."""

    def __init__(self, folder: str, named: Sequence[str], pack: str | None) -> None:
        self.folder, self.named = folder, named
        self.pack = pack and os.path.realpath(pack)
        self.scan = repeats.scan(folder)
        ids = {copy.rule.id for repeat in self.scan.repeats for copy in repeat.copies}
        if unknown := [id for id in named if id not in ids]:
            message = f"No two repositories here have the same rule `{unknown[0]}`."
            raise Refused("no-such-rule", message, hint="`handrail shared plan` lists the ids.")
        self.moves: list[Move] = []
        for repeat in self.scan.repeats:
            self.moves.append(self._judge(repeat))

    @property
    def chosen(self) -> list[Move]:
        return [move for move in self.moves if move.reason is None]

    def _judge(self, repeat: Repeat) -> Move:
        is_named = any(copy.rule.id in self.named for copy in repeat.copies)
        if self.named and not is_named:
            return Move(repeat, [], "it was not named with --rule")
        if any(move.repeat.id.lower() == repeat.id.lower() for move in self.chosen):
            return Move(repeat, [], "another wording with this id moves")
        return _into_pack(repeat) if self.pack else self._to_user_level(repeat, is_named)

    def _to_user_level(self, repeat: Repeat, is_named: bool) -> Move:
        if repeat.model.rule.scope:
            return Move(repeat, [], "it has a scope, which only a pack can keep")
        if repeat.differs and not is_named:
            return Move(repeat, [], f"{strings.some(repeat.differs)} words it differently")
        is_everywhere = repeat.projects == self.scan.projects and not self.scan.problems
        if not (is_everywhere or is_named or any(copy.is_shared for copy in repeat.copies)):
            return Move(repeat, [], "not all have it, and at user level it reaches all")
        if copies := [copy for copy in repeat.copies if _can_leave(copy)]:
            return Move(repeat, copies)
        return Move(repeat, [], "an agent used there reads no user-level file")

    def install(self, *, apply: bool) -> list[RepoOutcome]:
        """The one place first: no repository gives up a rule that has not arrived there."""
        outcomes = [
            RepoOutcome(member.name, member.root, problem=self.scan.problems[member.name])
            for member in self.scan.found
            if member.name in self.scan.problems
        ]
        if not self.chosen:
            return outcomes
        plan, pack = self._plan_pack(self.pack) if self.pack else (self._plan_user_level(), None)
        place = batch.planned(_PLACE, self.pack or _home(), lambda: plan)
        if apply:
            place.apply()
        if place.problem:
            return [place, *outcomes]
        holders = {copy.member for move in self.chosen for copy in move.copies}
        found = [member for member in self.scan.found if member in holders]
        return [place, *batch.each(found, lambda r: self._release(r, pack), apply=apply), *outcomes]

    def _plan_user_level(self) -> Plan:
        texts: dict[str, dict[str, str]] = {}
        for move in self.chosen:
            for reader in {r.id: r for c in move.copies for r in c.projection.readers}.values():
                path = str(user_level.file_of(reader))
                texts.setdefault(path, {})[move.repeat.id] = move.repeat.model.text
        plan = Plan(_place(self.folder), COMMAND, also=tuple(texts))
        for path, wanted in sorted(texts.items()):
            held = user_level.sections(plan.read(path), path)
            for id in (id for id in wanted if held.get(id, wanted[id]) != wanted[id]):
                plan.note(f"This replaces another wording of `{id}`; --diff shows it.")
            user_level.put(plan, path, wanted)
        if plan.changes:
            plan.note(
                "These rules will reach every project of yours. Colleagues' agents get them only"
                " once they run this too; --pack DIR keeps them in the repositories."
            )
        return plan

    def _plan_pack(self, folder: str) -> tuple[Plan, content.Pack]:
        if os.path.exists(os.path.join(folder, content.MANIFEST)):
            before = sources.fetch(sources.Source("folder", folder), os.getcwd())
        else:
            before = content.Pack(authoring.blank(os.path.basename(folder), None))
        new = {
            f"rules/{copy.rule.id}.md": files.read_text(copy.repo.path(copy.rule.source)).encode()
            for copy in (move.copies[0] for move in self.chosen)
        }
        plan = Plan(_place(self.folder), COMMAND, also=(folder,))
        pack = content.Pack(before.files | new, before.executable)
        for path, data in pack.files.items():
            if plan.read_bytes(target := os.path.join(folder, path)) not in (None, data):
                hint = "Name another folder, or leave that rule out with --rule."
                raise Refused("pack-exists", f"{target} exists, with another text.", hint=hint)
            plan.write(target, data)
        lint.read(pack).require_sound(pack.name)
        return plan, pack

    def _release(self, repo: Repo, pack: content.Pack | None) -> Plan:
        plan = Plan(repo, COMMAND)
        own = [c for move in self.chosen for c in move.copies if c.member.root == repo.root]
        if pack:
            _swap_for_pack(plan, own, pack, sources.Source("folder", str(self.pack)))
        else:
            listed = own[0].projection.catalogue.settings.rules.shared
            ids = [*dict.fromkeys([*listed, *(copy.rule.id for copy in own)])]
            tomledit.put(plan, ["rules", "shared"], ids, members.config_name(repo))
        members.refuse_hand_edits(own[0].projection)
        members.project(plan)
        return plan


def _can_leave(copy: Copy) -> bool:
    readers = copy.projection.readers
    return bool(readers) and all(map(user_level.file_of, readers))


def _into_pack(repeat: Repeat) -> Move:
    """A copy is deleted, so all about it must be the same: its id, checkers and priority too."""
    own = [c for c in repeat.copies if c.rule.source.startswith(RULES + "/")]
    forms = [replace(copy.rule, source="") for copy in own]
    usual = max(forms, key=forms.count, default=None)
    same = [copy for copy, form in zip(own, forms, strict=True) if form == usual]
    if len({copy.project for copy in same}) < 2:
        return Move(repeat, [], "no two copies agree in id, front matter and checkers")
    return Move(Repeat([*same, *(c for c in repeat.copies if c not in same)], repeat.differs), same)


def _swap_for_pack(plan: Plan, own: list[Copy], pack: content.Pack, source: sources.Source) -> None:
    before = {rule.id: replace(rule, source="") for rule in catalogue.load(plan).active}
    for copy in own:
        if plan.repo.relative(copy.rule.source) != copy.rule.source:
            raise Skip(f"{copy.rule.source} is a link")
        plan.delete(copy.rule.source)
    vendoring.refuse_namesake(plan, pack, source)
    vendoring.put(plan, pack, source.written(plan.repo.root))
    # The pack also holds what only other repositories had.
    after = catalogue.load(plan)
    if gained := [rule.id for rule in after.active if rule.id not in before]:
        off = [*after.settings.rules.disable, *gained]
        tomledit.put(plan, ["rules", "disable"], off, members.config_name(plan.repo))
        plan.note(f"It did not have {strings.some(gained)}, so `rules.disable` keeps that off.")
    if other := [
        r.id for r in after.active if before.get(r.id) not in (None, replace(r, source=""))
    ]:
        raise Skip(f"with {PACKS}/{pack.name}, {strings.some(other)} would read differently")


def undo(folder: str, *, apply: bool) -> list[RepoOutcome]:
    installs = [0]

    def back(repo: Repo) -> Plan:
        installs.append(batch.history(repo).count(COMMAND))
        return batch.take_back(repo, COMMAND)

    def give_up() -> Plan:
        if 0 < batch.history(place := _place(folder)).count(COMMAND) < max(installs):
            raise Skip("an earlier `shared install` still needs it")
        return batch.take_back(place, COMMAND)

    return _withdraw(folder, back, give_up, apply=apply)


def remove(folder: str, rule_id: str, *, apply: bool) -> list[RepoOutcome]:
    """Project a rule in its repositories again, and take it out of the user's own files."""

    def restore(repo: Repo) -> Plan:
        plan = Plan(repo, "shared remove")
        if rule_id not in (listed := catalogue.team_settings(plan).rules.shared):
            raise Skip(f"it does not leave `{rule_id}` to user level")
        members.refuse_hand_edits(Projection(plan, READERS, Choice(detect=False)))
        rest = [id for id in listed if id != rule_id]
        tomledit.put(plan, ["rules", "shared"], rest or None, members.config_name(repo))
        members.project(plan)
        return plan

    def clear() -> Plan:
        paths = tuple(filter(None, map(user_level.file_of, READERS.values())))
        plan = Plan(_place(folder), "shared remove", also=paths)
        for path in paths:
            user_level.take_out(plan, path, rule_id)
        return plan

    return _withdraw(folder, restore, clear, apply=apply)


def _withdraw(
    folder: str, in_each: Callable[[Repo], Plan], at_place: Callable[[], Plan], *, apply: bool
) -> list[RepoOutcome]:
    """The repositories first: the one place is given up only when none of them needs it."""
    outcomes = batch.each(members.under(folder), in_each, apply=apply)
    if any(outcome.problem for outcome in outcomes):
        reason = "a repository above may still need it"
        return [*outcomes, RepoOutcome(_PLACE, _home(), skipped=reason)]
    place = batch.planned(_PLACE, _home(), at_place)
    if apply:
        place.apply()
    return [*outcomes, place]


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def _place(folder: str) -> Repo:
    """Stands for the files that are in no repository. Its undo sets lie beside the ledger."""
    top = os.path.realpath(folder)
    return Repo(top, os.path.join(journal_root(), "shared", files.safe_name(top)))
