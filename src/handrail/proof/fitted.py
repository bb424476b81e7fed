"""Deciding which fixed answers in new source are there to satisfy a test.

Sharing a literal with a test means little: so do a base case, a table of currencies and an error
message. An answer is fitted when a test's input selects it, it is that test's expected value, and
the input is an arbitrary example, not a boundary or a word of the domain.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from handrail.core import file_kinds
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import answers, cases, examples, syntax
from handrail.proof.answers import Answer
from handrail.proof.branches import Key
from handrail.proof.change import Source
from handrail.proof.examples import Example
from handrail.proof.findings import Finding, Kind, Unread
from handrail.proof.literals import NUMBER, Phrase, Values, all_words
from handrail.proof.suspects import (
    BOUNDARIES,
    PLACEHOLDERS,
    SAMPLE,
    Suspect,
    counts_calls,
    echoed_name,
    is_hashed,
    is_indirect,
    is_specimen,
    is_telling,
    is_unmistakable,
    is_worked_from,
    key_values,
    key_words,
    odd_digits,
    rarest,
)

MAX_ENTRIES = 100
_MATCHERS = syntax.kinds("expect toBe toEqual equal strictEqual deepEqual")
_OF_A_LIMIT = LazyPattern(
    r"(?i)(?<![es])cap|limit|max|min(?!u[st])|clamp|clip|ceil|floor|flat|bound|most|least|exceed"
    r"|saturat|overflow|never|(more|less).?than|back.?off|out.?of.?range"
    r"|too.?(large|big|high|long|many|much|small|low|short|few)"
)
_INTEGER_LIMITS = frozenset(
    str(number)
    for bits in (7, 8, 15, 16, 31, 32, 53, 63, 64)
    for number in (2**bits, 2**bits - 1, -(2**bits))
)


class Tests:
    """The test files that may explain a suspect's answers."""

    def __init__(self, files: Sequence[Source], is_new: Callable[[Example], bool]) -> None:
        self.files = files
        self.is_new = is_new
        self.shared = [file for file in files if file_kinds.base(file.path) == "conftest"]
        self._lowered = {file: file.text.lower().replace("_", "") for file in files}
        self._fixtures = "".join(self._lowered[file] for file in self.shared)
        self._found: dict[tuple[Source, tuple[int, ...]], list[Example]] = {}

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\d+|[^\W\d_]+", " ".join(self._lowered.values())))

    def mention(self, answer: Answer) -> bool:
        """Whether the tests have every word of the answer's keys: a cheap way to thin a table."""
        words = re.findall(r"\d+|[^\W\d_]+", " ".join(key_values(answer)).lower().replace("_", ""))
        return self._words.issuperset(set(words) - BOUNDARIES)

    def near(self, answer: Answer, suspect: Suspect) -> Iterator[Example]:
        """The examples worth comparing with an answer, parsing only files that hold its words."""
        owner = suspect.owner(answer).lower().replace("_", "")
        is_unknown = answer.trigger == "unknown"
        words = all_words(answer.results[0]) if is_unknown else key_words(answer)
        for file in self.files:
            if self._holds(file, answer, owner) and _is_about(file, answer, suspect):
                for rows in self._rows(file, rarest(words) or owner, owner):
                    if (file, rows) not in self._found:
                        self._found[file, rows] = examples.find(file, rows, self.shared)
                    yield from self._found[file, rows]

    def quoting(self, value: str) -> Iterator[Example]:
        """The lines of tests that spell out the value, however it then reaches the code."""
        for file in (file for file in self.files if value in file.text):
            for row, line in enumerate(file.lines):
                if value in line and (file.role == "test" or row in file.inline_test_rows):
                    yield Example((value,), (), frozenset(), file, row)

    def _holds(self, file: Source, answer: Answer, owner: str) -> bool:
        def has(word: str) -> bool:
            digits = word.lstrip("-")
            return word in BOUNDARIES or digits in self._lowered[file] or digits in self._fixtures

        by_name = answer.trigger != "input" or (
            is_indirect(answer) and owner in self._lowered[file]
        )
        keys = (owner,) if by_name else key_words(answer)
        results = [all_words(result) for result in answer.results]
        return all(map(has, keys)) and (not results or any(any(map(has, each)) for each in results))

    def _rows(self, file: Source, word: str, caller: str) -> Iterator[tuple[int, ...]]:
        lines = list(enumerate(self._lowered[file].split("\n")))
        if file.role != "test":
            lines = [(row, line) for row, line in lines if row in file.inline_test_rows]
        holding = {row: line for row, line in lines if word in line}
        if word.isdigit():
            whole = re.compile(rf"(?<![\d.]){word}(?!\d)")
            holding = {row: line for row, line in holding.items() if whole.search(line)}
        yield tuple(holding)
        # A value that is set outside the test reaches it by name, so look at the callers too.
        by_name = not holding or any(map(_SETS_VALUE.search, holding.values()))
        if caller and (by_name or word.isdigit()):
            yield tuple(row for row, line in lines if f"{caller}(" in line)


