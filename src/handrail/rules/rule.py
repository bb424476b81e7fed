"""One rule file: its front matter, its checker lines and its variant slots."""

from __future__ import annotations

import difflib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, NamedTuple

from handrail.core import globs, strings
from handrail.core.errors import BadConfig, Refused
from handrail.documents import document, markdown, scope
from handrail.documents.document import Document
from handrail.edits import regions

CheckerName = Literal["max-file-lines", "forbid-regex", "forbidden-path-edit", "required-file"]
Load = Literal["always", "on-request", "manual"]

LOADS: tuple[Load, ...] = ("always", "on-request", "manual")
PRIORITIES = ("hard", "command", "convention", "style")
CHECKERS: dict[CheckerName, str] = {
    "max-file-lines": "",
    "forbid-regex": "a regular expression",
    "forbidden-path-edit": "a path or glob",
    "required-file": "a path or glob",
}
"""Each checker, and the argument that it cannot do without."""
MAX_BYTES = 256 * 1024

_KEYS = ("id", "title", "applies", "priority", "scope", "adr", "variants")
_ID = re.compile(r"\w[\w.-]{0,99}")
_MARK = re.compile(r"<!--\s*(?:handrail|simt)-(check|variants|inferable-when)\s*:")
_PAIR = re.compile(r"""([\w-]+)\s*=\s*(["'])((?:\\.|(?!\2)[^\\])*)\2""")
_NAME = re.compile(r"\{\{\s*([A-Za-z_][\w.-]*)\s*\}\}")


class _Group(NamedTuple):
    """The lines that become one unit."""

    start: int
    lines: list[str]
    kind: Literal["item", "prose", "fence", "other"]
    bullet: str = ""


class BadRule(BadConfig):
    def __init__(self, source: str, line: int, problem: str, hint: str) -> None:
        super().__init__("rule-invalid", f"{source}:{line}: {problem}.", hint=hint)
        self.source = source
        self.line = line
        self.problem = problem


@dataclass(frozen=True)
class Check:
    name: CheckerName
    argument: str
    says: str
    """The prose that the checker stands for."""


@dataclass(frozen=True)
class Slot:
    """Wordings of which one is projected. The first is the one in the rule's own text."""

    id: str
    wordings: dict[str, str]

    def chosen(self, winners: Mapping[str, str]) -> str:
        key = winners.get(self.id) or winners.get(self.id.rpartition(".")[2], "")
        return self.wordings.get(key) or next(iter(self.wordings.values()))


@dataclass(frozen=True)
class _Unit:
    """A list item with its indented lines, or any other single line."""

    text: str
    bullet: str = ""
    """What comes before an item's text: indent, marker and space."""
    checks: tuple[Check, ...] = ()
    slot: Slot | None = None
    facts: tuple[str, ...] = ()
    """Its author marked it as needless where the repository shows all of these."""


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    priority: str
    applies: tuple[str, ...]
    scope: tuple[str, ...]
    body: str
    """The text under the title as it was written, without checker and variant comments."""
    source: str
    """The file, from the repository's root; `built-in` for one that comes with Handrail."""
    adrs: tuple[str, ...] = ()
    units: tuple[_Unit, ...] = field(default=(), repr=False)
    whole: Slot | None = None
    """Other wordings of the whole text, from the `variants` key."""
    typed_scope: tuple[str, ...] = ()
    """The scope as its author wrote it, before braces are expanded."""
    load: Load = "always"
    """Unless `always`, agents are only told that it exists."""
    description: str = ""
    """When an `on-request` rule is of use."""

    @property
    def checks(self) -> list[Check]:
        return [check for unit in self.units for check in unit.checks]

    @property
    def slots(self) -> list[Slot]:
        return [slot for slot in (self.whole, *(unit.slot for unit in self.units)) if slot]

    def covers(self, path: str) -> bool:
        return not self.scope or globs.matches_any(self.scope, path)

    def without_inferable(self, shown: Collection[str]) -> tuple[Rule, list[str]]:
        """The rule for a repository that shows these facts, and the fate of each marked line."""
        kept: list[_Unit] = []
        notes = []
        for unit in self.units:
            if unit.facts:
                says = strings.one_line(unit.text.removeprefix(unit.bullet)).strip()
                if not (missing := [fact for fact in unit.facts if fact not in shown]):
                    notes.append(f"dropped “{says}” as inferable from {' + '.join(unit.facts)}")
                    if kept and not kept[-1].text and not unit.bullet:
                        kept.pop()  # the blank line before a paragraph goes with it
                    continue
                notes.append(f"kept “{says}”: nothing shows {' + '.join(missing)}")
            kept.append(unit)
        return replace(self, units=tuple(kept)), notes

    def projected(self, winners: Mapping[str, str], substitutions: Mapping[str, str]) -> str:
        """What an agent reads: winners in their slots, and a checker in place of its prose."""
        if self.whole and (wording := self.whole.chosen(winners)) != self.body:
            return substitute(wording, substitutions)
        lines = []
        for unit in self.units:
            for check in unit.checks:
                argument = strings.code(check.argument) if check.argument else ""
                lines.append(f"{unit.bullet}Enforced: {check.name} {argument}".rstrip())
            if not unit.checks:
                lines.append(unit.bullet + unit.slot.chosen(winners) if unit.slot else unit.text)
        return substitute("\n".join(lines), substitutions).lstrip("\n").rstrip()


