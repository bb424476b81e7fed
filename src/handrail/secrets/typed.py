"""Secrets as people type them: after a program's password flag, or named in a sentence.

These are for redaction only. Documentation is full of both, with made-up values.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from handrail.secrets import shapes, values

Span = tuple[str, int, int]

# A command's words up to a flag. It may go on over lines, but not past `|`, `;` or `&&`.
_ARGUMENTS = r"""(?:[ \t]{1,9}+(?:\\\r?\n[ \t]{0,40}+)?[^\s|;&`]{1,200}+){0,24}?"""
_GAP = r"[ \t]{1,9}+(?:\\\r?\n[ \t]{0,40}+)?"
_PASSWORD = r"""(?:\\?"([^"\n]{1,200}?)\\?"|'([^'\n]{1,200})'|(?!-)([^\s"'`]{1,200}+))"""
_PORTS = r"(?:[\d.]+:)+\d+"  # of a container that is named for the program

_NAME = r"(?:key|token|secret|password|passphrase|credential)s?"
_VALUE = r"""["'`*]{0,2}+(?P<value>[\w+/-]{20,200}+={0,2})"""
_NAMED_BEFORE = rf"""{_NAME}["'`*]{{0,3}}+(?P<between>(?:[ ]\(?[\w'-]{{1,19}}+\)?){{0,6}}?)
    \s{{0,3}}+[:=,(—-]?\s{{0,3}}+{_VALUE}"""
_NAMED_AFTER = rf"""(?<![\w+/-]){_VALUE}["'`*]{{0,2}}[ ](?:is|as|for|\()[ ]?(?:the|my|our|your)[ ]
    (?P<between>(?:[\w-]{{1,19}}[ ]){{0,3}}?){_NAME}\b(?![ ](?:fix|change|commit))"""
_NO_SECRET = (
    r"(?i)(?<![a-z])(?:cache|primary|foreign|public|publishable|idempotency|sort|partition|object"
    r"|commits?|sha\d*|md5|hash|digest|checksum|fingerprint|rev|revision|tree|ids?|file|path)(?![a-z])"
)
_BEFORE_A_COMMIT = ("in", "at", "by", "since", "from", "of", "on", "see", "before", "after")


def after_flags(text: str, lower: str) -> Iterator[Span]:
    for programs, flag in shapes.PASSWORD_FLAGS:
        if not any(program in lower for program in programs):
            continue
        names = "|".join(programs)
        pattern = rf"(?<![\w-])(?i:{names})[\w.-]{{0,12}}+{_ARGUMENTS}{_GAP}{flag}{_PASSWORD}"
        for found in re.finditer(pattern, text):
            start, end = found.span(group := found.lastindex or 0)
            if group == 3:
                end = start + len(found[3].partition("\\n")[0].rstrip(".,;:)"))
            value = text[start:end]
            if value and not (values.is_reference(value) or re.fullmatch(_PORTS, value)):
                yield "command-password", start, end


def in_sentences(text: str, starts: list[int]) -> Iterator[Span]:
    """A random value that is called a key or the like. `starts` are the places of such words."""
    before, after = (re.compile(one, re.I | re.X) for one in (_NAMED_BEFORE, _NAMED_AFTER))
    for start in starts:
        lead = text[max(0, start - 14) : start]
        if re.search(rf"{_NO_SECRET}[\W_]?$", lead):
            continue
        if lead[-1:].isalpha() and not (text[start].isupper() or lead.lower().endswith("api")):
            continue  # as in `monkey`
        found = before.match(text, start)
        if found and found["between"].rpartition(" ")[2] in _BEFORE_A_COMMIT:
            continue
        if not found and re.search(r"(?:the|my|our|your) ", text[max(0, start - 45) : start]):
            found = after.search(text, max(0, start - 150), start + 24)
        if found and not re.search(_NO_SECRET, found["between"]) and _is_opaque(found["value"]):
            yield "named-secret", *found.span("value")


def _is_opaque(value: str) -> bool:
    if value.startswith(shapes.PUBLIC_PREFIXES) or values.is_labelled_hash(value):
        return False
    if values.is_hex(value) or values.is_uuid(value):
        return True
    longest = max(re.split(r"[_/-]", value), key=len)
    return values.is_random(longest) and any(map(str.isdigit, longest))