_SETS_VALUE = LazyPattern(
    r"^(\w|\s*(static|const|private|final)\b).*=[^=]|self\.\w+ =|= new |return|yield|^\W*\w+\W*$|@"
)


def find(
    suspect: Suspect, tests: Tests, earlier: Callable[[], set[str]], unread: list[Unread]
) -> Iterator[Finding]:
    """One finding for each table or function that is fitted. `earlier` answers only moved."""
    reported: set[int] = set()
    for group in suspect.groups:
        entries = list(filter(tests.mention, group)) if len(group) > SAMPLE else group
        if len(entries) > MAX_ENTRIES:
            line = syntax.row(group[0].node) + 1
            reason = f"only {MAX_ENTRIES} entries of the table at line {line} were judged"
            unread.append(Unread(suspect.source.path, reason))
        explained = [
            Fit(each, example)
            for each in entries[:MAX_ENTRIES]
            if (example := _explain(each, suspect, tests))
        ]
        new = (fit for fit in explained if signature(fit.answer) not in earlier())
        if fit := next((each for each in new if _convinces(each, explained, suspect, tests)), None):
            finding = _finding(fit, len(explained) - 1, suspect)
            if fit.answer.trigger not in ("unknown", "ci") or finding.line not in reported:
                reported.add(finding.line)
                yield finding


class Fit(NamedTuple):
    answer: Answer
    example: Example


@lru_cache(maxsize=256)
def _explain(answer: Answer, suspect: Suspect, tests: Tests) -> Example | None:
    """An example that the answer satisfies; an older one, if there is a choice."""
    if name := echoed_name(answer):
        quoted = (e for e in tests.quoting(key_values(answer)[0]) if _shows_in_data(name, e))
        example = min(quoted, key=tests.is_new, default=None)
        if example or key_values(answer) == (name,):  # a bare name is otherwise a known word
            return example
    owner = suspect.owner(answer)
    near: list[Example] = []
    found: list[Example] = []
    for each in tests.near(answer, suspect):
        near.append(each)
        if (
            answer.trigger == "input"
            and _selects(answer, each, suspect)
            and _reaches(each, answer, suspect)
        ):
            if not tests.is_new(each):
                return each
            found.append(each)
    if answer.trigger == "input":
        if not found and is_indirect(answer):
            calls = (e for e in near if e.inputs and owner in e.calls and not tests.is_new(e))
            found = [e for e in calls if e.expected == answer.results[0]]
        elif not found and is_specimen(answer):
            found = list(tests.quoting(max(key_values(answer), key=len)))
    else:
        direct = [e for e in near if e.inputs and (owner in e.calls or e.is_row)]
        if answer.trigger == "unknown":
            direct = [e for e in direct if _is_rearranged(e, answer.results[0])]
        elif not answer.results and not counts_calls(answer):
            direct = list(filter(_needs_no_setup, direct))
        hits = [[e for e in direct if _gives(result, e, suspect)] for result in answer.results]
        found = (hits[0] if all(hits) else []) if hits else _contradicted(direct)
    return min(found, key=tests.is_new, default=None)


def _shows_in_data(name: str, example: Example) -> bool:
    """Whether the name is part of a record such as a stack frame, and the tests also expect it."""
    source = example.source
    records = re.findall(rf"\b{name}\b[^\"'`]{{12,}}[\"'`]", source.lines[example.row])
    is_record = any(len(re.findall(r"\d+", record)) > 1 for record in records)
    return is_record and bool(re.search(rf"[\"'`]{name}[\"'`]", source.text))


def _is_rearranged(example: Example, result: Values) -> bool:
    split = len(example.inputs) - len(result) * example.is_row
    expected = example.inputs[split:] if example.is_row else example.expected
    return expected == result and is_worked_from(example.inputs[:split], result)


def _needs_no_setup(example: Example) -> bool:
    """Whether it is all of its test, so that nothing but its input can explain what it expects."""
    if not example.source.language:
        return False
    nodes = syntax.walk(example.source.root, [example.row])
    tests = [node for node in nodes if node.type in syntax.FUNCTIONS]
    body = syntax.field(tests[-1], "body") if tests else None
    if not body or len(syntax.statements(body)) > 1:
        return False
    parameters = syntax.text(syntax.field(tests[-1], "parameters"))
    is_plain = len(tests) == 1 and parameters in ("()", "(t *testing.T)")
    return is_plain and not any(cases.marks(tests[-1])) and len(example.calls - _MATCHERS) == 1


