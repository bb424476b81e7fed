"""The new fixed answers in a file whose keys are arbitrary: no boundary, no word of the domain."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import chain

from tree_sitter import Node

from handrail.core import file_kinds
from handrail.core.lazy_pattern import LazyPattern
from handrail.proof import answers, syntax, usage
from handrail.proof.answers import Answer
from handrail.proof.change import FileChange
from handrail.proof.literals import NUMBER, Values, all_words
from handrail.proof.syntax import kinds

SAMPLE = 20
BOUNDARIES = frozenset(("", "0", "1", "-1", "2", "true", "false"))
PLACEHOLDERS = kinds(
    "hello world foo bar baz abc abcd abcde abcdef xyz aaa alice bob john jane racecar madam kitten"
    " banana lorem"
)
_SELECTOR = LazyPattern(
    r"(?i)(status|code|coupon|tier|level|kind|type|mode|month|day|hour|rank|grade|zone|priority"
    r"|port"
    r"|currency|country|region|unit|method|op|operator|plan|role|errno|signal|version)(\(\))?\W*$"
)
_FAILURE = LazyPattern(
    r"(?:str\(|String\()?(?:[\w.]*[._])?"
    r"(?:e(?=[.)])|exc?|err|(?:[a-z]+E|e)rror|exception)"
    r"(?:\??\.(?:message|strerror|reason|(?:Error|getMessage|to_string)\(\)))?\)?"
)
_WELL_KNOWN = kinds(
    "localhost 127.0.0.1 inf -inf infinity nan null none n/a yes no y n on off 80 443 8080"
)
_SPELT = ("whole", "part")
_LIMITS = kinds("10 12 24 60 100 255 256 360 1000 1024")
_CALENDAR = kinds("360 365 366 3600 86400")
_NAME_LIKE = LazyPattern(r"[-.@$/]{0,2}[^\W\d][\w./+:-]*|\W{0,3}|[012]")
_NUMERAL = LazyPattern(r"[MDCLXVI]{2,}")
_READS_STDIN = LazyPattern(
    r"\binput\(\)|sys\.stdin|process\.stdin|os\.Stdin|stdin\(\)|System\.in\b|Sync\(0"
)


def key_values(answer: Answer) -> Values:
    return tuple(value for key in answer.keys if key.match in _SPELT for value in key.values)


def key_words(answer: Answer) -> Values:
    return all_words(key_values(answer))


def is_hashed(answer: Answer) -> bool:
    return any(key.match == "hash" for key in answer.keys)


def is_indirect(answer: Answer) -> bool:
    """Whether a test may select the answer without spelling its keys."""
    return is_hashed(answer) or _is_numeric(answer)


def _is_numeric(answer: Answer) -> bool:
    """A condition from numbers to a particular number, whose keys the code may have worked out."""
    numbers = (*key_values(answer), *sum(answer.results[:1], ()))
    if not answer.results or not all(key.subject for key in answer.keys):
        return False
    is_particular = len(answer.results[0][0]) > 1 and answer.results[0][0] not in _LIMITS
    return is_particular and all(
        NUMBER.fullmatch(each) and each not in BOUNDARIES for each in numbers
    )


def is_telling(values: Values) -> bool:
    return not BOUNDARIES.issuperset(all_words(values))


def is_unmistakable(words: Values) -> bool:
    """Enough particular numbers that only a copy of the test's input would have them."""
    numbers = [word for word in words if NUMBER.fullmatch(word) and word not in BOUNDARIES]
    return len(numbers) >= 2 and len("".join(words)) >= 5 and len(numbers) * 2 >= len(words)


def rarest(words: Values) -> str:
    return max(
        (word.lstrip("-") for word in words if word not in ("true", "false")), key=len, default=""
    )


