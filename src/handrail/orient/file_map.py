"""One task against the index: the ranking that `brief` and `map` both start from."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NotRequired, TypedDict, final

from handrail.code.history import History
from handrail.code.index import CodeIndex
from handrail.code.ranking import rank, related
from handrail.code.ranking.rank import Ranked
from handrail.code.ranking.signals import Signals
from handrail.code.ranking.task import LONGEST, Task
from handrail.core import settings, strings
from handrail.core.build_lock import Progress
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.notes import Notes
from handrail.orient import remembered

UNMATCHED = "no match; one of the largest files"
_MOST_SYMBOLS = 12
_MOST_LISTED = 5
_MOST_NOTES = 10


class Symbol(TypedDict):
    name: str
    kind: str
    line: int
    signature: NotRequired[str]


class _Ranked(TypedDict):
    path: str
    role: str
    score: float | None
    reasons: list[str]


@final
class OutlinedFile(_Ranked):
    pass


@final
class DetailedFile(_Ranked):
    symbols: list[Symbol]
    symbolCount: int
    importers: list[str]
    importerCount: int
    tests: list[str]


class FileMap(TypedDict):
    task: str
    level: str
    files: list[OutlinedFile | DetailedFile]
    warnings: NotRequired[list[str]]


class IndexStatus(TypedDict):
    ok: bool
    files: int
    read: int
    commits: int
    leftOut: dict[str, list[str]]
    """Paths, by the reason."""
    saved: bool


class TaskRanking:
    def __init__(
        self, ledger: Ledger, notes: Notes, text: str, code: CodeIndex, history: History
    ) -> None:
        self.repo, self.notes, self.code = code.repo, notes, code
        self.text, self.task = text[:LONGEST], Task(text)
        self.title = strings.one_line(self.text, 200)
        self.likeness = remembered.Likeness(self.task, code)
        hits = notes.search(self.text, _MOST_NOTES, (*ENTRY_KINDS, "adr"))
        self.decided = [hit.note for hit in hits]
        """The entries, ADRs and journal decisions that share most words with the task."""
        self.signals = Signals(self.task, code, history)
        # Signals from beyond the code and its history. Each has a weight in `weights.OWN`, where
        # `meaning` is kept for an embedding's similarity.
        self.signals.add(
            "remembered", remembered.files(ledger, self.decided, self.text, self.likeness)
        )
        self.signals.add("edited", dict.fromkeys(code.edited & self.signals.values.keys(), 1.0))
        self.warnings: list[str] = []
        if settings.current(self.repo).local.embed_model:
            from handrail.code.ranking import meaning  # it loads an HTTP client

            try:
                self.signals.add("meaning", meaning.files(self.repo, self.text))
            except HandrailError as error:
                self.warnings.append(f"Ranked without embeddings. {error} {error.hint}")

    def files(self, limit: int, at_least: int = 0) -> list[Ranked]:
        """The best files. Where too few match, the largest make up the number, and say so."""
        found = rank.rank(self.signals, limit)
        if len(found) < at_least:
            listed = {file.path for file in found}
            rest = [file for file in self.code.largest(at_least) if file.path not in listed]
            found += [Ranked(f.path, f.role, None, [UNMATCHED]) for f in rest][
                : at_least - len(found)
            ]
        return found


@contextmanager
def for_task(
    repo: Repo, text: str, *, build: bool, progress: Progress | None = None, level: str = "private"
) -> Iterator[TaskRanking]:
    """Without `build`, a cold index raises `Cold`."""
    if not text.strip():
        hint = 'Say what is to be done, as in `handrail brief "fix the rounding of prices"`.'
        raise Refused("no-task", "The task is empty.", hint=hint)
    ledger = Ledger.of(repo)
    with (
        CodeIndex(repo, build=build, progress=progress) as code,
        History(repo, build=build) as history,
        Notes(repo, ledger, level, thorough=False) as notes,
    ):
        yield TaskRanking(ledger, notes, text, code, history)


def ranking(
    repo: Repo,
    text: str,
    *,
    limit: int = 20,
    level: str = "outline",
    build: bool = True,
    progress: Progress | None = None,
) -> FileMap:
    with for_task(repo, text, build=build, progress=progress) as ranked:
        files = [_described(ranked, file, level) for file in ranked.files(limit)]
    found: FileMap = {"task": ranked.title, "level": level, "files": files}
    if ranked.warnings:
        found["warnings"] = ranked.warnings
    return found


def _described(ranked: TaskRanking, file: Ranked, level: str) -> OutlinedFile | DetailedFile:
    found = OutlinedFile(path=file.path, role=file.role, score=file.score, reasons=file.reasons)
    if level == "outline":
        return found
    symbols = ranked.code.symbols(file.path)
    shown = related.relevant(ranked.task, symbols, _MOST_SYMBOLS)
    others = [symbol for symbol in symbols if symbol not in shown and symbol[2] != "impl"]
    shown += sorted(others, key=lambda s: (s[2] == "value", s[1]))[: _MOST_SYMBOLS - len(shown)]
    importers = ranked.code.importers(file.path)
    users = [importer.path for importer in importers if importer.role != "test"]
    listed: list[Symbol] = []
    for line, _, kind, name, signature in sorted(shown):
        listed.append({"name": name, "kind": kind, "line": line})
        if level == "signatures":
            listed[-1]["signature"] = signature
    detailed: DetailedFile = {
        **found,
        "symbols": listed,
        "symbolCount": sum(symbol[2] != "impl" for symbol in symbols),
        "importers": users[:_MOST_LISTED],
        "importerCount": len(users),
        "tests": related.tests_of(ranked.signals, file.path, importers)[:_MOST_LISTED],
    }
    return detailed


def refresh(repo: Repo, progress: Progress | None = None) -> IndexStatus:
    with CodeIndex(repo, progress=progress) as code, History(repo) as history:
        return {
            "ok": True,
            "files": code.size(),
            "read": code.read,
            "commits": history.size(),
            "leftOut": code.left_out(),
            "saved": code.is_saved(),
        }