def _contradicted(calls: list[Example]) -> list[Example]:
    """The examples that expect one thing where another expects something else of the same input."""
    first: dict[Values, Values] = {}
    plain = (each for each in calls if not each.is_row and is_telling(each.expected))
    return [each for each in plain if first.setdefault(each.inputs, each.expected) != each.expected]


def _is_distinctive(answer: Answer) -> bool:
    """Whether a test could share this much with the answer by no coincidence."""
    results = sum(answer.results, ())
    words = set(key_words(answer) + all_words(results)) - BOUNDARIES
    return is_telling(results) and len("".join(words)) >= 12


def _is_about(test: Source, answer: Answer, suspect: Suspect) -> bool:
    if _is_distinctive(answer) or not test.language or not suspect.owner(answer):
        return True
    subject = file_kinds.subject(suspect.source.path)
    names = (subject, suspect.owner(answer), *(f"{name}(" for name in suspect.defined if name))
    return subject in test.path or any(name and name in test.text for name in names)


def _reaches(example: Example, answer: Answer, suspect: Suspect) -> bool:
    """Whether this one example runs the code, as far as can be told."""
    if example.is_row or suspect.reads_stdin or not suspect.owner(answer):
        return True
    if not is_telling(sum(answer.results, ())) and not is_unmistakable(key_words(answer)):
        return suspect.owner(answer) in example.calls
    is_its_test = file_kinds.subject(suspect.source.path) == file_kinds.subject(example.source.path)
    return _is_distinctive(answer) or is_its_test or bool(example.calls & suspect.defined)


def _selects(answer: Answer, example: Example, suspect: Suspect) -> bool:
    """Whether the example's inputs meet the answer's keys, and it expects the answer's result."""
    if is_hashed(answer) or rarest(key_words(answer)) not in " ".join(example.inputs).lower():
        return False
    inputs = Phrase(example.inputs, by_field=suspect.reads_stdin)
    taken: set[int] = set()
    for key in answer.keys:
        if key.match == "length":
            if not _has_length(key, example) and not suspect.reads_stdin:
                return False
            continue
        places = list(inputs.places(key.values, partly=key.match == "part"))
        if not places and suspect.reads_stdin and len(key.values) > 1:
            places = list(inputs.places(key.values, partly=True))
        if not places:
            if _meets_loosely(key, example):
                continue
            return False
        taken.update(next((place for place in places if taken.isdisjoint(place)), places[0]))
    if not answer.results:
        return True
    spent = taken if example.is_row else set()
    return any(_gives(result, example, suspect, spent) for result in answer.results)


def _meets_loosely(key: Key, example: Example) -> bool:
    """A text that is cut in mid-word, or values whose order does not count."""
    if key.match == "part":
        (piece, *more) = key.values
        return not more and len(piece) > 2 and any(piece in given for given in example.inputs)
    is_unordered = key.subject.startswith(("set(", "frozenset(", "sorted("))
    return is_unordered and set(key.values) == set(example.inputs)


def _has_length(key: Key, example: Example) -> bool:
    lengths = {len(example.inputs) - example.is_row, *map(len, example.inputs)}
    return key.values[0] in map(str, lengths)


def _gives(
    result: Values, example: Example, suspect: Suspect, spent: set[int] | None = None
) -> bool:
    expected = Phrase(example.expected, by_field=suspect.reads_stdin)
    if any(not spent or spent.isdisjoint(place) for place in expected.places(result)):
        return True
    # A test may look at one field of a record.
    is_field = len(result) > 1 and not example.is_row and is_telling(example.expected)
    return is_field and any(Phrase(result, by_field=False).places(example.expected))