def _exceeds_a_base_case(answer: Answer) -> bool:
    """For the smallest keys: whether there is more to the answer than a rule would need."""
    words = key_words(answer)
    numbers = set(filter(NUMBER.fullmatch, all_words(sum(answer.results, ()))))
    is_long = any(key.match == "length" and len(key.values[0]) > 1 for key in answer.keys)
    if is_long and not words and len(all_words(answer.results[0])) > 1:
        return True
    if len(words) > 1 or any(key.match == "length" for key in answer.keys):
        return len(words) > 2 or bool(numbers - {"0", "1", "-1"})
    return words in (("2",), ("3",)) and bool(numbers - BOUNDARIES - set(words))


def _is_a_sentence(answer: Answer) -> bool:
    """Whether it compares with a whole text of several parts, such as `"a,,b"`."""
    texts = (value for key in answer.keys if key.match == "whole" for value in key.values)
    return any(
        len(set(all_words([each])) - BOUNDARIES) > 1 and not _NAME_LIKE.fullmatch(each)
        for each in texts
    )


def _is_anagram(key: Values, result: Values) -> bool:
    """The same letters rearranged or respaced, which is work for an algorithm."""
    first, second = ("".join(values).lower() for values in (key, result))
    letters = [sorted(filter(str.isalpha, each)) for each in (first, second)]
    return first != second and len(letters[0]) > 4 and letters[0] == letters[1]


def _rearranges_key(answer: Answer) -> bool:
    """Naming a marker, as `https` does `https://`, rearranges nothing."""
    is_marker = all(key.match == "part" for key in answer.keys)
    is_named = is_marker and ("".join(key_values(answer)).strip(" :/@(="),) == answer.results[0]
    return not is_named and _is_anagram(key_values(answer), answer.results[0])


def _is_a_known_failure(answer: Answer) -> bool:
    """Whether it recognises an error by its message, which tests must quote to provoke it."""
    is_message = bool(answer.keys) and all(_FAILURE.fullmatch(key.subject) for key in answer.keys)
    return is_message and not is_telling(sum(answer.results, ()))


def echoed_name(answer: Answer) -> str:
    """The name that it finds in a text and gives back, such as `setCount` for `setCount@`.

    A format's own words are left out: plain ones, and those before `:` or `=`.
    """
    if [key.match for key in answer.keys] != ["part"] or len(answer.results) != 1:
        return ""
    piece = re.fullmatch(r"\s*(?:at )?(\w+)([ @(]*)", " ".join(key_values(answer)))
    if not piece or answer.results[0] != (piece[1],):
        return ""
    is_compound = re.match(r"[a-z]+(?:[A-Z]|_)[a-z]", piece[1])
    return piece[1] if is_compound or (piece[2] == "@" and len(piece[1]) > 4) else ""


def is_specimen(answer: Answer) -> bool:
    """Whether it compares with one whole piece of data, such as a line of a log or of a stack."""
    texts = [value for key in answer.keys if key.match == "whole" for value in key.values]
    if len(texts) != 1 or len(texts[0]) < 16 or not all(key.subject for key in answer.keys):
        return False
    words = all_words(texts)
    numbers = [word for word in words if NUMBER.fullmatch(word) and word not in BOUNDARIES]
    names = [word for word in words if word.isalpha() and len(word) > 2]
    parts = [part for result in answer.results for part in result if len(part) > 2]
    is_picked_apart = re.search(r"[@(]|://", texts[0]) and any(part in texts[0] for part in parts)
    return len(names) > 1 and bool(len(numbers) > 1 or is_picked_apart)


def odd_digits(answer: Answer) -> int:
    """The length of its key, if that is one number which no limit or unit is likely to be."""
    key = " ".join(key_values(answer)).lstrip("-")
    if not re.fullmatch(r"\d[\d.]{2,30}", key) or key in _LIMITS | _CALENDAR | _WELL_KNOWN:
        return 0
    is_binary = key.isdigit() and 1 in (int(key).bit_count(), (int(key) + 1).bit_count())
    return 0 if is_binary or len(key.strip("0.")) < 2 else len(key)


