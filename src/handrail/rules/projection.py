"""Projecting the rules into a plan, comparing the projection with the files, and removing it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from handrail.core import config, git
from handrail.core.errors import BadConfig, Refused
from handrail.core.paths import CONFIG, LOCAL_CONFIG, LOCK, PACKS, RULES
from handrail.core.repo import Repo
from handrail.core.version import VERSION
from handrail.documents import vendored_packs
from handrail.edits.changes import Plan
from handrail.formatting import meaning
from handrail.harnesses.readers import AGENTS, Reader
from handrail.rules import catalogue, layout, loading, lock, outputs
from handrail.rules.findings import Code
from handrail.rules.loading import join
from handrail.rules.rule import Rule

Readers = Mapping[str, Reader]
"""Every reader that Handrail knows, by id."""


@dataclass(frozen=True)
class Choice:
    """What to project. Whatever is left unset comes from the configuration and the lock."""

    harnesses: Sequence[str] = ()
    """Served as well as the configured ones; so are `packages`."""
    packages: Sequence[str] = ()
    local: bool = False
    rules: Sequence[Rule] | None = None
    mode: str | None = None
    variants: Mapping[str, str] | None = None
    detect: bool = True
    """Whether stacks are detected afresh. `check` takes them from the lock."""


class Projection:
    def __init__(self, plan: Plan, known: Readers, choice: Choice | None = None) -> None:
        choice = choice or Choice()
        self.plan, self.known = plan, known
        self.catalogue = catalogue.load(plan, packages=choice.packages, detect=choice.detect)
        self.locked = lock.read_or_new(plan)
        settings = self.catalogue.settings
        self.local = choice.local or (
            plan.read_bytes(CONFIG) is None and plan.read_bytes(LOCAL_CONFIG) is not None
        )
        wanted = {*(settings.harnesses or self.locked.harnesses), *choice.harnesses}
        self.harnesses = [name for name in known if name in wanted]
        self.readers = [known[n] for n in known if n in wanted or n in settings.rules.surfaces]
        self.rules = self.catalogue.active if choice.rules is None else choice.rules
        self.mode = choice.mode or settings.rules.mode
        self.winners = self.locked.winners | dict(choice.variants or {})

    @cached_property
    def layout(self) -> layout.Layout:
        return layout.Builder(
            self.plan,
            self.catalogue,
            self.readers,
            self.rules,
            self.mode,
            self.winners,
            self._obstacle,
            self.local,
        ).build()

    @cached_property
    def _tracked(self) -> set[str]:
        return set(git.tracked(self.plan.repo) if self.plan.repo.git_dir else ())

    def _obstacle(self, path: str) -> str:
        repo = self.plan.repo
        if (real := repo.relative(path)) is None:
            return "it leads out of the project"
        if os.path.isdir(repo.path(real)):
            return "it is a folder"
        if self.local and self._tracked & {real, path}:
            return "it is tracked, and this set-up is local"
        return ""

    def stale(self) -> dict[str, bool]:
        """Files with a region that is no longer wanted, and whether each has our front matter."""
        repo = self.plan.repo
        personal = config.parse({LOCAL_CONFIG: self.plan.read(LOCAL_CONFIG) or ""}).harnesses
        folders = [*self.catalogue.stacks, *self.locked.stacks]
        wanted = {repo.relative(path) for path in self.layout.outputs}
        if not self.local:  # what `init --local` added beside the team's files is not drift
            mine = [self.known[n] for n in personal if n in self.known and n not in self.harnesses]
            wanted |= _places(repo, mine, folders).keys() - _places(repo, self.readers, folders)
            wanted |= {join(f, r.private_bridge) for f in folders for r in self.known.values()}
        return {
            path: head
            for path, head in _places(repo, self.known.values(), folders).items()
            if repo.relative(path) not in wanted
            and outputs.has_region(self.plan, path)
            and not self._obstacle(path)
        }

    def is_locked(self) -> bool:
        return self.locked == self._lock(by_bytes=True) or self.locked == self.new_lock()

    def new_lock(self) -> lock.Lock:
        packs = {
            pin.digest: vendored_packs.meaning_of(self.plan, name)
            for name, pin in self.catalogue.settings.packs.items()
        }
        return msgspec.structs.replace(self._lock(by_bytes=False), packs=packs)

    def _lock(self, *, by_bytes: bool) -> lock.Lock:
        """0.1.0 locked `by_bytes`. Such a lock stands until what it locks has changed."""

        def said(text: str) -> str:
            return text if by_bytes else meaning.digest("rule.md", text)

        chosen = self.catalogue.settings.rules
        digests = {
            path: lock.sha(out.content) if by_bytes else out.digest()
            for path, out in sorted(self.layout.outputs.items())
        }
        # Named one by one, so that a field added in a later release leaves users' locks valid.
        rules = [
            [r.id, said(r.title), r.priority, r.scope, said(r.body), _checks(r)] for r in self.rules
        ]
        settings = [chosen.mode, chosen.budget, chosen.shared, chosen.substitutions]
        inputs = [rules, settings, self.catalogue.stacks, self.harnesses, self.winners]
        return msgspec.structs.replace(
            self.locked,
            handrail=self.locked.handrail if self.locked.inputs else VERSION,
            inputs=lock.sha(msgspec.json.encode(inputs, order="sorted").decode()),
            outputs=lock.sha(msgspec.json.encode(digests).decode()),
            harnesses=self.harnesses,
            stacks=self.catalogue.stacks,
            files=digests,
        )

    def edited_by_hand(self, output: outputs.Output) -> bool:
        now = outputs.present(self.plan.read(output.path), output.path, head=bool(output.head))
        digest = self.locked.files.get(output.path)
        if not now or not digest or now == output.content or lock.sha(now) == digest:
            return False
        return output.digest(now) not in (digest, output.digest())

    def write(self) -> None:
        """Add to the plan what makes the files match the rules. A bad rule or pack refuses."""
        self.catalogue.require_sound()
        for name, pin in self.catalogue.settings.packs.items():
            if detail := lock.pack_mismatch(self.plan, name, pin.digest):
                message = f"{PACKS}/{name}: {detail}."
                raise BadConfig("pack-digest-mismatch", message, hint=Code.PACK_DIGEST_MISMATCH.fix)
        for path, head in self.stale().items():
            outputs.take_out(self.plan, path, head=head)
        for output in self.layout.outputs.values():
            if self.edited_by_hand(output):
                self.plan.note(
                    f"The region in {output.path} was edited by hand, and that edit is replaced."
                    f" Rules go in {RULES}/; your own text goes outside the markers."
                )
            outputs.put(self.plan, output)
        if not self._obstacle(LOCK) and not self.is_locked():
            lock.write(self.plan, self.new_lock())


def _checks(rule: Rule) -> list[list[str]]:
    return [[check.name, check.argument] for check in rule.checks]


def sync(plan: Plan, known: Readers, choice: Choice | None = None) -> Projection:
    projection = Projection(plan, known, choice)
    projection.write()
    return projection


def into_folder(folder: str, known: Readers, choice: Choice) -> list[str]:
    """Project into any folder, such as an export for a benchmark. Returns the files changed."""
    plan = Plan(Repo(os.path.realpath(folder)), "sync")
    sync(plan, known, choice)
    for change in plan.changes:
        os.makedirs(os.path.dirname(change.target), exist_ok=True)
        if change.after is None:
            os.unlink(change.target)
        else:
            with open(change.target, "wb") as file:
                file.write(change.after)
    return [plan.name(change) for change in plan.changes]


def remove(plan: Plan, known: Readers) -> None:
    """Take out every region, found by its markers. Rules, packs and variant winners stay."""
    repo = plan.repo
    try:
        locked = lock.read(plan) or lock.Lock()
    except lock.Damaged as error:
        locked = lock.Lock(variants={"": ""} if error.has_winners else {})
    folders = [".", *locked.stacks, *map(os.path.dirname, nested_agents_files(repo))]
    for path, head in _places(repo, known.values(), folders).items():
        if outputs.has_region(plan, path):
            try:
                outputs.take_out(plan, path, head=head)
            except Refused as error:
                plan.skip(path, error.message)
    if not locked.variants:
        plan.delete(LOCK)


def nested_agents_files(repo: Repo) -> list[str]:
    """Tracked or not. `info/exclude` is not obeyed, since a local set-up hides its files there."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-per-directory=.gitignore")
    return git.fields(repo, *listing, "--", f":(glob)*/**/{AGENTS}") if repo.git_dir else []


def _places(repo: Repo, readers: Iterable[Reader], folders: Iterable[str]) -> dict[str, bool]:
    """Every file that could hold a region of ours, and whether it would have our front matter."""
    names, scoped = [AGENTS], []
    for reader in readers:
        names += filter(None, (*reader.bridges, reader.private_bridge))
        for folder in reader.rule_folders:
            scoped += loading.expand(repo, folder.file("*"))
    plain = [*(join(folder, name) for folder in folders for name in names), *outputs.BASELINES]
    return dict.fromkeys(plain, False) | dict.fromkeys(scoped, True)
