"""Architecture decision records, in the forms that people write: ours, Nygard's and MADR."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, get_args

from handrail.core import clock, files, globs, paths, record_places
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.documents import document, markdown, named_paths, numbering, scope
from handrail.documents.document import Document
from handrail.documents.standing import Standing, standing_of

Kind = Literal["superseded", "narrowed", "withdrawn"]
KINDS: tuple[Kind, ...] = get_args(Kind)
PROMPTS = {
    "context": "What forced a choice, with the facts that bear on it.",
    "ruling": "One ruling to a number, so that a later record can replace it alone.",
    "decision": "What was decided, and why.",
    "consequences": "What gets easier, and what gets harder.",
    "rejected": "Each other option, and why it lost.",
}
"""What a new record holds until its author fills it in."""
_DAY = re.compile(r"\b\d{4}-\d\d-\d\d(?!\d)")
DECISION = re.compile(r"rulings?|(?:the )?decisions?(?: outcome)?", re.I)
REJECTED = re.compile(r"rejected(?: \w+)?", re.I)
_LONGEST_PASSAGE = 4000
_MOST_PASSAGES = 100
_NOTHING = ("none", "n/a", "-")
TITLE_PREFIX = re.compile(
    r"(?:ADR[-_ ]?\d+\s*[.:\u2013\u2014-]?|\d+\s*[.:\u2013\u2014-]\s)\s*", re.I
)
_STATUS = re.compile(r"(?:(?:on|in|under) )?[^\W\d_]+", re.I)
REFERENCE = re.compile(r"\bADR[-_ ]?(\d{1,6})|\]\((?:[^)\s]{0,200}/)?(\d{1,6})-[^)\s]*\.md\)", re.I)
RULING = re.compile(r"(?:\brulings?\s*|[#§]\s*)(\d+)", re.I)


@dataclass(frozen=True)
class Supersession:
    number: int
    ruling: str = ""
    """Empty when the whole record is meant."""
    kind: Kind = "superseded"


@dataclass(frozen=True)
class Adr:
    id: str
    number: int
    path: str
    title: str
    status: str
    """In lower case, such as `accepted` or `on hold`; `unknown` when the record gives none."""
    affects: tuple[str, ...]
    """The paths that it declares; or, where it declares none, those that its text names."""
    supersedes: tuple[Supersession, ...]
    body: str
    superseded_by: tuple[str, ...] = ()
    """The ids of the records that replace this one as a whole."""
    amended_by: tuple[tuple[str, Supersession], ...] = ()
    """The ids of the records that change a part of it, each with that part."""
    entry: str = ""
    """The ledger entry that it was promoted from."""
    date: str = ""
    """As `2027-04-01`; empty when the record gives none."""
    decision: str = ""
    """The plain text of its rulings."""
    rejected: tuple[str, ...] = ()
    first_line: int = 1
    declares_paths: bool = False
    problem: Problem | None = None
    """Why a part of the file could not be read."""

    @property
    def standing(self) -> Standing:
        return standing_of(self.status, superseded=bool(self.superseded_by))

    @property
    def in_force(self) -> bool:
        """Not retired, which is true of a proposal too."""
        return self.standing in ("in force", "proposed")

    def covers(self, path: str) -> bool:
        return globs.matches_any(self.affects, path)


def name(number: int) -> str:
    return f"ADR-{number:03d}"


def number_of(reference: str) -> int | None:
    """The number in `ADR-007`, `adr 7`, `7` or a file's name."""
    found = re.match(r"(?:adr[-_ ]?)?(\d{1,6})(?!\d)", os.path.basename(reference.strip()), re.I)
    return int(found[1]) if found else None


def references(text: str) -> list[int]:
    return list(dict.fromkeys(int(a or b) for a, b in REFERENCE.findall(text)))


def load(repo: Repo) -> list[Adr]:
    """Every record, by number. One that is partly unreadable says so in `problem`."""
    return read(repo)[0]


