"""The brief: what an agent should know before it starts a task, within a budget of bytes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Final, NotRequired, TypedDict, TypeVar

from handrail.code.ranking import rank, related
from handrail.code.ranking.rank import Ranked
from handrail.core import settings, strings
from handrail.core.build_lock import Progress
from handrail.core.repo import Repo
from handrail.core.version import versioned
from handrail.memory.note import DECISION_KINDS, Note
from handrail.orient import file_map, governing, remembered
from handrail.orient.governing import Requirement
from handrail.skills import catalogue
from handrail.testing import detection

T = TypeVar("T")
Bearing = TypeVar("Bearing", Note, Requirement)

LEAST_FILES = 5
_MOST_FILES = 10
_LEADING = 3
_MOST_PER_SECTION = 5
_TITLE = 140
_TITLED: Final = ("decisions", "lessons", "rules", "skills")
_DECIDED = (*DECISION_KINDS, "finding", "assumption", "blocker")


class Command(TypedDict):
    name: str
    command: str


class File(TypedDict):
    path: str
    symbols: list[str]
    reason: str


TestFile = TypedDict("TestFile", {"path": str, "for": str | None})


class Titled(TypedDict):
    id: str
    title: str
    path: NotRequired[str | None]


class Brief(TypedDict):
    task: str
    commands: list[Command]
    files: list[File]
    tests: list[TestFile]
    decisions: list[Titled]
    lessons: list[Titled]
    rules: list[Titled]
    skills: list[Titled]
    advice: str | None
    budget: int
    omitted: int
    warnings: NotRequired[list[str]]


class _Sources:
    """Each section's items, the most useful first."""

    def __init__(self, found: file_map.TaskRanking) -> None:
        self.ranking = found
        self.ranked = found.files(_MOST_FILES, LEAST_FILES)
        self.paths = [file.path for file in self.ranked[:LEAST_FILES] if file.score is not None]
        required = sorted(governing.load(found.repo))
        self.gates = [one for one in required if one.kind == "gate"]
        self.all_rules = [one for one in required if one.kind == "rule"]

    def commands(self) -> Iterator[Command]:
        if test := detection.test_command(self.ranking.repo):
            yield {"name": "test", "command": test}
        for gate in self._bearing(self.gates):
            if gate.title != test and gate.status != "commit-msg":
                yield {"name": f"{gate.status} gate", "command": gate.title}

    def files(self) -> Iterator[File]:
        return (self._file(file, at < LEAST_FILES) for at, file in enumerate(self.ranked))

    def tests(self) -> Iterator[TestFile]:
        code, signals = self.ranking.code, self.ranking.signals
        leading = [path for path in self.paths if signals.files[path].role == "source"][:_LEADING]
        each = [related.tests_of(signals, path, code.importers(path))[:2] for path in leading]
        covered: dict[str, str | None] = {}
        for row in zip_longest(*each):
            covered |= {t: p for t, p in zip(row, leading, strict=True) if t and t not in covered}
        if (closest := related.test_of_task(signals)) and closest not in covered:
            covered = dict([*covered.items()][:1]) | {closest: None} | covered
        return ({"path": test, "for": path} for test, path in covered.items())

    def decisions(self) -> Iterator[Titled]:
        """A proposal is listed too, and says so, since the task may be to carry it out."""
        found = self.ranking.notes.for_path(*self.paths, kinds=_DECIDED)
        found += (note for note in self.ranking.decided if note.kind in _DECIDED)
        for note in self._bearing(list({note.source: note for note in found}.values())):
            if note.store == "ledger":
                yield {"id": note.id, "title": note.summary(_TITLE)}
            else:
                title = note.title[:_TITLE] + (f" ({note.mark})" if note.mark else "")
                yield {"id": note.id, "title": title, "path": note.source}

    def lessons(self) -> Iterator[Titled]:
        for lesson in self._bearing(self.ranking.notes.all(["lesson"]).shown):
            yield {"id": lesson.id, "title": lesson.title[:_TITLE], "path": lesson.source}

    def rules(self) -> Iterator[Titled]:
        """Built-in rules for the whole project are in every agent's instructions already."""
        for rule in self._bearing(self.all_rules):
            if rule.scope or rule.source != "built-in":
                yield {"id": rule.id, "title": rule.title[:_TITLE]}

    def skills(self) -> Iterator[Titled]:
        for skill in catalogue.for_task(self.ranking.repo, self.ranking.text, tuple(self.paths)):
            title = strings.one_line(skill.description, _TITLE)
            yield {
                "id": skill.name,
                "title": title,
                "path": skill.as_json(self.ranking.repo)["path"],
            }

    def _file(self, file: Ranked, in_detail: bool) -> File:
        defined = self.ranking.code.symbols(file.path) if in_detail else []
        symbols = related.relevant(self.ranking.task, defined, 2)
        places = [f"{name}:{line}" for line, _, _, name, _ in symbols]
        reasons = [
            reason
            for reason in file.reasons
            if not (places and reason.startswith(("defines", "its sym")))
        ]
        return {
            "path": file.path,
            "symbols": places,
            "reason": ", ".join((reasons or file.reasons)[: 2 - bool(places)]),
        }

    def _bearing(self, found: Sequence[Bearing]) -> list[Bearing]:
        """Those that name a listed file, then those about the task, then the general ones."""
        ranked = []
        for one in (one for one in found if not one.retired):
            covered = next((at for at, path in enumerate(self.paths) if one.covers(path)), None)
            alike = self._likeness(one)
            if covered is not None and one.scope:
                ranked.append(((0, covered - 2 * alike), one))
            elif alike >= remembered.ALIKE or covered is not None:
                ranked.append(((1, -alike), one))
        return [one for _, one in sorted(ranked, key=lambda pair: pair[0])]

    def _likeness(self, one: Note | Requirement) -> float:
        task = self.ranking.text.casefold()
        if isinstance(one, Note) and any(word.casefold() in task for word in one.keywords):
            return 1.0
        return 0.0 if one.kind == "gate" else self.ranking.likeness(one.title)


