"""The one secret detector, for the commit gate and for redaction.

Plain string searches find the places worth a look, and only then is a pattern compiled, so clean
text does not even import `re`. Time is linear in the length of any text.
"""

from __future__ import annotations

from handrail.secrets import shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Span = tuple[str, int, int]

SECRET_WORDS = ("key", "token", "secret", "pass", "pwd", "credential", "auth")
_BY_PREFIX = {
    prefix: (pattern, rest)
    for pattern, (prefixes, rest) in shapes.PREFIXED.items()
    for prefix in prefixes
}
_WORTH_RE2 = 500_000
_PROGRAMS = [program for programs, _ in shapes.PASSWORD_FLAGS for program in programs]
_LONG_WORD = b"a" * 20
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


def scan(text: str, *, eager: bool = False, certain: bool = False) -> list[Match]:
    """The secrets in `text`, in order and not overlapping.

    `eager` is for redaction, where a miss costs more than a false alarm: it also takes stand-ins
    in a vendor's shape, weak passwords, and what `typed` finds. `certain` is for whole trees: it
    takes only vendors' shapes, private keys and passwords in URLs.
    """
    matches: list[Match] = []
    # Of two that start together, the sort keeps the more specific one first.
    for pattern, start, end in sorted(_spans(text, eager, certain), key=lambda span: span[1]):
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


def _spans(text: str, eager: bool, certain: bool) -> Iterator[Span]:
    if len(text) < 10:
        return
    yield from _prefixed(text, eager)
    guessable = "" if certain else text
    lower = guessable.replace("İ", "I").lower()  # the one letter that would grow, shifting offsets
    keys, runs = places(text, "-----BEGIN "), _runs(guessable)
    logins = places(text, "://") if "@" in text else []
    logins += places(guessable, " -u ", " --user ") if "curl" in guessable else []
    headers, names = places(lower, "bearer ", "authorization"), places(lower, *SECRET_WORDS)
    if logins or headers or names:
        from handrail.secrets import named

        yield from named.in_logins(text, logins, eager) if logins else ()
        yield from named.in_headers(text, headers, eager) if headers else ()
        yield from named.assigned(text, names, eager) if names else ()
    if eager:
        yield from _typed(text, lower, names)
    if keys or runs:
        from handrail.secrets import opaque

        yield from opaque.private_keys(text, keys, eager) if keys else ()
        yield from opaque.random_strings(text, runs)


def _typed(text: str, lower: str, names: list[int]) -> Iterator[Span]:
    has_flag = " -" in text or "\t-" in text or "identified " in lower
    has_program = has_flag and any(program in lower for program in _PROGRAMS)
    names = [at for at in names if _LONG_WORD in _mask(text[max(0, at - 150) : at + 170])]
    if has_program or names:
        from handrail.secrets import typed

        yield from typed.after_flags(text, lower) if has_program else ()
        yield from typed.in_sentences(text, names) if names else ()


def _mask(text: str) -> bytes:
    """An `a` for each of base64's characters, and a space for any other."""
    return text.encode("ascii", "replace").translate(_BASE64)


def _prefixed(text: str, eager: bool) -> Iterator[Span]:
    done = 0
    for start, prefix in _PREFIXES.places(text):
        if start < done or not _starts_word(text, start):
            continue
        import re

        from handrail.secrets import values

        pattern, rest = _BY_PREFIX[prefix]
        if found := re.compile(rest, re.ASCII).match(text, start + len(prefix)):
            if values.is_name(found[0]):
                continue
            done = found.end()
            if eager or not values.is_placeholder(found[0]):
                yield pattern, start, done


class _Prefixes:
    """Finds vendors' prefixes with a search for each, until one pass of RE2 repays loading it."""

    def __init__(self) -> None:
        self._all = list(_BY_PREFIX)
        self._seen = 0
        self._set: Any = None

    def places(self, text: str) -> list[tuple[int, str]]:
        found = [(at, prefix) for prefix in self._present(text) for at in places(text, prefix)]
        return sorted(found, key=lambda place: place[0])

    def _present(self, text: str) -> list[str]:
        self._seen += len(text)
        if self._seen < _WORTH_RE2:
            return [prefix for prefix in self._all if prefix in text]
        if self._set is None:
            import re2

            compiled = re2.Set.SearchSet()
            for prefix in self._all:
                compiled.Add(re2.escape(prefix))
            compiled.Compile()
            self._set = compiled
        return [
            self._all[n] for n in sorted(self._set.Match(text.encode("ascii", "replace")) or ())
        ]


_PREFIXES = _Prefixes()


def _starts_word(text: str, at: int) -> bool:
    """An escape such as `\\n` or `%3D` ends a word too."""
    before = text[max(0, at - 3) : at].rjust(3)
    return (
        not (before[2].isascii() and before[2].isalnum()) or before[1] == "\\" or before[0] == "%"
    )


def _runs(text: str) -> list[tuple[int, int]]:
    """Stretches of 32 or more base64 characters. A plain digest or UUID is not worth a look."""
    mask = _mask(text) + b" "
    runs, end = [], 0
    while (start := mask.find(_RUN, end)) >= 0:
        end = mask.find(b" ", start)
        if len(set(text[start:end])) > 20:
            runs.append((start, end))
    return runs
