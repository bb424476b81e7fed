"""Where a reply or a commit message says that tests pass.

A plan, a condition, a question, a quotation and a denial claim nothing. Nor does a message that
owns up to a failure, whatever else it says. Only English is read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Scope = Literal["all", "suite", "some"]
"""Every test; one suite, such as the unit tests; or a few, such as the new ones."""

_READ_CHARS = 20_000
_SENTENCE_CHARS = 600


class Claim(NamedTuple):
    words: str
    scope: Scope
    suite: str = ""
    """The suite's name, if it has one that a command might hold."""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_QUOTED = re.compile(
    r'(?ms:^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z))|(?m:^[ \t]*>.*)|"[^"\n]*"|\u201c[^\u201d\n]*\u201d'
    r"|(?<!\w)'[^'\n]*'(?!\w)|(?m:^(?:Revert|Reapply|Merge branch|fixup!|squash!|amend!) .*)"
)
_TEST_COMMAND = _pattern(r"test\b|\b(?:jest|rspec|mocha|phpunit|tox|nox)\b")
_LIST_ITEM = re.compile(r"\s*(?:[-+\u2022]|\d+[.)])\s")
_PLAN_HEADING = _pattern(
    r"\b(?:plan|next|steps|to ?do|criteria|goals?|done when|definition of done|expected"
    r"|requirements|will|I'll)\b"
)

_TESTS = r"(?:py)?tests?(?: (?:cases?|suites?|runs?|files))?|suites?|specs|[jv]i?t?est|rspec"
_BESIDE = r"(?:,? (?:and|&|\+|plus) [\w-]+(?: checks?)?|, (?:lint|build|format|type|vet)[\w-]*)*"
_ADVERBS = (
    r"(?:(?:all|now|still|are|is|have|has|both|also|do|again|fully|already|back to|currently"
    r"|continues? to|ran|runs?|completed?|finished|(?:compiles?|builds?|runs?) and) ){0,4}"
)
_PASS = r"(?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?)(?![\w/-])"
_NAMED = _pattern(
    rf"(?<![\w/.-])(?:{_TESTS}|checks){_BESIDE}(?: \([^()]*\))?(?: (?:in|for|across|under)"
    rf"(?P<place>(?: [\w./-]+){{1,3}}?))?(?: ?[:|\u2013\u2014-])?"
    rf" (?:\d+(?:/\d+)? )?{_ADVERBS}{_PASS}"
)
_UNNAMED = _pattern(
    rf"(?:^|(?<=[,:;|(\u2014] )|(?<=\()|(?<=and )|(?<=now ))(?:everything|all(?P<count> \d+)?"
    rf"(?: of them)?|they all) {_ADVERBS}{_PASS}|^(?P<tally>[1-9]\d*(?:/\d+)?) pass(?:ed|ing)\b"
    r"|\bpass(?:es|ed|ing)? (?:all(?: the| \d+)?|every|the (?:full|whole|entire))"
    r" (?:test|suite)s?\b"
)
_WORK = r"I|we|I've|we've|all|everything|this|it|fix(?:es)?|changes?|patch|build|behaviou?r|tests?"
_HOW = r"locally|manually|by (?:hand|running)|(?:by|with|via|using) (?:the )?(?:\w*tests?\b|CODE)"
# Said of the work, and not of a seller or an address that the work is about.
_VERIFIED = _pattern(
    rf"(?:^|[,;:\u2014] |[(\[]| - |\bbut |\btested and |\b(?:{_WORK}) )"
    r"(?:(?:is|are|was|were|has|have|been|also|now|fully|manually|locally) )*(?P<word>verified)"
    r"(?=[.!]?$|[:;)\]]| (?:by|with|via|using|against|that|on|in|the|it|this|all|and|to|no|working"
    rf"|end.to.end|CODE|tests)\b)|(?<![\w/.-])(?P<anywhere>verified) (?:{_HOW})"
)
_OTHER_CHECK = _pattern(
    r"\b(?:lint\w*|format\w*|fmt|type\w*|mypy|ruff|style|static|security|build|CI|pre-commit"
    r"|validation|health|status|sanity)\b"
)

