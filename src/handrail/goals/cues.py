"""English wording that shows that a turn is the person's to end. It decides no verdict."""

import re

from handrail.core.lazy_pattern import LazyPattern

_CLOSING_CHARS = 1200
_TRAILING_LINES = 8
_CODE = LazyPattern(r"```.*?(?:```|\Z)|`[^`\n]*`|^ *>.*?$", re.DOTALL | re.MULTILINE)
_QUESTION = LazyPattern(r"(?:[^.!?\uff1f\n]|\.(?=\w))*[?\uff1f](?=[\s*_\")]|$)")
_OPTION = LazyPattern(r"\s*(?:[-*•]|\(?\w[.)])\s")
_LEAVE = r"(?:i|we|me to) (?:continue|proceed|go on|go ahead|carry on|keep going)"
_COURTESY = LazyPattern(
    r"\b(?:any(?:thing)? (?:else|more|other|further|questions)|what(?:'s| is)? next"
    rf"|{_LEAVE}"
    r"|makes? sense|(?:looks?|sounds?) (?:good|right|ok)|(?:that|this) help)"
    r"|^\W*(?:ok(?:ay)?|right|continue|proceed)\W*$",
    re.IGNORECASE,
)
_OFFER = LazyPattern(r"\b(?:(?:want|like) me to|shall i|should i also)\b", re.IGNORECASE)
_DONE = LazyPattern(
    r"(?:^|[.!] )\W{0,20}(?:all )?(?:done|fixed|finished)[.!]"
    r"|(?:^|[.!,;] |and )\W{0,20}(?:all |the ){1,3}"
    r"(?:\d+ )?(?:tests|checks) (?:now |are )*(?:pass|green)"
    r"|\bgoal is (?:now )?(?:met|complete|done)",
    re.IGNORECASE | re.MULTILINE,
)
_WAITS = LazyPattern(
    r"\b(?:wait(?:ing)?|still (?:running|going)|(?:once|when|until) [^.\n]{1,60} "
    r"(?:finish|complete|end|is done|are done))",
    re.IGNORECASE,
)
_NO_EDITS = LazyPattern(
    r"\b(?:(?:edit|change|modify|touch) nothing(?! (?:else|but|in|under|outside|except))"
    r"|(?:do not|don['\u2019]t|without) (?:edit|chang|modify|touch|implement|writ)\w* "
    r"(?:(?:anything|any (?:files?|code))(?: yet)?|(?:it )?yet)\s*(?:[.,;!]|$)"
    r"|(?:no (?:edits|changes|code)) yet|(?:just|only) (?:plan|explain)|plan only)"
    r"|\A\s*(?:what|why|where|which|who|how)\b[^.!\n]*\?\s*\Z",
    re.IGNORECASE | re.MULTILINE,
)


def asks_owner(message: str) -> bool:
    """Whether a reply ends on a question that the work depends on.

    Asking for leave to go on is none, and neither is an offer of more after "done".
    """
    return any(
        " or " in question or not (_COURTESY.search(question) or _OFFER.search(question))
        for question in _open_questions(message)
    )


def awaits_answer(message: str) -> bool:
    """Whether a reply stops short of "done" on a question, be it only for leave to go on."""
    asks_leave = any(re.search(rf"(?i)\b{_LEAVE}", each) for each in _open_questions(message))
    return asks_leave or asks_owner(message)


def _open_questions(message: str) -> list[str]:
    """Those that close a reply which does not say that the work is done."""
    if "?" not in message and "\uff1f" not in message:
        return []
    prose = _CODE.sub("code", message)
    lines = [line for line in prose[-_CLOSING_CHARS:].splitlines() if line.strip()]
    lines = lines[-_TRAILING_LINES:]
    told = [number for number, line in enumerate(lines) if not _OPTION.match(line)]
    closing = "\n".join(lines[told[-2:][0] if told else 0 :])
    return [] if _DONE.search(prose) else _QUESTION.findall(closing)


def says_waiting(message: str) -> bool:
    return bool(_WAITS.search(message[-_CLOSING_CHARS:])) and not _DONE.search(message)


def wants_no_edits(prompt: str) -> bool:
    """Whether the person asked for a plan or an answer, and not yet for the work."""
    return bool(_NO_EDITS.search(prompt[-_CLOSING_CHARS:]))