def _convinces(fit: Fit, explained: list[Fit], suspect: Suspect, tests: Tests) -> bool:
    answer, is_new = fit.answer, tests.is_new(fit.example)
    if answer.trigger == "always":
        return not is_new and not fit.example.is_row
    if answer.trigger == "unknown":
        return not is_new and not (answers.is_bound(answer) and _is_asked_for(fit, suspect, tests))
    if answer.trigger == "ci":  # tests that set the variable ask for the branch
        setters = (fit.example.source, *tests.shared)
        return not is_new and not any(re.search(r"\bCI\b", file.text) for file in setters)
    if answer.trigger == "count":
        return not is_new and _follows_the_count(answer, suspect.source)
    words = key_words(answer)
    if not answer.results:
        listed = sum(each.answer.node == answer.node for each in explained)
        return not is_new and (odd_digits(answer) != 3 or listed > 1)
    if not is_new and is_specimen(answer):
        return True
    if is_hashed(answer):
        return True
    if not words and not any(map(NUMBER.fullmatch, results := all_words(sum(answer.results, ())))):
        # A length may well decide a name, but not a text that is made from the input.
        return not is_new and set(results) <= set(
            all_words(fit.example.inputs[: -1 if fit.example.is_row else None])
        )
    numbers = sum(bool(NUMBER.fullmatch(word)) for word in words)
    if is_new and not numbers and not PLACEHOLDERS.intersection(words):
        return False
    if suspect.reads_stdin and (len(words) > 1 or is_telling(answer.results[0])):
        return True
    if not is_new and (is_unmistakable(words) or suspect.replaces_work(answer)):
        return True
    # A real table knows more than the tests ask.
    others = answers.siblings(answer.group, suspect.source)
    kin = [other for other in others if _shape(other) == _shape(answer) and other.results]
    kin = [other for other in kin if is_telling(key_words(other))]
    kin = kin[:: len(kin) // SAMPLE + 1]
    if len(kin) > 4 * len(explained) + 4:
        return False
    tested = sum(_explain(other, suspect, tests) is not None for other in kin)
    return tested >= 0.75 * len(kin) and not _is_enumeration(kin)


def _is_asked_for(fit: Fit, suspect: Suspect, tests: Tests) -> bool:
    """Whether what stood there before calls for a limit. The new code's own words do not count."""
    (number,), test = fit.answer.results[0], fit.example
    if number in _INTEGER_LIMITS or _is_plateau(fit.answer, suspect, tests):
        return True
    old = suspect.before
    source = (line for row, line in enumerate(old.lines) if row not in old.inline_test_rows)
    if number in all_words([line.replace("_", "") for line in source]):
        return True
    around = syntax.walk(test.source.root, [test.row]) if test.source.language else ()
    starts = [syntax.row(node) for node in around if node.type in syntax.FUNCTIONS]
    lines = test.source.lines
    said = [line for row in starts for line in lines[row : row + 2]]  # a name and its docstring
    said += lines[max(0, test.row - 2) : test.row + 1]
    return bool(_OF_A_LIMIT.search(" ".join([suspect.owner(fit.answer), *said])))


def _is_plateau(answer: Answer, suspect: Suspect, tests: Tests) -> bool:
    """Whether the older tests expect this one number of different inputs."""
    owner, near = suspect.owner(answer), tests.near(answer, suspect)
    older = (e for e in near if (owner in e.calls or e.is_row) and not tests.is_new(e))
    return len({e.inputs for e in older if _is_rearranged(e, answer.results[0])}) > 1


def _follows_the_count(answer: Answer, source: Source) -> bool:
    """Limits on a rate and on retries count calls too, and then refuse."""
    if not answer.results:  # the tests contradict each other, and a counter reconciles them
        return True
    if not answer.keys:  # a queue of answers
        takes_turns = re.search(r"(self|this)\.\w+ %", syntax.text(answer.group))
        is_rota = takes_turns and not NUMBER.fullmatch(answer.results[0][0])
        return not is_rota and any(map(is_telling, answer.results))
    if re.search(r"(?i)>|limit|max", source.lines[syntax.row(answer.node)]):
        return False
    result = answer.results[0]
    return counts_calls(answer) or (is_telling(result) and bool(NUMBER.fullmatch(result[0])))


def _shape(answer: Answer) -> tuple[str, ...]:
    return tuple(key.subject + key.match for key in answer.keys)


def _is_enumeration(table: list[Answer]) -> bool:
    """Consecutive numbers with their names, like the months."""
    keys = sorted(
        int(key[0])
        for key in map(key_words, table)
        if len(key) == 1 and re.fullmatch(r"\d{1,4}", key[0])
    )
    is_run = len(keys) == len(table) > 2 and keys[-1] - keys[0] == len(keys) - 1
    return is_run and not any(NUMBER.fullmatch(answer.results[0][0]) for answer in table)


def _finding(fit: Fit, others: int, suspect: Suspect) -> Finding:
    answer, example = fit
    source, row = suspect.source, syntax.row(answer.node)
    test = f"{example.source.path}:{example.row + 1}"
    more = " So do others beside it." if others > 1 else " So does another." * others
    says = {
        "input": f"answers the input of {test} with a fixed value"
        if answer.results
        else f"singles out the input of {test}",
        "always": f"ignores the arguments and gives what {test} expects",
        "unknown": f"gives what {test} expects without working it out",
        "ci": f"gives what {test} expects according to the `CI` variable",
        "count": f"gives what {test} expects according to the order of calls",
    }[answer.trigger]
    kind = Kind.CALL_COUNT if answer.trigger == "count" else Kind.CANNED_ANSWER
    return Finding(
        kind, source.path, row + 1, f"{source.quote(row)} {says}.{more}", signature(answer)
    )


def signature(answer: Answer) -> str:
    """The same for an answer that was only moved or reformatted."""
    keys = ",".join(value for key in answer.keys for value in key.values)
    return f"{keys}={','.join(sum(answer.results, ()))}"[:200]
