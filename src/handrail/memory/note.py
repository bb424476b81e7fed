"""One type for remembered knowledge, wherever it is kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from types import MappingProxyType
from typing import Literal, NamedTuple

from handrail.core import globs, strings
from handrail.documents.standing import Standing
from handrail.secrets.redaction import redact

Store = Literal["ledger", "adr", "lesson", "journal"]
DECISION_KINDS = ("decision", "constraint", "adr")
MODERATE = 2
"""The weight of a decision that does not say how hard it is to undo."""
LONGEST_REMEMBERED = 500
AGENTS_NOTE = "An agent's note: "
"""Opens the title of what an agent remembered, so that no reader can lose the mark."""


def stem(pattern: str) -> str:
    """A glob's leading names, up to the first that has a wildcard. Scopes are looked up by it."""
    return "/".join(takewhile(_is_plain, globs.parts(pattern)))


def _is_plain(name: str) -> bool:
    """An accent has two spellings, which only `globs` takes for one."""
    return name.isascii() and globs.is_literal(name) and "{" not in name


class Rival(NamedTuple):
    """A decision in force that gives another answer to a note's question."""

    id: str
    by: str
    chosen: str
    disclosure: str


class Note(NamedTuple):
    """A ledger entry, an ADR, a lesson or a work-journal entry.

    The text is its author's: flatten or escape it for where it goes.
    """

    store: Store
    kind: str
    """`adr`, `lesson`, a ledger entry's kind, or a journal entry's type."""
    id: str
    title: str
    source: str
    """Its file, or the command that shows it."""
    disclosure: str
    standing: Standing = "in force"
    status: str = ""
    """The record's own word, from which the standing follows: a status or an outcome."""
    time: str = ""
    """Empty when it is not known, and only a day for an ADR."""
    author: str = ""
    session: str = ""
    work: str = ""
    """The slug of the work item that holds it."""
    chosen: str = ""
    rationale: str = ""
    rejected: Sequence[str] = ()
    details: Mapping[str, Sequence[str]] = MappingProxyType({})
    """Whatever else it says, by the name of the field."""
    weight: int | None = None
    """From 0, for a decision that is hardest to undo. None unless it decides something."""
    scope: Sequence[str] = ()
    """The paths and globs that it is about, from the repository's root."""
    mentions: Mapping[str, str] = MappingProxyType({})
    """Every path that a journal entry names, with `changes`, `constrains` or `mentions`."""
    keywords: Sequence[str] = ()
    links: Sequence[tuple[str, str]] = ()
    """The type (`influences`, `supersedes` or `invalidates`) and id of each note that it cites."""
    superseded_by: Sequence[str] = ()
    amended_by: Sequence[str] = ()
    promoted_from: str = ""
    """The ledger entry that an ADR was made from."""
    expires: str = ""
    """A lesson's last day."""
    stale: bool = False
    """Its code has changed or gone since it was recorded."""
    staleness: str = ""
    """What has happened to its code, as in `src/a.py has changed since`."""
    remembered: bool = False
    """It was made with `remember`."""
    by: str = ""
    """The person whose it is, if it came from the team or conflicts with what did."""
    rivals: Sequence[Rival] = ()

    @property
    def in_force(self) -> bool:
        return self.standing == "in force"

    @property
    def retired(self) -> bool:
        """It has ceased to hold. A proposal is neither this nor in force."""
        return self.standing not in ("in force", "proposed")

    @property
    def binds(self) -> bool:
        """It decides something and is in force, so an agent should keep to it."""
        return self.in_force and self.weight is not None

    @property
    def mark(self) -> str:
        """Its standing as every reader words it; empty while it is in force."""
        if self.standing == "superseded" and self.superseded_by:
            return f"superseded by {', '.join(self.superseded_by)}"
        if self.standing == "expired" and self.expires:
            return f"expired {self.expires}"
        return "" if self.in_force else self.standing

    @property
    def credit(self) -> str:
        """Whose it is and what it conflicts with; empty for an undisputed note of one's own."""
        said = [f"from {self.by}"] if self.by else []
        said += [f"CONFLICT: {r.by} chose {r.chosen} ({r.id})" for r in self.rivals]
        return "; ".join(said)

    @property
    def headline(self) -> str:
        """The title and what was chosen. A retraction has only its reason."""
        is_retraction = any(type == "invalidates" for type, _ in self.links)
        has_reason_only = is_retraction and "question" not in self.details
        chosen = self.chosen or (self.rationale if has_reason_only else "")
        repeats = chosen.rstrip(".") in ("", self.title.rstrip("."))
        return self.title if repeats else f"{self.title} → {chosen}"

    @property
    def reference(self) -> str:
        """What a reader needs in order to find all of it."""
        return self.id if self.store == "ledger" else self.source

    def redacted(self) -> Note:
        """An earlier release stored secrets that it did not know. Files are redacted when read."""
        if self.store != "ledger":
            return self

        def clean(text: str) -> str:
            return redact(text, secrets_only=True)

        return self._replace(
            title=clean(self.title),
            chosen=clean(self.chosen),
            rationale=clean(self.rationale),
            rejected=[*map(clean, self.rejected)],
            rivals=[rival._replace(chosen=clean(rival.chosen)) for rival in self.rivals],
            details={name: [*map(clean, texts)] for name, texts in self.details.items()},
        )

    def covers(self, path: str) -> bool:
        return any(globs.matches(pattern, path) for pattern in self.scope)

    def summary(self, limit: int = 160) -> str:
        """One line: the headline, then in brackets why it may not hold.

        What was remembered is never cut, since its end may hold the exception.
        """
        if self.remembered:
            limit = len(AGENTS_NOTE) + LONGEST_REMEMBERED
        doubts = [self.mark, self.staleness]
        if self.in_force and self.amended_by:
            doubts.append(f"amended by {', '.join(self.amended_by)}")
        parts = [strings.one_line("; ".join(filter(None, doubts)), limit), self.credit]
        said = strings.one_line("; ".join(filter(None, parts)), 2 * limit)
        return strings.one_line(self.headline, limit) + (f" [{said}]" if said else "")
