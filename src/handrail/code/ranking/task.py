"""A task's text, taken apart for searching."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from handrail.core import file_kinds, search_terms
from handrail.edits import regions

LONGEST = 20_000
"""Characters of a task that are read."""
_LONGEST_TITLE = 200
_MOST_QUOTES = 24
_NOISE = re.compile(r"<!--.*?(?:-->|\Z)|^[\w-]+-[Bb]y: [^\n]*", re.DOTALL | re.MULTILINE)
_URL = re.compile(r"https?://\S+")
_VERB = re.compile(r"(?i)^\W*(fix(e[sd])?|feat|bug|perf|refactor|chore|add|improve|update)\b")
_SCOPE = re.compile(r"^(?:\w+\(([^)\n]+)\)!?|\[([^\]\n]+)\]|([\w/., -]{2,40}))(?::\s|(?<=\])\s)")
_CODE_STARTS = ("    ", "\t", ">>>")
_QUOTED = re.compile(r"`([^`\n]{1,120})`|(?<=\w)(?:\.|::|#)(\w+)|\b(\w+)(?=\()")
_MESSAGE = re.compile(r"(?:Error|Exception|Warning|error|panic): ([^\n]{8,200})")
_LITERAL = re.compile(r'`([^`\n]{8,80})`|"([^"\n/]{8,80})"|\b(\w{2,40}(?:[._-]\w{2,40}){1,4})')
_PATH = re.compile(r"[\w@.+/\\:-]+")
_FRAME = re.compile(r'File "([^"\n]+)"|([\w@.+/\\-]{1,300}\.\w{1,4}):\d+')
_FRAME_LINE = re.compile(r'^[ \t]*(File "|at |\S{1,300}:\d+: ).*', re.MULTILINE)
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
        self.text = text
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
        self.scope_terms = Counter(t for name in self.scope for t in search_terms.of_name(name))
        self.title = _words(subject)
        self.title_phrases = _phrases(subject)
        self.words = _words(rest) + _words(prose) + self.title + self.title + self.title
        self.words += _words(" ".join(self.scope))
        self.phrases = _phrases(prose) + _compounds(rest) + self.title_phrases + self.title_phrases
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
