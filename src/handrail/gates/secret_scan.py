"""Secrets in the lines that a commit or a push adds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from handrail.core import globs, settings, strings
from handrail.core.repo import Repo
from handrail.gates import new_text
from handrail.secrets import detector
from handrail.secrets.redaction import redact

ALLOW = "handrail:allow-secret"
REMEDY = (
    "Take each secret out, stage the file again, and replace the secret if it was ever shared.\n"
    f"For a false alarm, put `{ALLOW}` in a comment on that line, "
    "or list the file in `gates.secret_scan.ignore`."
)
_MARKERS = (ALLOW, "simt:allow-secret", "gitleaks:allow", "pragma: allowlist secret")
_LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", ".lock.json", "shrinkwrap.json", "go.sum")
_GUESSES = ("high-entropy", "assigned-secret")


class Secret(NamedTuple):
    pattern: str
    file: str
    line: int
    prefix: str

    @property
    def is_guess(self) -> bool:
        """It only looks like a secret, and has no vendor's shape."""
        return self.pattern in _GUESSES


class Scan(NamedTuple):
    findings: list[Secret]
    lines: int
    unread: list[str]
    """Files that are not text. Only their plain strings were searched, for known shapes."""
    allowed: list[Secret]
    """What a marker on its line excused."""

    def report(self) -> str:
        if self.findings:
            rows = [[f"{f.file}:{f.line}", f.pattern, f"{f.prefix}..."] for f in self.findings]
            rows = [[strings.one_line(cell) for cell in row] for row in rows]
            lines = [f"{strings.count(len(rows), 'possible secret')}:", strings.columns(rows, "  ")]
        else:
            lines = [f"No secrets in {strings.count(self.lines, 'added line')}."]
        if self.unread:
            lines.append(f"Not scanned in full, being binary: {strings.some(self.unread)}")
        return "\n".join(lines)


def staged(repo: Repo, covers: Callable[[str], bool] = bool) -> Scan:
    return _scan(new_text.staged(repo, _wanted(repo, covers)))


def in_commits(repo: Repo, revisions: Sequence[str], covers: Callable[[str], bool]) -> Scan:
    return _scan(new_text.in_commits(repo, revisions, _wanted(repo, covers)))


def in_text(path: str, text: str) -> Iterator[tuple[int, detector.Match]]:
    """The findings in a file's text, each with the index of its line."""
    return ((index, match) for index, match, is_allowed in _matches(path, text) if not is_allowed)


def _matches(path: str, text: str) -> Iterator[tuple[int, detector.Match, bool]]:
    """Each match with the index of its line, and whether a marker there excuses it."""
    matches = detector.scan(text)
    lines = text.split("\n") if matches else []
    allowed = {n for n, line in enumerate(lines) if any(marker in line for marker in _MARKERS)}
    index = done = 0
    for match in matches:
        index += text.count("\n", done, match.start)
        done = match.start
        if not (match.pattern in _GUESSES and path.endswith(_LOCK_FILES)):
            yield index, match, index in allowed


def _wanted(repo: Repo, covers: Callable[[str], bool]) -> new_text.Wanted:
    ignored = settings.current(repo).gates.secret_scan.ignore
    return lambda path: covers(path) and not globs.matches_any(ignored, path)


def _scan(texts: Iterable[new_text.NewText]) -> Scan:
    findings: list[Secret] = []
    allowed: list[Secret] = []
    total, unread = 0, []
    for new in texts:
        if new.is_whole:
            total += len(new.lines)
        else:
            unread.append(redact(new.path, secrets_only=True))
        numbers = list(new.lines)
        for index, match, is_allowed in _matches(new.path, "\n".join(new.lines.values())):
            line = numbers[index] if new.is_whole else 1
            secret = Secret(match.pattern, redact(new.path, secrets_only=True), line, match.prefix)
            if new.is_whole or not secret.is_guess:
                (allowed if is_allowed else findings).append(secret)
    return Scan(findings, total, list(dict.fromkeys(unread)), allowed)