def substitute(text: str, substitutions: Mapping[str, str]) -> str:
    """Other names stay, because rules about templates have braces of their own."""
    return _NAME.sub(lambda name: substitutions.get(name[1], name[0]), text)


def unset_names(text: str) -> list[str]:
    return list(dict.fromkeys(_NAME.findall(markdown.parse(text).prose() if "{{" in text else "")))


def parse(text: str, source: str) -> Rule:
    return from_document(document.parse(text, source))


def from_document(file: Document) -> Rule:
    """The id defaults to the file's name, and the title to its heading."""
    source = file.path
    if file.problem:
        raise BadRule(source, file.problem.line or 1, file.problem.detail, file.problem.remedy)
    keys = _FrontMatter(file)
    stem = os.path.splitext(os.path.basename(source))[0]
    rule_id = keys.text("id") or (stem if _ID.fullmatch(stem) else strings.slug(stem))
    if not _ID.fullmatch(rule_id):
        hint = "Give an `id` of letters, digits, dots and hyphens."
        raise keys.refuse("id", f"`{rule_id}` cannot be a rule's id", hint)
    priority = keys.text("priority").lower() or "convention"
    if priority not in PRIORITIES:
        hint = f"Use one of {', '.join(PRIORITIES)}."
        raise keys.refuse("priority", f"`{priority}` is not a priority", hint)
    typed = keys.text("load").lower() or "always"
    if (load := next((known for known in LOADS if known == typed), None)) is None:
        raise keys.refuse("load", f"`{typed}` is no way to load", f"Use one of {', '.join(LOADS)}.")
    outline = file.outline
    # What stands before a heading is the rule's own text, even when it is only a comment.
    title = outline.title
    if title and outline.source(0, title.start).strip():
        title = None
    units = _units(file, title.end if title else 0, rule_id)
    plain = "\n".join(unit.text for unit in units).lstrip("\n").rstrip()
    if not plain.strip() and not any(unit.checks for unit in units):
        raise BadRule(source, 1, "the rule has no text", "Write the rule, or delete the file.")
    wordings = keys.wordings()
    return Rule(
        id=rule_id,
        title=strings.one_line(keys.text("title") or (title and title.raw) or rule_id),
        priority=priority,
        applies=tuple(tag.lower() for tag in keys.words("applies")) or ("always",),
        scope=tuple(glob for word in keys.words("scope") for glob in scope.globs_of(word)),
        body=plain,
        source=source,
        adrs=tuple(dict.fromkeys([*keys.words("adr"), *re.findall(r"\bADR-\d+", plain)])),
        units=units,
        whole=Slot(rule_id, {"a": plain} | wordings) if wordings else None,
        typed_scope=tuple(keys.words("scope")),
        load=load,
        description=strings.one_line(keys.text("description")) if load == "on-request" else "",
    )