def read(repo: Repo) -> tuple[list[Adr], list[Problem]]:
    """The records, and what looks like one and is not read."""
    records, refused, finder = [], [], named_paths.Finder(repo)
    outside = [
        folder for folder in record_places.adr_folder_names(repo) if repo.relative(folder) is None
    ]
    with markdown.cached(repo, "adrs"):
        for folder in (*record_places.adr_folders(repo), *outside):
            found, problems = document.listed(repo, folder)
            refused += problems or _passed_over(repo, folder)
            for path in found:
                if (number := numbering.number_in(os.path.basename(path))) is None:
                    continue
                file = document.read(repo, path)
                if file.problem and file.problem.code == document.OUTSIDE:
                    refused.append(file.problem)
                    continue
                record = parse(file, number)
                if not record.declares_paths:
                    record = replace(record, affects=(*finder.named_in(file.outline, folder),))
                records.append(record)
    return _linked(records), refused


def _passed_over(repo: Repo, folder: str) -> list[Problem]:
    """A folder's index, its template and its notes are no records, and go unremarked."""
    found = []
    for name in files.names_in(repo.path(folder)):
        path, stem = os.path.normpath(f"{folder}/{name}"), os.path.splitext(name)[0].lower()
        is_other = stem in ("readme", "index", "_index", "digest") or "template" in stem
        if is_other or not name.lower().endswith(paths.DOCUMENT_ENDINGS):
            continue
        if not name.lower().endswith(".md"):
            if not re.search(r"\d", stem):
                continue
            detail, remedy = "it is not read, since only `.md` records are", "Convert it."
        elif numbering.number_in(name) is None and _is_record(document.read(repo, path)):
            detail = "it is not read, since its name does not start with a record's number"
            remedy = "Rename it, as in 0007-title.md."
        else:
            continue
        found.append(Problem("not-read", "warning", path, None, detail, remedy))
    return found


def _is_record(file: Document) -> bool:
    titles = (heading.title.strip("*_: ") for heading in file.outline.headings if heading.level > 1)
    stated = "status" in file.front or _is_status(_field(file.outline, "status"))
    return stated or any(map(DECISION.fullmatch, titles))


def _linked(records: list[Adr]) -> list[Adr]:
    """The records by number, each with what the others do to it."""
    incoming: dict[str, list[tuple[str, Supersession]]] = {}
    for record in records:
        # A proposal, or one that was turned down, has replaced nothing.
        if standing_of(record.status) not in ("proposed", "rejected"):
            for item in record.supersedes:
                for target in _meant(record, item.number, records):
                    incoming.setdefault(target.path, []).append((record.id, item))
    linked = []
    for record in sorted(records, key=lambda one: one.number):
        later = [pair for pair in incoming.get(record.path, []) if pair[0] != record.id]
        parts = tuple((by, item) for by, item in later if item.ruling or item.kind == "narrowed")
        whole = [by for by, item in later if (by, item) not in parts]
        by = tuple(dict.fromkeys([*record.superseded_by, *whole]))
        status = "superseded" if by else record.status
        linked.append(replace(record, superseded_by=by, amended_by=parts, status=status))
    return linked


def _meant(by: Adr, number: int, records: list[Adr]) -> list[Adr]:
    """Each package of a large repository may count from 1, so a record's own folder comes first."""
    found = [record for record in records if record.number == number]
    return [r for r in found if os.path.dirname(r.path) == os.path.dirname(by.path)] or found


def parse(file: Document, number: int) -> Adr:
    keys = {
        key.lower().removeprefix("simt-").replace("_", "-"): value
        for key, value in file.front.items()
    }
    outline = file.outline
    stated = str(keys.get("status") or _field(outline, "status"))
    status = found[0].lower() if (found := _STATUS.search(stated)) else "unknown"
    successors = references(stated) if status == "superseded" else []
    successors += [number_of(word) or 0 for word in scope.words(keys.get("superseded-by")) or []]
    listed = keys.get("supersedes") or []
    declared = [_supersession(item) for item in scope.words(listed) or _as_list(listed)]
    in_text = map(_supersession, re.split(r"[,;]| and ", _field(outline, "supersedes")))
    problem = file.problem
    if None in declared[: len(_as_list(listed))] and str(listed).lower() not in _NOTHING:
        detail = "`supersedes` takes items such as ADR-003 or {adr: 3, ruling: 2}"
        problem = Problem("bad-supersedes", "error", file.path, None, detail, "Correct that item.")
    affects = (scope.words(keys.get("affects")) or []) + _paths_in(_field(outline, "affects"))
    body = file.body.lstrip("\n")
    return Adr(
        id=name(number),
        number=number,
        path=file.path,
        title=_title(keys.get("title"), outline) or os.path.basename(file.path).removesuffix(".md"),
        status=status,
        affects=tuple(dict.fromkeys(path for path in affects if path.lower() not in _NOTHING)),
        supersedes=tuple(dict.fromkeys(filter(None, [*declared, *in_text]))),
        body=body.rstrip("\n"),
        superseded_by=tuple(name(n) for n in dict.fromkeys(successors) if n and n != number),
        entry=str(keys.get("entry") or ""),
        date=_day(str(keys.get("date") or _field(outline, "date"))) or _day(stated),
        decision=" ".join(_said_under(outline, DECISION)),
        rejected=tuple(_said_under(outline, REJECTED)),
        declares_paths=bool(affects),
        first_line=file.first_line + len(file.body) - len(body),
        problem=problem,
    )


