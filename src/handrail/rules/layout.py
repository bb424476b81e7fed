"""Deciding which text goes into which file, so that each harness loads each rule once."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from handrail.core import globs, strings
from handrail.core.problems import Problem
from handrail.edits import regions
from handrail.edits.changes import Plan
from handrail.harnesses.readers import AGENTS, Reader, RuleFolder
from handrail.rules import loading, outputs, render
from handrail.rules.catalogue import BUILT_IN, Catalogue
from handrail.rules.findings import Code
from handrail.rules.loading import join
from handrail.rules.outputs import Output
from handrail.rules.render import Page, Section
from handrail.rules.rule import Rule

_MARKERS_SIZE = render.size(f"\n\n{regions.MARKDOWN.begin}\n\n\n{regions.MARKDOWN.end}\n")


@dataclass
class Layout:
    outputs: dict[str, Output] = field(default_factory=dict)
    findings: list[Problem] = field(default_factory=list)
    placed: dict[str, list[str]] = field(default_factory=dict)
    """By rule id: where it went, or why it did not."""


@dataclass
class Builder:
    """Works out one layout."""

    plan: Plan
    catalogue: Catalogue
    readers: Sequence[Reader]
    rules: Sequence[Rule]
    mode: str
    winners: Mapping[str, str]
    obstacle: Callable[[str], str]
    """Why a path may not be written; empty when it may."""
    local: bool = False
    layout: Layout = field(default_factory=Layout)

    def build(self) -> Layout:
        settings = self.catalogue.settings.rules
        inline: dict[str, list[Section]] = {folder: [] for folder in self.catalogue.stacks}
        pointers: list[Section] = []
        for whole in self.rules:
            rule, _ = whole.without_inferable(self.catalogue.facts(whole))
            section = render.section(rule, self.winners, settings.substitutions)
            folders = self.catalogue.folders(rule) or ["."]
            if rule.id in settings.shared:
                self._place(rule, "left out: agents load it from user level")
            elif not rule.projected(self.winners, {}):
                self._place(rule, "left out: every line is inferable")
            elif rule.load != "always":
                pointers.append(section)
            elif rule.scope and (package := self._package_of(rule)):
                inline[package].append(section)
                if any(not r.subfolders_on_read for r in self.readers):
                    pointers.append(section)
            elif rule.scope and any(reader.rule_folders for reader in self.readers):
                if not self._scoped(section):
                    pointers.append(section)
            else:
                for folder in folders:
                    inline[folder].append(section)
        for folder, sections in inline.items():
            self._folder(folder, sections, pointers if folder == "." else [])
        if self._wants_baseline(".editorconfig"):
            preamble = re.split(r"^\s*\[", self.own(".editorconfig") or "", maxsplit=1, flags=re.M)
            is_root = bool(re.search(r"^\s*root\s*=\s*true", preamble[0], re.M | re.I))
            self._add(Output(".editorconfig", render.editorconfig(is_root=is_root), first=True))
        if self._wants_baseline(".gitattributes"):
            self._add(Output(".gitattributes", render.GITATTRIBUTES, first=True))
        return self.layout

    def _wants_baseline(self, path: str) -> bool:
        """Unasked, only where it already is, or where it keeps vendored packs byte-exact."""
        settings = self.catalogue.settings
        if self.local or settings.rules.baselines is not None:
            return bool(settings.rules.baselines) and not self.local
        is_needed = path == ".gitattributes" and bool(settings.packs)
        return is_needed or outputs.has_region(self.plan, path)

    def own(self, path: str) -> str | None:
        """What the user has in a file. Personal files count only in a personal set-up."""
        private = any(os.path.basename(path) == r.private_bridge for r in self.readers)
        if (private and not self.local) or os.path.isdir(self.plan.repo.path(path)):
            return None
        data = self.plan.read_bytes(path)
        text = None if data is None else data.decode("utf-8-sig", "replace")
        if self.local and self.obstacle(path):
            return text  # the team's region stays as it is, and is loaded
        return (
            outputs.own_text(text, path, head=True)
            if path.endswith((".md", *outputs.BASELINES))
            else text
        )

    def _place(self, rule: Rule, where: str) -> None:
        self.layout.placed.setdefault(rule.id, []).append(where)

    def _warn(self, code: Code, file: str, detail: str, remedy: str = "") -> None:
        self.layout.findings.append(code.warning(file, detail, remedy))

    def _add(self, output: Output) -> bool:
        if reason := self.obstacle(output.path):
            self.plan.skip(output.path, reason)
            return False
        if not any(self._same(output.path, path) for path in self.layout.outputs):
            self.layout.outputs[output.path] = output
        return True

    def _same(self, one: str, other: str) -> bool:
        repo = self.plan.repo
        return os.path.realpath(repo.path(one)) == os.path.realpath(repo.path(other))

    def _package_of(self, rule: Rule) -> str | None:
        """The innermost package that holds all of a rule's scope."""
        for package in sorted(self.catalogue.stacks, key=len, reverse=True):
            names = globs.parts(package)
            if names and all(globs.parts(glob)[: len(names)] == names for glob in rule.scope):
                return package
        return None

    def _scoped(self, section: Section) -> bool:
        """Write a rule to the folders of scoped rules. Whether that serves every reader."""
        chosen: list[RuleFolder] = []
        for reader in sorted(self.readers, key=lambda one: len(one.rule_folders)):
            if not set(chosen) & set(reader.rule_folders):
                chosen += reader.rule_folders[:1]
        served = all(reader.rule_folders for reader in self.readers)
        for folder in chosen:
            path = folder.file(section.rule.id)
            text = self.plan.read(path)
            is_users = text is not None and outputs.present(text, path) is None
            if is_users and _says(text or "", section.rule):
                self._place(section.rule, f"left out: {path} already says it in your own text")
            elif is_users:
                detail = f"your own file has the place of rule `{section.rule.id}`"
                self._warn(Code.UNMANAGED, path, detail)
                self.plan.skip(path, detail)
            elif self._add(
                Output(
                    path,
                    f"{render.NOTICE}\n\n{section.text}",
                    render.header(folder, section.rule),
                )
            ):
                self._place(section.rule, path)
            else:
                served = False
        return served

    def _folder(self, folder: str, sections: list[Section], pointers: list[Section]) -> None:
        path = join(folder, AGENTS)
        own = self.own(path) or ""
        if self.local and outputs.present(own, path) is not None:
            self._bridges(folder, "", in_agents=True)
            return
        typed = f" {' '.join(own.split())} "
        for section in list(sections):
            rule = section.rule
            if (
                rule.source != BUILT_IN
                and f" {' '.join(rule.body.split())} " in typed
                and rule.body
            ):
                sections.remove(section)
                self._place(rule, f"left out: {path} already says it in your own text")
        page, first = self._fit(folder, Page(sections, pointers), own)
        for section in page.sections:
            self._place(section.rule, path)
        for section in page.pointers:
            self._place(section.rule, f"named in {path}")
        for section in page.deferred:
            self._place(section.rule, f"deferred: {path} lists its id")
        if page.text:
            self._bridges(
                folder, page.text, in_agents=self._add(Output(path, page.text, "", first))
            )

    def _fit(self, folder: str, whole: Page, own: str) -> tuple[Page, bool]:
        """The page within the budget and the smallest cap, and whether it must lead its file."""
        path, budget = join(folder, AGENTS), self.catalogue.settings.rules.budget
        whole = whole.kernel() if self.mode == "kernel" else whole
        page, first = whole.fitted(budget, keep_kernel=True), False
        limit = f"the budget of {budget:,} bytes"
        if capped := min(
            (r for r in self.readers if r.cap), key=lambda r: r.cap or 0, default=None
        ):
            room = (capped.cap or 0) - _MARKERS_SIZE - self._size_above(folder)
            if page.text and render.size(page.fitted(0, keep_kernel=False).text) > room:
                # Not even the ids would reach it, so deferring would only cost the others.
                detail = f"the files above this one use up {capped.id}'s {capped.cap:,} bytes"
                self._warn(Code.OVER_CAP, path, detail)
            elif render.size(page.text) > room - render.size(own):
                limit = f"{capped.id}'s cap of {capped.cap:,} bytes"
                page = page.fitted(room - render.size(own), keep_kernel=True)
                page = page.fitted(room, keep_kernel=False)
                first = render.size(page.text) > room - render.size(own)
            if first:
                self._warn(Code.OVER_CAP, path, f"the end of this file is past {limit}")
        cut = [section.rule.id for section in page.deferred if section not in whole.deferred]
        if cut:
            self._warn(Code.BUDGET_CUT, path, f"to fit {limit}, only listed: {strings.some(cut)}")
        elif render.size(page.text) > budget:
            self._warn(Code.BUDGET_CUT, path, f"hard and command rules alone exceed {limit}")
        return page, first

    def _size_above(self, folder: str) -> int:
        total = 0
        while folder != ".":
            folder = os.path.dirname(folder) or "."
            path = join(folder, AGENTS)
            output = self.layout.outputs.get(path)
            total += render.size(self.own(path) or "")
            total += render.size(output.body) + _MARKERS_SIZE if output else 0
        return total

    def _ways(self, reader: Reader, folder: str, *, in_agents: bool) -> list[loading.Loaded]:
        """How the user's own files lead a reader to a folder's AGENTS.md."""
        agents = join(folder, AGENTS)

        def read(path: str) -> str | None:
            text = self.own(path)
            return "" if text is None and in_agents and self._same(path, agents) else text

        found = loading.loads(self.plan.repo, reader, read, folder)
        return [file for file in found if self._same(file.path, agents)]

    def _bridges(self, folder: str, text: str, *, in_agents: bool) -> None:
        """Lead to the rules each reader that does not find AGENTS.md by itself.

        Without `in_agents` that file may not be written, so a bridge carries a copy of the text.
        """
        ways = {r.id: self._ways(r, folder, in_agents=in_agents) for r in self.readers}
        served = [reader for reader in self.readers if in_agents and ways[reader.id]]
        has_packages = len(self.catalogue.stacks) > 1
        for reader in self.readers:
            # Started in a subfolder, such a reader skips the root's import or raises an alarm.
            # An import that an earlier release wrote stays until `init`, so that `check` passes.
            avoids = not reader.imports_above_start and not imports_of(self.plan, reader)
            is_below = has_packages or avoids
            lasts = reader in served and self._lasts(reader, ways[reader.id], is_below=is_below)
            if not reader.bridges or lasts:
                continue
            others = [other for other in served if other is not reader]
            skips = is_below and bool(text) and folder == "." and not reader.imports_above_start
            private = [reader.private_bridge] if self.local else []
            for name in filter(None, [*private, *reader.bridges]):
                path = join(folder, name)
                is_read = any(globs.matches_any(other.files, name) for other in others)
                is_followed = any(globs.matches_any(other.imports_in, name) for other in others)
                hides_nothing = self.own(path) is not None or not (has_packages or ways[reader.id])
                copy = not in_agents or (skips and not is_read and hides_nothing)
                if self.obstacle(path) or (is_read if copy else is_followed):
                    continue
                line = "@" + os.path.relpath(join(folder, AGENTS), os.path.dirname(path) or ".")
                # A new file of this kind hides an AGENTS.md that the reader had found by itself.
                hides = not in_agents and any(_is_direct(way) for way in ways[reader.id])
                copied = f"{line}\n\n{text}" if hides else text
                self._add(Output(path, copied if copy else line))
                served += [r for r in self.readers if copy and globs.matches_any(r.files, name)]
                if skips and has_packages and not copy:
                    detail = f"started in a package, {reader.id} skips this import of {AGENTS}"
                    remedy = "Approve external imports when it asks, or start it in the root."
                    self._warn(Code.NOT_LOADED, path, detail, remedy)
                break

    def _lasts(self, reader: Reader, ways: list[loading.Loaded], *, is_below: bool) -> bool:
        """Reading AGENTS.md only for want of its own file ends as soon as someone adds one.

        So that still gets a bridge, except for sessions below the root, where an import fails.
        """
        rivals = dict(reader.fallbacks).get(AGENTS)
        if not rivals or not all(map(_is_direct, ways)):
            return True
        folders = self.catalogue.stacks
        unrivalled = all(self.own(join(f, rival)) is None for f in folders for rival in rivals)
        return unrivalled and is_below


def imports_of(plan: Plan, reader: Reader) -> list[str]:
    """The reader's files at the root in which our region is only an import."""
    held = [path for path in reader.bridges if outputs.has_region(plan, path)]
    bodies = {path: (outputs.present(plan.read(path), path) or "").split() for path in held}
    return [path for path, words in bodies.items() if len(words) == 1 and words[0][0] == "@"]


def _says(text: str, rule: Rule) -> bool:
    return bool(rule.body) and f" {' '.join(text.split())} ".endswith(
        f" {' '.join(rule.body.split())} "
    )


def _is_direct(way: loading.Loaded) -> bool:
    """Neither through an import nor through a link."""
    return not way.imported_by and os.path.basename(way.path) == AGENTS