class _FrontMatter:
    def __init__(self, file: Document) -> None:
        self._file = file
        self._spelled = {key.lower().removeprefix("simt-"): key for key in file.front}
        for key in self._spelled:
            if key not in _KEYS and (meant := _meant(key)):
                raise self.refuse(key, f"`{key}` is not a key of a rule", f"Use `{meant}`.")

    def refuse(self, key: str, problem: str, hint: str) -> BadRule:
        line = self._file.key_lines.get(self._spelled.get(key, key), 1)
        return BadRule(self._file.path, line, problem, hint)

    def _get(self, key: str) -> object:
        return self._file.front.get(self._spelled.get(key, key))

    def text(self, key: str) -> str:
        if not isinstance(value := self._get(key) or "", str):
            raise self.refuse(key, f"`{key}` must be one value", "Put the value in quotes.")
        return value.strip()

    def words(self, key: str) -> list[str]:
        if (found := scope.words(self._get(key))) is None:
            raise self.refuse(key, f"`{key}` must be a list", f'Write it as {key}: ["a", "b"].')
        return found

    def wordings(self) -> dict[str, str]:
        if (value := self._get("variants")) is None:
            return {}
        if (found := _wordings(value)) is None:
            hint = "Write each on a line of its own under `variants:`, as `b: the other wording`."
            raise self.refuse("variants", "`variants` must name other wordings", hint)
        return found


def _meant(key: str) -> str:
    """Keys of other tools are welcome, but one that was meant as ours would be lost silently."""
    if key in ("globs", "paths", "applyto"):
        return "scope"
    return next(iter(difflib.get_close_matches(key, _KEYS, n=1, cutoff=0.8)), "")


def _wordings(value: object) -> dict[str, str] | None:
    if not isinstance(value, dict) or not value:
        return None
    found = {key: text.strip() for key, text in value.items() if isinstance(text, str)}
    return found if len(found) == len(value) and all(found.values()) else None


def _units(file: Document, start: int, rule_id: str) -> tuple[_Unit, ...]:
    """The body from its line `start` on."""
    _require_projectable(file)
    units, slot_ids = [], set[str]()
    for group in _with_marked_paragraphs(_groups(file.outline, start)):
        number, text = file.first_line + group.start, "\n".join(group.lines)
        try:
            unit = _Unit(text) if group.kind == "fence" else _unit(text, group.bullet, rule_id)
        except Refused as error:
            marked = next((at for at, line in enumerate(group.lines) if _MARK.search(line)), 0)
            problem = error.message.rstrip(".")
            raise BadRule(file.path, number + marked, problem, error.hint) from None
        if unit.slot and unit.slot.id in slot_ids:
            raise BadRule(file.path, number, f"slot `{unit.slot.id}` appears twice", "Rename one.")
        slot_ids.add(unit.slot.id if unit.slot else "")
        units.append(unit)
    return tuple(units)


def _require_projectable(file: Document) -> None:
    """Nothing in a rule may end the region that it is put into, or hide that region's end."""
    outline, markers = file.outline, regions.MARKDOWN
    for number, line in enumerate(outline.without("fence").split("\n"), file.first_line):
        if line.strip() in (markers.begin, markers.end):
            problem = "a rule cannot hold a region marker"
            raise BadRule(file.path, number, problem, "Delete the line.")
    fences = outline.of_kind("fence")
    unclosed = next((fence for fence in fences if fence.raw), None)
    try:
        regions.put("", file.body, markers, file.path)
        # Code indented less than its list item ends the fence early, which alone is harmless.
        later = fences[fences.index(unclosed) :] if unclosed else []
        is_sound = not any(_MARK.search(outline.source(one.start, one.end)) for one in later)
    except Refused:
        is_sound = False
    if not is_sound:
        number = file.first_line + (unclosed.start if unclosed else 0)
        hint = "Close it, and indent all of its lines alike."
        raise BadRule(file.path, number, "this code fence is never closed", hint)