def for_task(
    repo: Repo,
    text: str,
    *,
    budget: int | None = None,
    build: bool = True,
    progress: Progress | None = None,
    level: str = "private",
    advice: str | None = None,
) -> Brief:
    """`level` filters the notes, for a brief that goes into a file.

    `advice` is a line on the model and effort to use.
    """
    budget = budget or settings.current(repo).brief.budget
    with file_map.for_task(repo, text, build=build, progress=progress, level=level) as ranking:
        return _packet(_Sources(ranking), budget, advice)


def unasked(repo: Repo, text: str) -> Brief | None:
    """The brief for a prompt, if its best file is a good match. A cold index raises `Cold`."""
    with file_map.for_task(repo, text, build=False) as ranking:
        sources = _Sources(ranking)
        if not (sources.paths and rank.is_good_match(ranking.signals, sources.paths[0])):
            return None
        return _packet(sources, settings.current(repo).brief.budget, None)


def _packet(sources: _Sources, budget: int, advice: str | None) -> Brief:
    ranking = sources.ranking
    offered: Brief = {
        "task": ranking.title,
        "commands": [*sources.commands()],
        "files": [*sources.files()],
        "tests": [*sources.tests()],
        "decisions": [*sources.decisions()],
        "lessons": [*sources.lessons()],
        "rules": [*sources.rules()],
        "skills": [*sources.skills()],
        "advice": advice,
        "budget": budget,
        "omitted": 0,
    }
    if ranking.warnings:
        offered["warnings"] = ranking.warnings
    return _fit(offered)


def _fit(offered: Brief) -> Brief:
    """Keep to the budget: five files and a command always, then each section in turn."""
    brief = offered | {"commands": [], "files": offered["files"][:LEAST_FILES], "tests": []}
    brief |= {"decisions": [], "lessons": [], "rules": [], "skills": []}

    def add(section: list[T], items: list[T], *, always: bool = False) -> bool:
        section += items
        if (
            items
            and not always
            and len(json.dumps(versioned(brief), separators=(",", ":")).encode()) >= brief["budget"]
        ):
            section.pop()
            return False
        return True

    def count(of: Brief) -> int:
        return len(of["commands"]) + len(of["tests"]) + sum(len(of[name]) for name in _TITLED)

    brief["omitted"] = count(offered)  # the most room that this figure can take
    for at in range(_MOST_PER_SECTION):
        add(brief["commands"], offered["commands"][at : at + 1], always=at == 0)
        add(brief["tests"], offered["tests"][at : at + 1])
        for name in _TITLED:
            add(brief[name], offered[name][at : at + 1])
    for file in offered["files"][LEAST_FILES:]:
        if not add(brief["files"], [file]):
            break
    brief["omitted"] -= count(brief)
    return brief


def render(packet: Brief, heading: str = "") -> str:
    """The text of a packet, never longer than its budget."""
    lines = [heading] if heading else []
    lines += [f"{item['name'].capitalize()}: {item['command']}" for item in packet["commands"]]
    files = [file for file in packet["files"] if file["reason"] != file_map.UNMATCHED]
    lines.append("Files, likeliest first:" if files else "No file matches this task.")
    for file in files:
        notes = "; ".join(filter(None, [", ".join(file["symbols"]), file["reason"]]))
        lines.append(f"  {file['path']}" + (f"  ({notes})" if notes else ""))
    if packet["tests"]:
        lines += ["Tests:", *(f"  {test['path']}" for test in packet["tests"])]
    for name in _TITLED:
        if packet[name]:
            lines += [f"{name.capitalize()}:", *(f"  {_line(item)}" for item in packet[name])]
    if packet["advice"]:
        lines.append(packet["advice"])
    if packet["omitted"]:
        lines.append(f"{packet['omitted']} more did not fit; see `handrail why PATH`.")
    whole = "".join(f"{_printable(line)}\n" for line in lines).encode()
    return whole[: whole.rfind(b"\n", 0, packet["budget"]) + 1].decode().rstrip("\n")


def _line(item: Titled) -> str:
    return f"{item['title']}  ({item.get('path') or item['id']})"


def _printable(line: str) -> str:
    """A line end in a title or a path must not start a line of its own."""
    if line.isprintable():
        return line
    indent = "  " if line.startswith(" ") else ""
    return indent + strings.one_line(line)
