"""Keeping secrets out of contracts, which are committed and quoted in receipts and reports."""

import re
from collections.abc import Iterable

from handrail.core.errors import Refused
from handrail.secrets import detector, values

REMEDY = (
    "Keep the value in the environment that you start your agent from, and name the variable in "
    "the command instead, in single quotes: --check 'TOKEN=$MY_TOKEN make test'."
)
_REMOTE_HOST = re.compile(r"@(?!127\.|0\.0\.0\.0|[\w.-]*(localhost|docker\.internal)\b)[\w-]+\.\w")
_STOCK_PASSWORDS = ("guest", "pass", "password", "postgres", "root", "secret", "test")


def find(text: str) -> list[detector.Match]:
    """The secrets in a text. A weak password counts too where it opens another machine."""
    found = detector.scan(text)
    starts = {match.start for match in found}
    for match in detector.scan(text, eager=True) if "://" in text else []:
        password = text[match.start : match.end]
        is_stand_in = password.lower() in _STOCK_PASSWORDS or values.is_placeholder(password)
        if match.start not in starts and _REMOTE_HOST.match(text, match.end) and not is_stand_in:
            found.append(match)
    return found


def _typed(text: str) -> list[detector.Match]:
    """Passwords after a program's flag, and keys named in a sentence, less the stand-ins."""
    return [
        match
        for match in detector.scan(text, eager=True)
        if match.pattern in ("command-password", "named-secret")
        and text[match.start : match.end].lower() not in _STOCK_PASSWORDS
        and not values.is_made_up(text[match.start : match.end])
    ]


def refuse(what: str, texts: Iterable[str]) -> None:
    """`what` names the texts, as in "A check"."""
    for text in texts:
        if found := find(text) or _typed(text):
            message = f"{what} holds a secret ({found[0].pattern}), which a contract would publish."
            raise Refused("secret-in-contract", f"{message} Nothing was written.", hint=REMEDY)