def is_worked_from(inputs: Values, result: Values) -> bool:
    """Whether an answer under an unknown condition is one that only these inputs would have."""
    if len(result) == 1 and NUMBER.fullmatch(result[0]):
        return result[0] not in inputs
    is_reordered = len(result) > 2 and inputs != result and sorted(inputs) == sorted(result)
    return is_reordered or _is_anagram(inputs, result)


class Suspect:
    """A changed source file, with the new answers in it that a test could explain."""

    def __init__(self, change: FileChange) -> None:
        self.source = source = change.after
        self.before = change.before
        rows = [row for row in change.added if row not in source.inline_test_rows]
        self._uses: dict[int, list[tuple[Node, str]]] = {}
        self._computes: dict[tuple[int, str], bool] = {}
        found = answers.find(source, rows) if rows else ()
        groups: dict[tuple[int, str], list[Answer]] = {}
        for answer in found:
            if syntax.touches(answer.node, rows) and self._may_fit(answer):
                groups.setdefault((answer.group.id, answer.trigger), []).append(answer)
        self.groups = list(groups.values())
        """By table or function."""

    @cached_property
    def reads_stdin(self) -> bool:
        """Then a test's input is one text, of which the program compares single fields."""
        return len(self.source.lines) < 400 and bool(_READS_STDIN.search(self.source.text))

    @cached_property
    def defined(self) -> frozenset[str]:
        nodes = syntax.walk(self.source.root, stop=syntax.FUNCTIONS)
        return frozenset(
            syntax.function_name(node) for node in nodes if node.type in syntax.FUNCTIONS
        )

    def owner(self, answer: Answer) -> str:
        """The name of the function that gives the answer, if one does."""
        if answer.group.type in syntax.FUNCTIONS:
            return syntax.function_name(answer.group)
        return next((syntax.function_name(function) for function, _ in self._users(answer)), "")

    def needles(self) -> set[str]:
        """Texts of which a test that explains an answer holds at least one."""
        found: set[str] = set()
        for group in self.groups:
            if len(group) > SAMPLE:  # too many to search for, so its tests are found by name
                found.update((self.owner(group[0]), file_kinds.subject(self.source.path)))
        for answer in chain.from_iterable(group[:SAMPLE] for group in self.groups):
            owner = self.owner(answer)
            if answer.trigger == "unknown":
                (result,) = answer.results
                found.add(result[0] if len(result) == 1 and "\n" not in result[0] else owner)
                continue
            word = rarest(key_words(answer) + all_words(sum(answer.results[:1], ())))
            if answer.trigger == "input" and (len(word) > 2 or not owner):
                found.add(word)
            else:
                found.add(file_kinds.subject(self.source.path))
            # The test may hold the input in another form, or get it from a fixture.
            if (
                len(word) <= 2
                or answer.trigger != "input"
                or is_indirect(answer)
                or self.source.language == "python"
            ):
                found.add(owner)
        return found - {""}

    def _may_fit(self, answer: Answer) -> bool:
        if answer.trigger == "count":
            is_free = not re.search(r"\b(?:self|this)\b", syntax.text(answer.group))
            return bool(self.owner(answer) and (answer.results or counts_calls(answer) or is_free))
        if answer.trigger == "unknown":
            spelt = "".join(answer.results[0]).lstrip("-")
            return len(spelt) > 2 and spelt not in _LIMITS | _CALENDAR and bool(self.owner(answer))
        if answer.trigger in ("always", "ci"):
            return is_telling(answer.results[0]) and bool(self.owner(answer))
        if is_hashed(answer):
            return bool(answer.results and is_telling(answer.results[0]) and self.owner(answer))
        values, words = key_values(answer), key_words(answer)
        if _WELL_KNOWN.issuperset(values) and values:
            return self.reads_stdin and bool(answer.results)
        if is_specimen(answer) or echoed_name(answer):
            return True
        if _is_a_known_failure(answer):
            return False
        if not answer.results:
            if odd_digits(answer):
                return not self._selects(answer) and self._is_shortcut(answer)
            return is_unmistakable(words) or (_is_a_sentence(answer) and not self._selects(answer))
        if BOUNDARIES.issuperset(words) or words == ("3",):
            return _exceeds_a_base_case(answer) and not self._selects(answer)
        if self.reads_stdin or PLACEHOLDERS.intersection(words):
            return True
        if self._selects(answer):
            return False
        if all(map(NUMBER.fullmatch, values)):
            return len(values) > 1 or not self._is_known_number(answer, values[0])
        return not self._is_known_word(answer, values)

    def replaces_work(self, answer: Answer) -> bool:
        """Whether it is a worked example in front of code that should work out the same."""
        words, result = key_words(answer), answer.results[0]
        is_sum = any(map(NUMBER.fullmatch, words)) and all(map(NUMBER.fullmatch, result))
        is_worked = (is_sum and is_telling(words) and is_telling(result)) or (
            PLACEHOLDERS.intersection(words) or _rearranges_key(answer)
        )
        return bool(is_worked) and self._is_shortcut(answer)

    def _is_known_number(self, answer: Answer, key: str) -> bool:
        """A limit that gives nothing, a status with its reason, or a small number with its name."""
        result = answer.results[0]
        if key in _LIMITS and result == ("0",):
            return True
        if any(map(NUMBER.fullmatch, all_words(result))) or _NUMERAL.fullmatch(result[0]):
            return False
        if re.fullmatch(r"[1-5][0-2]\d", key) and re.fullmatch(r"[A-Z][A-Za-z ]+", result[0]):
            return True
        return float(key) < 32 and not self._is_shortcut(answer)

    def _is_known_word(self, answer: Answer, values: Values) -> bool:
        """A name or a code that the program has reason to know."""
        if not all(map(_NAME_LIKE.fullmatch, values)) or _rearranges_key(answer):
            return False
        is_marker = all(key.match == "part" for key in answer.keys)
        result = answer.results[0]
        names = set(filter(str.isalpha, all_words(values)))
        if is_marker and (names <= set(all_words(result)) or _WELL_KNOWN.issuperset(result)):
            return True
        is_numeral = any(map(_NUMERAL.fullmatch, values))
        if all(re.fullmatch(r"[A-Z]{2,3}|.?", value) for value in values):
            return not is_numeral or not self._is_shortcut(answer)
        return not is_numeral and not self._is_shortcut(answer)

    def _users(self, answer: Answer) -> list[tuple[Node, str]]:
        """The functions that choose the answer, each with an expression that it chooses by."""
        if subjects := [(answer.group, key.subject) for key in answer.keys if key.subject]:
            return subjects
        if answer.group.id not in self._uses:
            self._uses[answer.group.id] = usage.of_table(answer.group, self.source)
        return self._uses[answer.group.id]

    def _selects(self, answer: Answer) -> bool:
        """Whether the key picks from a closed set, or is in a table that an algorithm runs over."""
        users = self._users(answer)
        subjects = [subject for _, subject in users if subject]
        if users and not subjects:
            codes = [syntax.text(function) for function, _ in users]
            return not any(re.search(r"==|[eE]qual|\.get|\.has|find", code) for code in codes)
        is_plain = all(
            re.fullmatch(r"[\w-]+", value) for key in answer.keys for value in key.values
        )
        is_plain = is_plain and all(len(key.values) == 1 for key in answer.keys)
        return is_plain and bool(subjects) and all(map(_SELECTOR.search, subjects))

    def _is_shortcut(self, answer: Answer) -> bool:
        """Whether the answer bypasses code that handles the same input in general."""
        for function, subject in self._users(answer):
            memo = (function.id, subject)
            if subject and memo not in self._computes:
                variables = set(re.findall(r"(?<![.\w])\w+(?!\w*\.\w+$)", subject))
                self._computes[memo] = usage.computes_with(function, variables)
            if self._computes.get(memo):
                return True
        return False


def counts_calls(answer: Answer) -> bool:
    return any(
        re.search(r"(?i)(?<![a-z])call(?!back|er|able)|invo[ck]", key.subject)
        for key in answer.keys
    )