def _groups(outline: markdown.Outline, start: int) -> list[_Group]:
    fenced, headings = outline.lines_in("fence"), outline.lines_in("heading")
    bullets = {item.start: item.size for item in outline.of_kind("item")}
    groups: list[_Group] = []
    for at, line in enumerate(outline.lines[start:], start):
        if at in fenced:
            groups.append(_Group(at, [line], "fence"))
        elif at in bullets:
            groups.append(_Group(at, [line], "item", line[: bullets[at]]))
        elif at in headings or not line.strip():
            groups.append(_Group(at, [line], "other"))
        elif groups and groups[-1].kind == "item" and line[0].isspace():
            groups[-1].lines.append(line)
        else:
            groups.append(_Group(at, [line], "prose"))
    return groups


def _with_marked_paragraphs(groups: list[_Group]) -> Iterator[_Group]:
    """A paragraph that may be dropped is one unit, so that no half of a sentence stays."""
    for kind, run in groupby(groups, lambda group: group.kind):
        members = list(run)
        lines = [line for group in members for line in group.lines]
        if kind == "prose" and "inferable-when" in _MARK.findall("\n".join(lines)):
            yield _Group(members[0].start, lines, kind)
        else:
            yield from members


def _unit(text: str, bullet: str, rule_id: str) -> _Unit:
    if "<!--" not in text:
        return _Unit(text, bullet)
    visible, marks, kept, at = markdown.blank_code_spans(text), [], "", 0
    while mark := _MARK.search(visible, at):
        if (end := text.find("-->", mark.end())) < 0:
            raise _malformed("this comment is never closed", "End it with `-->`.")
        marks.append((mark[1], text[mark.end() : end].strip()))
        kept, at = kept + text[at : mark.start()].rstrip(), end + 3
    kept += text[at:]
    says = kept[len(bullet) :]
    checks = tuple(_check(spec, says) for kind, spec in marks if kind == "check")
    slots = [_slot(spec, says.strip(), rule_id) for kind, spec in marks if kind == "variants"]
    if slots[1:]:
        raise _malformed("one line has two variant slots", "Split it into two list items.")
    slot = slots[0] if slots else None
    if not (conditions := [spec for kind, spec in marks if kind == "inferable-when"]):
        return _Unit(kept, bullet, checks, slot)
    facts = tuple(fact.strip() for fact in "+".join(conditions).split("+"))
    if not all(facts):
        raise _malformed("`inferable-when` needs a fact", "Name a stack, or `gate:NAME`.")
    return _Unit(kept, bullet, checks, slot, facts)


def _malformed(problem: str, hint: str) -> Refused:
    return Refused("rule-invalid", problem, hint=hint)


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(None, 1) or [""]
    return first, "".join(rest)


def _check(spec: str, says: str) -> Check:
    typed, argument = _first_word(spec)
    name = next((known for known in CHECKERS if known == typed), None)
    if name is None:
        raise _malformed(f"`{typed}` is not a checker", f"Use one of {', '.join(CHECKERS)}.")
    if CHECKERS[name] and not argument:
        raise _malformed(f"`{name}` needs {CHECKERS[name]}", "Put it after the checker's name.")
    if name == "forbid-regex":
        from handrail.core import patterns

        patterns.compile_user(argument)
    if name == "max-file-lines" and not re.fullmatch(r"[0-9]{0,9}", argument):
        raise _malformed(f"`{argument}` is not a number of lines", "Give a number, or nothing.")
    return Check(name, argument, strings.one_line(says))


def _slot(spec: str, says: str, rule_id: str) -> Slot:
    name, rest = ("", spec) if spec.startswith("{") else _first_word(spec)
    try:
        value = json.loads(rest)
    except (ValueError, RecursionError):
        value = {key: re.sub(r"\\(.)", r"\1", text) for key, _, text in _PAIR.findall(rest)}
    if not name and isinstance(value, dict):  # the slot's name is inside the object
        name = value.pop("id", None) or value.pop("slot", None) or next(iter(value), "")
        value = value[name] if isinstance(value.get(str(name)), dict) else value
    wordings = ({"a": says} if says else {}) | (_wordings(value) or {})
    if not _ID.fullmatch(str(name)) or len(wordings) < 2:
        hint = 'Write it as <!-- handrail-variants: NAME b="the other wording" -->.'
        raise _malformed("a variant slot needs a name and another wording", hint)
    return Slot(name if "." in str(name) else f"{rule_id}.{name}", wordings)
