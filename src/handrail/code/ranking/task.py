"""A task's text, taken apart for searching."""

from __future__ import annotations

import math
import re
from collections import Counter
from itertools import pairwise

from handrail.core import file_kinds, search_terms
from handrail.edits import regions

LONGEST = 20_000
"""Characters of a task that are read."""
_LONGEST_TITLE = 200
_OPENING_WORDS = 40
_MOST_QUOTES = 24
_MOST_REFERENCES = 8
_NOISE = re.compile(r"<!--.*?(?:-->|\Z)|^[\w-]+-[Bb]y: [^\n]*", re.DOTALL | re.MULTILINE)
_FORM_LINE = re.compile(
    r"(?im)^(#+ |\*\*).{0,30}(descri|expect|actual|repro|version|environ|summar|happen).{0,30}$"
    r"|^[-*] \[x\] .*"
)
_VERSION_LINE = re.compile(r"(?m)^.{1,40}[ :=]v?(\d+\.\d[\w.+-]{0,30}|None)[ |]{0,20}$")
_URL = re.compile(r"https?://\S+")
_VERB = re.compile(r"(?i)^\W*(fix(e[sd])?|feat|bug|perf|refactor|chore|add|improve|update)\b")
_SCOPE = re.compile(r"^(?:\w+\(([^)\n]+)\)!?|\[([^\]\n]+)\]|([\w/., -]{2,40}))(?::\s|(?<=\])\s)")
_CODE_STARTS = ("    ", "\t", ">>>")
_QUOTED = re.compile(r"`([^`\n]{1,120})`|(?<=\w)(?:\.|::|#)(\w+)|\b(\w+)(?=\()")
_MESSAGE = re.compile(r"(?:Error|Exception|Warning|error|panic): ([^\n]{8,200})")
_LITERAL = re.compile(r'`([^`\n]{8,80})`|"([^"\n/]{8,80})"|\b(\w{2,40}(?:[._-]\w{2,40}){1,4})')
_PATH = re.compile(r"[\w@.+/\\:-]+")
_FRAME = re.compile(r'File "([^"\n]+)"|([\w@.+/\\-]{1,300}\.\w{1,4})(?::\d+| in \w+\()')
_FRAME_LINE = re.compile(r'^[ \t]*(File "|at |\S{1,300}:\d+: ).*', re.MULTILINE)
_REFERENCE = re.compile(r"(?:#|/pull/|/issues/)(\d{3,4})\b|\b([0-9a-f]{7,40})\b")
_CLAUSE_END = re.compile(r"(?i)[,.;] | (?:and|then|with|for example) ")
_ABOUT = {
    "test": re.compile(
        r"(?i)\b(flaky|(add|write|fix|update|more|missing)( \w+){0,2} tests?)\b|^tests?\b"
    ),
    "doc": re.compile(r"(?i)\b(docs?|documentation|document|readme|changelog|guide|tutorial)\b"),
    "example": re.compile(r"(?i)\b(examples?|demo|benchmarks?)\b"),
    "other": re.compile(r"(?i)\b(ci|workflow|docker\w*|makefile|bump|dependenc\w+|ya?ml|toml)\b"),
}