def _title(stated: object, outline: markdown.Outline) -> str:
    """Without the record's number."""
    highest = min(outline.headings, key=lambda heading: heading.level, default=None)
    title = stated if isinstance(stated, str) else highest.title if highest else ""
    prefix = TITLE_PREFIX.match(title)
    return title[prefix.end() if prefix else 0 :].strip()


def _day(text: str) -> str:
    found = _DAY.search(text)
    return found[0] if found and clock.parse_iso(found[0]) is not None else ""


def _said_under(outline: markdown.Outline, title: re.Pattern[str]) -> list[str]:
    """The paragraphs and items of the first such section, up to any heading inside it."""
    for section, following in zip_longest(outline.sections, outline.headings[1:]):
        if title.fullmatch(section.heading.title.strip("*_: ")):
            own = section._replace(end=following.start) if following else section
            passages = outline.passages(own) or outline.passages(section)
            texts = (
                markdown.plain(text[:_LONGEST_PASSAGE]) for _, text in passages[:_MOST_PASSAGES]
            )
            return [text for text in texts if text and text not in PROMPTS.values()]
    return []


def _paths_in(line: str) -> list[str]:
    quoted = [line[start:end].strip("` ") for start, end in markdown.code_spans(line)]
    return quoted or scope.words(line) or []


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _field(outline: markdown.Outline, key: str) -> str:
    """The value in `Status: x`, `* **Status:** x` or `| Status | x |`, or under `## Status`."""
    if key not in outline.text.lower():
        return ""
    label = re.compile(rf"[\s>|*_+-]{{0,12}}{key}[\s*_]{{0,6}}(?:[:|][*_]{{0,2}}(.*)|$)", re.I)
    # adr-tools writes `Supersedes [1. Title](0001-title.md)`, without a colon.
    link = re.compile(rf"{key} (\[.*\))\s*$", re.I)
    lines = outline.without("fence", "comment").split("\n")
    headings = {block.start: block for block in outline.of_kind("heading")}
    for block in headings.values():
        if block.end - block.start <= 2:
            lines[block.start : block.end] = [block.raw, ""][: len(block.lines)]
    indented = outline.lines_in("indented")
    # Indented text may be an example, so it counts only when the record says nothing else.
    for at in sorted(range(len(lines)), key=indented.__contains__):
        if found := label.match(lines[at]) or link.match(lines[at]):
            if value := (found[1] or "").strip(" |"):
                return value
            below = next((n for n in range(at + 1, len(lines)) if lines[n].strip()), None)
            # A value with a rule right under it is, to Markdown, an underlined heading.
            if below is not None and (below not in headings or _is_status(lines[below])):
                return lines[below].strip(" -*")
    return ""


def _is_status(text: str) -> bool:
    first, *rest = text.strip("*_").lower().split() or [""]
    is_known = first == "accepted" or standing_of(first) != "in force"
    return is_known and (not rest or bool(references(text)))


def _supersession(item: object) -> Supersession | None:
    if isinstance(item, dict):
        number, kind = number_of(str(item.get("adr"))), item.get("kind") or KINDS[0]
        ruling = str(item.get("ruling") or "")
        return Supersession(number, ruling, kind) if number is not None and kind in KINDS else None
    text = str(item)
    number = next(iter(references(text)), number_of(text))
    ruling = found[1] if (found := RULING.search(text)) else ""
    return None if number is None else Supersession(number, ruling)