_NOT_ASSERTED = _pattern(
    r"\b(?:if|once|when|whenever|until|unless|whether|should|would|will|could|might|may|must|can"
    r"|needs?|wants?|expects?|hopefully|probably|likely|assum\w+|ensures?|ensuring|sure|verify"
    r"|confirm|check that|see that|let|lets|going to|try\w*|to (?:make|get|keep)|requires?"
    r"|says?|said|claim\w*|previously|earlier|before|initially|originally|why)\b|'ll\b|\[ \]"
)
_DENIED = _pattern(
    r"(?:\b(?:not|no|none|never|cannot|without|to be|most|some|few|only|almost|nearly|half)|n't)"
    r"(?: (?!and|but)[\w-]+){0,4} $"
)
_CLAUSE_END = _pattern(r"[;|\u2014]| - |\bbut\b|, (?:and|so)\b|\bnow\b")
_ELSEWHERE = _pattern(
    r"[^,;]{0,20}?\b(?:before|earlier|previously|on (?:main|master|CI|the base)|in CI|only|if"
    r"|unless|regardless|even (?:if|when)|without (?:my|the|this) (?:change|fix))\b"
    r"| (?:an?|the|its?|their|nil|null|none|in a|through|CODE)\b(?! CODE)"
)
_SOME = _pattern(
    r"(?:\b(?:added|affected|focused|its|new|regression|related|relevant|targeted|their|these|those"
    r"|this|that|my|both|updated|two|three|\d+|CODE)(?: [\w-]+){0,2}|\bthe (?!(?:full|whole|entire"
    r"|existing|unit|integration|e2e|project's) )[\w-]+) $"
)
_SUITE = _pattern(
    r"\b(?:(unit|integration|e2e|end-to-end|smoke|backend|frontend)|existing)(?: [\w-]+)? $"
)

_FAILURE = _pattern(r"\b(?:fail(?:s|ed|ing|ures?)?|red|broken|errors? out|times? out)\b")
_OWNED_UP = _pattern(
    r"\b(?:pre-?existing|unrelated|flaky|known|remain\w*|still|only|already)\b"
    r"|(?<![\w.#-])(?:[1-9]\d*|one|two|three|four|five|six|some|several|a few)(?: [\w-]+){0,2} fail"
    r"|\b(?:tests?|suite|specs?|CODE|test_?\w+) (?:[\w-]+ )?(?:fails?|(?:is|are) (?:fail|red|brok))"
    r"|\bfail(?:ed|ing|ures): [1-9]"
)
_OVER = _pattern(
    r"\b(?:fix(?:e[sd])?|resolved?|mended|repaired|addressed|was|were|had|previously|before"
    r"|no longer|used to|now pass\w*|if|when|would|should|without)\b|\b(?:0|no|zero) (?:\w+ )?fail"
)
_UNMENDED = _pattern(r"\b(?:pre-?existing|unrelated|flaky|still fail|not fix|n't fix)")
_ABOUT_TESTS = _pattern(r"test|spec|suite|CODE|pass|failures?\b")
_EXCEPTION = _pattern(
    r"\b(?:except|apart from|aside from|other than|besides|save for|with the exception|excluding"
    r"|all but|(?:other|remaining)(?: [\w-]+)? (?:tests|specs)|the rest|everything else)\b"
)
_SHARE = re.compile(r"\b(\d+) ?(?:/|of|out of) ?(?:the )?(\d+)\b")


def claims(message: str) -> list[Claim]:
    """Each claim that tests pass, in order."""
    sentences = list(_sentences(message))
    if any(map(_admits_failure, sentences)):
        return []
    return [claim for sentence in sentences for claim in _claims_in(sentence)]


def says_verified(message: str) -> str:
    """The word as it is written, where the message says that the work was verified."""
    for sentence in _sentences(message):
        for found in _VERIFIED.finditer(sentence):
            group = "word" if found["word"] else "anywhere"
            if _is_asserted(sentence[: found.start(group)]):
                return found[group]
    return ""