class Task:
    def __init__(self, text: str) -> None:
        text = _NOISE.sub("", "\n".join(text[:LONGEST].splitlines())).strip()
        self.text = text = _without_form(text)
        plain = _URL.sub(" ", text)
        title = plain.strip().partition("\n")[0][:_LONGEST_TITLE]
        rest = plain.strip()[len(title) :]
        prose = "\n".join(
            " " if fenced or line.startswith(_CODE_STARTS) else line
            for line, fenced in regions.fenced_lines(rest)
        )
        scope = _SCOPE.match(title)
        subject = _VERB.sub("", title[scope.end() :].lstrip() if scope else title)
        self.scope = search_terms.names(_VERB.sub("", scope[scope.lastindex or 0])) if scope else []
        """The words of a prefix such as `fix(router):` or `net/http:`."""
        self.scope_terms = _terms(" ".join(self.scope))
        self.title = _words(subject)
        self.title_phrases = _phrases(subject)
        prose_words = _words(prose)
        self.words = _words(rest) + prose_words + self.title + self.title + self.title
        self.words += _words(" ".join(self.scope))
        self.phrases = _phrases(prose) + _compounds(rest) + self.title_phrases + self.title_phrases
        self.headline = self.title | self.title_phrases
        self._prose = prose_words + _compounds(prose)
        self._opening = _terms(" ".join(prose.split()[:_OPENING_WORDS]))
        self._marked = _terms(" ".join(f"{title} {prose}".split("`")[1::2]))
        self.whole_names = set(map(search_terms.joined, set(search_terms.names(plain))))
        """The terms that stand alone somewhere, and not only as parts of longer names."""
        self.references = ["".join(two) for two in _REFERENCE.findall(text)[:_MOST_REFERENCES]]
        """Numbers of issues and pull requests, and commit ids."""
        self.title_names = list(dict.fromkeys([*self.scope, *search_terms.names(subject)]))
        self.code_names = _code_names(plain)
        """Identifiers, as opposed to English words, with how often each occurs."""
        self.quotes = _quotes(subject, plain)
        """Text that a file may hold just as it is: messages, code, and the title's wording."""
        self.prose_names = set(search_terms.names(prose))
        said = _FRAME_LINE.sub(" ", f"{title}\n{prose}")
        self.paths = _paths(said)
        """What could be paths or dotted modules in its sentences, leaving out pasted output."""
        frames = [(a or b).replace("\\", "/") for a, b in _FRAME.findall(text)]
        self.frames = frames[::-1] if "most recent call last" in text else frames
        """The files of a stack trace, the innermost first."""
        # In "fix the rounding and add a test", the test is not what the task is about.
        clause = _CLAUSE_END.split(title)[0]
        self.roles = {role for role, pattern in _ABOUT.items() if pattern.search(clause)}
        """The kinds of file, besides source code, that the task says it is about."""

    def stress(self, term: str) -> float:
        """How much the writer makes of a term. Pasted code and output count for little."""
        places = (self.headline, self.scope_terms, self._opening, self._marked)
        return 0.3 + math.log1p(self._prose[term]) + sum([term in place for place in places])


def _without_form(text: str) -> str:
    """A bug report less its form's headings, ticked boxes and lists of installed versions."""
    title, _, rest = text.partition("\n")
    kept = [
        paragraph
        for paragraph in _FORM_LINE.sub("", rest).split("\n\n")
        if len(_VERSION_LINE.findall(paragraph)) < max(3, paragraph.count("\n") / 3)
    ]
    return title + "\n" + "\n\n".join(kept)


def _terms(text: str) -> Counter[str]:
    return Counter(term for name in search_terms.names(text) for term in search_terms.of_name(name))


def _words(text: str) -> Counter[str]:
    found = [word for name in search_terms.names(text) for word in search_terms.words(name)]
    bare = (word.rstrip("0123456789") for word in found if word[-1].isdigit())
    return Counter(found + [word for word in bare if len(word) > 2])


def _compounds(text: str) -> Counter[str]:
    return Counter(
        search_terms.joined(name)
        for name in search_terms.names(text)
        if len(search_terms.parts(name)) > 1
    )


def _phrases(text: str) -> Counter[str]:
    parts = [part for name in search_terms.names(text[:1500]) for part in search_terms.parts(name)]
    kept = [part for part in parts if part not in search_terms.STOP_WORDS and len(part) > 1]
    return _compounds(text) | Counter(search_terms.pairs(kept))


def _code_names(text: str) -> Counter[str]:
    quoted = set(search_terms.names(" ".join(map("".join, _QUOTED.findall(text)))))
    return Counter(
        name
        for name in search_terms.names(text)
        if len(name) > 2 and (name in quoted or len(search_terms.parts(name)) > 1)
    )


def _quotes(title: str, text: str) -> list[str]:
    found = [
        " ".join(pair)
        for pair in pairwise(title.split())
        if search_terms.STOP_WORDS.isdisjoint(pair)
    ]
    for message in _MESSAGE.findall(text)[:3]:
        words = message.split()
        found += [" ".join(words[at : at + 3]) for at in range(0, min(9, len(words) - 1), 2)]
    found += ["".join(groups) for groups in _LITERAL.findall(text)]
    return [quote for quote in dict.fromkeys(found) if len(quote) >= 8][:_MOST_QUOTES]


def _paths(text: str) -> list[str]:
    found = []
    for word in _PATH.findall(text):
        word = re.sub(r"(:\d+)+$", "", word[:300].strip(".:-")).replace("\\", "/")
        if "/" in word or "." in word:
            found.append(word)
        if "/" not in word and ("." in word or "::" in word) and not file_kinds.is_code(word):
            found.append(word.replace("::", "/").replace(".", "/"))
    return list(dict.fromkeys(found))[:150]
