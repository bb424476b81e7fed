"""Findings about numbered documents: decision records, plans, reviews and lessons."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator

from handrail.core import git
from handrail.core.config_schema import Plans
from handrail.core.paths import CONFIG, RULES, is_within
from handrail.core.problems import Problem
from handrail.core.repo import Repo
from handrail.documents import adr, lessons, markdown, plan_files, scope
from handrail.rules.catalogue import Catalogue
from handrail.rules.change import Change
from handrail.rules.findings import Code

_ALSO = " is also that of "
_STEMS = ("supersed", "superced", "narrow", "withdraw", "replac", "overrid", "overrul")
_VERB = re.compile(rf"\b(?:{'|'.join(_STEMS)})(?:es|s|ed|en|n|den|ing|e)?\b", re.I)
_PART = re.compile(r"\b(?:rulings?|in part|part of|partly|partially|clause|point \d)|§", re.I)
_NEGATED = re.compile(r"(?:\bnot|\bnever|n't|\bwithout|\bnothing|\bwould)\b[^,;]{0,24}$", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n\s*\n|\n(?=\s*(?:[-*+#|]|\d+\.)\s)")
_PLAN_NAME = re.compile(r"(\d{3,6})(?!\d|-\d\d-\d\d\b)[-_ ].*\.md", re.I)
# An `Affects:` line may also name a team or a service.
_LOOKS_LIKE_PATH = re.compile(r"(?=\S*(?:[/\\*{]|\.\w))\S+")


def read_and_check(repo: Repo, plans: Plans) -> tuple[list[adr.Adr], list[Problem]]:
    """The decision records, and what is wrong with them and with the other documents."""
    records, refused = adr.read(repo)
    found = [*_unreadable(Code.ADR_INVALID, refused), *_of_records(records)]
    return records, [*found, *_of_plans(repo, plans), *_of_lessons(repo)]


def lenient_to_old(repo: Repo, found: list[Problem]) -> list[Problem]:
    """Errors that the documents had before Handrail came to the repository are only warnings."""
    codes = (Code.ADR_INVALID, Code.DUPLICATE_NUMBER, Code.PROSE_PARTIAL_SUPERSESSION)
    labels = {code.label for code in codes}
    doubted = [one for one in found if one.is_error and one.code in labels]
    if not (doubted and repo.git_dir):
        return found
    added = git.maybe(repo, "log", "--format=%H", "--diff-filter=A", "--", CONFIG)
    if not (before := git.commit(repo, f"{added.split()[-1]}^" if added else "HEAD")):
        return found
    known = set(git.paths_in(repo, before))

    def is_old(one: Problem) -> bool:
        if one.code == Code.DUPLICATE_NUMBER.label:
            return one.file in known and one.detail.partition(_ALSO)[2] in known
        unchanged = ("diff", "--quiet", before, "--", f":(literal){one.file}")
        return one.file in known and git.maybe(repo, *unchanged) is not None

    old = set(filter(is_old, doubted))
    return [one._replace(level="warning") if one in old else one for one in found]


def _of_records(records: list[adr.Adr]) -> Iterator[Problem]:
    numbers = {record.number for record in records}
    for record in records:
        if problem := record.problem:
            yield Code.ADR_INVALID.error(
                record.path, problem.detail, problem.remedy, problem.line, "unreadable"
            )
        for item in record.supersedes:
            if item.number not in numbers:
                detail = f"it supersedes {adr.name(item.number)}, which does not exist"
                yield Code.ADR_INVALID.error(record.path, detail)
        yield from _prose_supersessions(record, records)
    yield from _doubled([(record.path, record.number) for record in records])


def _of_plans(repo: Repo, plans: Plans) -> Iterator[Problem]:
    readable, refused = plan_files.read(repo, plans)
    yield from _unreadable(Code.PLAN_INVALID, refused)
    named = ((plan.path, _PLAN_NAME.fullmatch(os.path.basename(plan.path))) for plan in readable)
    yield from _doubled([(path, int(found[1])) for path, found in named if found])


def _of_lessons(repo: Repo) -> Iterator[Problem]:
    promoted, refused = lessons.load(repo)
    yield from _unreadable(Code.LESSON_INVALID, refused)
    for lesson in promoted:
        if lesson.expired:
            yield Code.LESSON_EXPIRED.error(lesson.path, f"it expired on {lesson.expires}")


def _unreadable(code: Code, refused: list[Problem]) -> list[Problem]:
    return [code.warning(p.file, p.detail, p.remedy, p.line, "unreadable") for p in refused]


def unmatched_globs(
    change: Change, catalogue: Catalogue, records: list[adr.Adr]
) -> tuple[list[Problem], int]:
    """The paths of records and rules that match no file, and how many more the base had too."""
    repo = change.repo
    named = [
        (record.path, word, [word])
        for record in records
        if record.standing == "in force" and record.declares_paths
        for word in record.affects
        if _LOOKS_LIKE_PATH.fullmatch(word)
    ]
    named += [
        (rule.source, word, scope.globs_of(word))
        for rule in catalogue.active
        if is_within(rule.source, RULES)
        for word in rule.typed_scope
    ]
    if not named:
        return [], 0
    present, found, excused = [*change.tracked, *change.untracked], [], 0
    before = functools.cache(change.paths_before)
    for file, word, patterns in named:
        if not (detail := scope.why_unmatched(repo, word, patterns, present)):
            continue
        is_old = change.base and file not in change.touched
        if is_old and scope.why_unmatched(repo, word, patterns, before()):
            excused += 1
        else:
            found.append(Code.UNMATCHED_GLOB.warning(file, detail))
    return found, excused


def _doubled(documents: list[tuple[str, int]]) -> Iterator[Problem]:
    first: dict[tuple[str, int], str] = {}
    for path, number in documents:
        other = first.setdefault((os.path.dirname(path), number), path)
        # A translation, such as 0001-queue.de.md, is the same document.
        if os.path.basename(other).split(".")[0] != os.path.basename(path).split(".")[0]:
            detail = f"number {number}{_ALSO}{other}"
            yield Code.DUPLICATE_NUMBER.error(path, detail, identity=str(number))


def _prose_supersessions(record: adr.Adr, records: list[adr.Adr]) -> Iterator[Problem]:
    """Sentences in which this record overrides a part of an earlier one, undeclared."""
    lower = record.body.lower()
    if not any(stem in lower for stem in _STEMS) or not adr.REFERENCE.search(record.body):
        return
    earlier = {other.number for other in records if other.number < record.number}
    declared = {frozenset((one.number, item.number)) for one in records for item in one.supersedes}
    outline = markdown.parse(record.body)
    lines = outline.without("fence", "comment").split("\n")
    for heading, end, _ in outline.sections:
        if heading.title.lower().startswith(("rejected", "alternativ")):
            lines[heading.start : end] = [""] * (end - heading.start)
    text, at = "\n".join(lines), 0
    for sentence in _SENTENCE_END.split(text):
        at = text.find(sentence, at)
        verb = _VERB.search(sentence)
        if not verb or not _PART.search(sentence):
            continue
        named = adr.references(sentence)
        # With another record as its subject or its agent, the sentence is only history.
        by_another = adr.REFERENCE.search(sentence[verb.start() :].partition(" by ")[2])
        subject = set(adr.references(sentence[: verb.start()])) - {record.number}
        told = subject and adr.references(sentence[verb.end() :]) and record.number not in named
        if by_another or told or _NEGATED.search(sentence[: verb.start()]):
            continue
        for number in named:
            if number in earlier and frozenset((record.number, number)) not in declared:
                declared.add(frozenset((record.number, number)))
                ruling = found[1] if (found := adr.RULING.search(sentence)) else "N"
                entry = f"supersedes: [{{adr: {adr.name(number)}, ruling: {ruling}}}]"
                yield Code.PROSE_PARTIAL_SUPERSESSION.error(
                    record.path,
                    f"it overrides part of {adr.name(number)} in prose only",
                    f"Add `{entry}` to its front matter.",
                    record.first_line + text.count("\n", 0, at + verb.start()),
                )