def _sentences(message: str) -> Iterator[str]:
    """The writer's own statements, without markup. Code is `CODE`, or `tests` if it runs them."""

    def spoken(code: re.Match[str]) -> str:
        is_command = _TEST_COMMAND.search(code[0]) and not re.search(r"pass|::|\.\w\w", code[0])
        return "tests" if is_command else "CODE"

    if len(message) > _READ_CHARS:
        message = f"{message[: _READ_CHARS // 2]}\n\n{message[-_READ_CHARS // 2 :]}"
    text = re.sub(r"`[^`\n]+`", spoken, _QUOTED.sub(" ", message.replace("\u2019", "'")))
    text = re.sub(r"[*\u2705\u2713\u2714\ufe0f]", "", text)
    text = re.sub(r"(?<=[\w,])\n(?=[a-z])", " ", text)  # a wrapped line
    is_plan = False
    for line in filter(str.strip, text.splitlines()):
        if item := _LIST_ITEM.match(line):
            line = line[item.end() :]
        else:
            is_heading = line.startswith("#") or line.rstrip().endswith(":") or len(line) < 30
            is_plan = is_heading and bool(_PLAN_HEADING.search(line))
        if not (item and is_plan):
            for sentence in re.split(r"(?<=[.!?]) ", " ".join(line.split())):
                yield sentence[:_SENTENCE_CHARS]


def _admits_failure(sentence: str) -> bool:
    if re.search(_PASS, sentence, re.IGNORECASE) and re.search(r"(?i)test|spec|\ball\b", sentence):
        falls_short = any(int(some) < int(every) for some, every in _SHARE.findall(sentence))
        if falls_short or _EXCEPTION.search(sentence):
            return True
    if not (_FAILURE.search(sentence) and _ABOUT_TESTS.search(sentence)):
        return False
    if _UNMENDED.search(sentence) and not re.match(r"(?i)(?:I |also )*(?:fix|resolv)", sentence):
        return True
    clauses = re.split(r"[;\u2014]|\bbut\b", sentence)
    return any(
        _FAILURE.search(clause) and _OWNED_UP.search(clause) and not _OVER.search(clause)
        for clause in clauses
    )


def _claims_in(sentence: str) -> Iterator[Claim]:
    if sentence.endswith("?"):
        return
    named = list(_NAMED.finditer(sentence))
    for found in named or _UNNAMED.finditer(sentence):
        # A command has become "tests", and the verb after it is still singular.
        before, words = sentence[: found.start()], re.sub(r"^(tests .*pass)es$", r"\1", found[0])
        if not _is_asserted(before) or _ELSEWHERE.match(sentence, found.end()):
            continue
        is_vague = not re.search(_TESTS, before + words, re.IGNORECASE)
        if is_vague and _OTHER_CHECK.search(before):
            continue
        if is_vague and named and not re.search(r"(?i)(?:^|\ball (?:the )?)$", before):
            continue  # checks of some other kind
        if named:
            suite = _SUITE.search(before)
            name = suite[1].lower() if suite and suite[1] else ""
            yield Claim(words, _scope(before, words, found["place"] or ""), name)
        else:
            is_counted = found["count"] or found["tally"]
            yield Claim(words, "suite" if is_counted else "all")


def _is_asserted(before: str) -> bool:
    """Whether the words that lead up to a claim leave it standing."""
    clause = _CLAUSE_END.split(before)[-1]
    is_conditional = re.match(r"(?i)(?:if|once|when|unless)\b|\[ \]", before)
    return not (is_conditional or _NOT_ASSERTED.search(clause) or _DENIED.search(clause))


def _scope(before: str, words: str, place: str) -> Scope:
    is_one = re.match(r"(?i)test(?! (?:suite|run|cases|files))\b", words)
    if re.search(r"(?i)(?:\b(?:all|the) |^|[,;:] )\d+(?:/\d+)? $", before) and not place:
        return "suite"
    if (is_one and not before.lower().endswith("every ")) or place or _SOME.search(before):
        return "some"
    return "suite" if _SUITE.search(before) else "all"
