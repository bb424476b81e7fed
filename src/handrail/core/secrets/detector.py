"""The one secret detector, for the commit gate and for redaction.

Plain string searches find the places worth a look, and only then is a pattern compiled, so clean
text does not even import `re`. Time is linear in the length of any text.
"""

from __future__ import annotations

from handrail.core.secrets import shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Span = tuple[str, int, int]

SECRET_WORDS = ("key", "token", "secret", "pass", "pwd", "credential", "auth")
_RUN = b"a" * 32
_BASE64 = bytes(
    ord("a" if chr(code).isalnum() or chr(code) in "+/_-" else " ") for code in range(256)
)

_SENSITIVE_NAMES = (
    *(".env", ".envrc", ".git-credentials", ".htpasswd", ".netrc", ".npmrc", ".pgpass", ".pypirc"),
    *("credentials", "credentials.json", "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"),
    *("kubeconfig", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
)
_SENSITIVE_ENDS = (".env", ".jks", ".kdbx", ".key", ".keystore", ".p12", ".pem", ".pfx", ".ppk")
_SENSITIVE_FOLDERS = (".aws", ".gnupg", ".kube", ".ssh")


class Match:
    """Where a secret is. It holds no more of the secret than may be shown."""

    __slots__ = ("end", "pattern", "prefix", "start")

    def __init__(self, pattern: str, start: int, end: int, text: str) -> None:
        self.pattern = pattern
        self.start = start
        self.end = end
        self.prefix = text[start : start + min(4, (end - start) // 2)]


def scan(text: str, *, eager: bool = False) -> list[Match]:
    """The secrets in `text`, in order and not overlapping.

    `eager` is for redaction, where a miss costs more than a false alarm: it also takes stand-ins
    in a vendor's shape, and weak passwords.
    """
    matches: list[Match] = []
    # Of two that start together, the sort keeps the more specific one first.
    for pattern, start, end in sorted(_spans(text, eager), key=lambda span: span[1]):
        if matches and start < matches[-1].end:
            matches[-1].end = max(end, matches[-1].end)
        else:
            matches.append(Match(pattern, start, end, text))
    return matches


def is_sensitive_path(path: str) -> bool:
    """Whether a file of this name usually holds secrets, so that its content is best not copied."""
    *folders, name = path.lower().split("/")
    if name.endswith((".example", ".sample", ".template", ".dist", ".pub")):
        return False
    return (
        name in _SENSITIVE_NAMES
        or name.startswith(".env.")
        or name.endswith((*_SENSITIVE_ENDS, ".tfstate", ".tfvars"))
        or any(folder in _SENSITIVE_FOLDERS for folder in folders)
    )


def places(text: str, *needles: str) -> list[int]:
    found = []
    for needle in needles:
        at = text.find(needle)
        while at >= 0:
            found.append(at)
            at = text.find(needle, at + len(needle))
    return sorted(found)


def _spans(text: str, eager: bool) -> Iterator[Span]:
    if len(text) < 10:
        return
    yield from _prefixed(text, eager)
    lower = text.replace("İ", "I").lower()  # the one letter that would grow, and shift the offsets
    keys, runs = places(text, "-----BEGIN "), _runs(text)
    logins = places(text, "://", " -u ", " --user ") if "@" in text or "curl" in text else []
    headers, names = places(lower, "bearer ", "authorization"), places(lower, *SECRET_WORDS)
    if logins or headers or names:
        from handrail.core.secrets import named

        yield from named.in_logins(text, logins, eager) if logins else ()
        yield from named.in_headers(text, headers, eager) if headers else ()
        yield from named.assigned(text, names, eager) if names else ()
    if keys or runs:
        from handrail.core.secrets import opaque

        yield from opaque.private_keys(text, keys, eager) if keys else ()
        yield from opaque.random_strings(text, runs)


def _prefixed(text: str, eager: bool) -> Iterator[Span]:
    for pattern, (prefixes, rest) in shapes.PREFIXED.items():
        for prefix in prefixes:
            if prefix not in text:
                continue
            done = 0
            for start in places(text, prefix):
                if start < done or not _starts_word(text, start):
                    continue
                import re

                from handrail.core.secrets import values

                if found := re.compile(rest, re.ASCII).match(text, start + len(prefix)):
                    done, body = found.end(), found[0]
                    if not values.is_name(body) and (eager or not values.is_placeholder(body)):
                        yield pattern, start, done


def _starts_word(text: str, at: int) -> bool:
    """An escape such as `\\n` or `%3D` ends a word too."""
    before = text[max(0, at - 3) : at].rjust(3)
    return (
        not (before[2].isascii() and before[2].isalnum()) or before[1] == "\\" or before[0] == "%"
    )


def _runs(text: str) -> list[tuple[int, int]]:
    """Stretches of 32 or more base64 characters. A plain digest or UUID is not worth a look."""
    mask = text.encode("ascii", "replace").translate(_BASE64) + b" "
    runs, end = [], 0
    while (start := mask.find(_RUN, end)) >= 0:
        end = mask.find(b" ", start)
        if len(set(text[start:end])) > 20:
            runs.append((start, end))
    return runs
