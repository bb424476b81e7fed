"""The text of regions. Pure: values in, text out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from handrail.core import globs, strings
from handrail.documents import markdown
from handrail.harnesses.readers import RuleFolder
from handrail.rules.rule import Rule, substitute

NOTICE = "<!-- Generated from .handrail/rules/ by `handrail sync`. Edit there. -->"
KERNEL = ("hard", "command")


@dataclass(frozen=True)
class Section:
    rule: Rule
    title: str
    text: str


@dataclass(frozen=True)
class Page:
    """One folder's region: rules in full, pointers to others, and ids of deferred ones."""

    sections: Sequence[Section] = ()
    pointers: Sequence[Section] = ()
    deferred: Sequence[Section] = ()

    @property
    def text(self) -> str:
        blocks = [section.text for section in self.sections]
        lines = [_pointer(section) for section in self.pointers]
        if self.deferred:
            ids = ", ".join(f"`{section.rule.id}`" for section in self.deferred)
            lines.append(f"- When one bears on the task, run `handrail rules show ID`: {ids}.")
        if lines:
            blocks.append("\n".join(["## More rules", "", *lines]))
        return "\n\n".join([NOTICE, *blocks]) if blocks else ""

    def without(self, section: Section) -> Page:
        kept = [other for other in self.sections if other is not section]
        return Page(kept, self.pointers, [section, *self.deferred])

    def kernel(self) -> Page:
        rest = [section for section in self.sections if section.rule.priority not in KERNEL]
        kept = [section for section in self.sections if section.rule.priority in KERNEL]
        return Page(kept, self.pointers, [*rest, *self.deferred])

    def fitted(self, room: int, *, keep_kernel: bool) -> Page:
        """Defer whole rules, the least important first, until the region fits."""
        page = self
        for section in reversed(self.sections):
            if size(page.text) <= room:
                break
            if not (keep_kernel and section.rule.priority in KERNEL):
                page = page.without(section)
        return page


def _pointer(section: Section) -> str:
    rule = section.rule
    show = f"run `handrail rules show {rule.id}`"
    if rule.load == "always":
        return f"- Before you edit {_scope(rule)}, {show} unless that rule is loaded."
    where = f"In {_scope(rule)}, only" if rule.scope else "Only"
    if rule.load == "manual":
        return f"- {where} when the user names that rule, {show}."
    subject = strings.code(rule.description or section.title)
    return f"- {where} when the task is about {subject}, {show}."


def size(text: str) -> int:
    """Bytes as a CRLF checkout would have them, so that every machine cuts in the same place."""
    return len(text.replace("\r\n", "\n").encode()) + text.count("\n")


def section(rule: Rule, winners: Mapping[str, str], substitutions: Mapping[str, str]) -> Section:
    title = substitute(rule.title, substitutions)
    text = _below_level_two(rule.projected(winners, substitutions))
    scope = [f"Applies to {_scope(rule)}.", ""] if rule.scope else []
    return Section(rule, title, "\n".join([f"## {title}", "", *scope, text]))


def _below_level_two(text: str) -> str:
    """A rule's own headings go under the heading that it is projected with."""
    outline = markdown.parse(text)
    lines = list(outline.lines)
    # After a fence that ends too early, what looks like a heading may be a comment in the code.
    end = next((fence.start for fence in outline.of_kind("fence") if fence.raw), len(lines))
    for heading in reversed(outline.headings):
        if heading.level < 3 and heading.start < end:
            is_underlined = heading.end - heading.start > 1
            typed = lines[heading.start].lstrip().lstrip("#").lstrip()
            lines[heading.start : heading.end] = [f"### {heading.raw if is_underlined else typed}"]
    return "\n".join(lines)


def _scope(rule: Rule) -> str:
    return ", ".join(map(strings.code, rule.scope))


def header(folder: RuleFolder, rule: Rule) -> str:
    # A plain name may be a folder, and only our own matcher takes that to mean all below it.
    scope = [
        spelling
        for glob in rule.scope
        for spelling in ([glob, f"{glob}/**"] if _may_be_folder(glob) else [glob])
    ]
    from handrail.documents import front_matter  # it loads YAML

    key, _, value = folder.front_matter.partition(": ")
    fixed: dict[str, object] = {key: front_matter.Bare(value)} if key else {}
    spellings = {
        "list": front_matter.Bullets(scope),
        "quoted": ",".join(scope),
        "bare": front_matter.Bare(",".join(scope)),  # not YAML, but what that harness reads
    }
    return front_matter.header(fixed | {folder.globs_key: spellings[folder.globs_as]})


def _may_be_folder(glob: str) -> bool:
    last = globs.parts(glob)[-1]
    return last != "**" and "." not in last[1:]


def editorconfig(*, is_root: bool) -> str:
    """`root` counts only above the first section, so a file's own is repeated there."""
    lines = ["# Defaults from `handrail sync`. Settings below this region win."]
    if is_root:
        lines.append("root = true")
    lines += ["[*]", "insert_final_newline = true", "[{Makefile,*.mk,*.go}]", "indent_style = tab"]
    return "\n".join(lines)


GITATTRIBUTES = """\
# Defaults from `handrail sync`. Lines below this region win.
.handrail/lock.json linguist-generated
.handrail/packs/** -text linguist-vendored"""
