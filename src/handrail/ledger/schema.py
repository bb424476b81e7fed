"""The envelope that every ledger line has.

`kinds/` has what Handrail puts in its `data`: for each kind a `…Data` type, `add`, and readers that
give the newest record first. A line may come from another version, another tool or a colleague, so
a reader gives a field of the wrong shape its empty value.
"""

from typing import Any, Literal, NotRequired, TypedDict


class CodeReference(TypedDict):
    """A file that an entry is about, with its content when the entry was written."""

    path: str
    blob: NotRequired[str]
    meaning: NotRequired[str]
    """A digest of the content that ignores layout and comments."""


class CarriedLink(TypedDict):
    """A link of an erased entry, which compaction keeps on the tombstone."""

    type: str
    target: str


class Record(TypedDict):
    """One ledger line. Keys that other tools add are kept.

    `envelope.parse` does not check `data`, `code` and `carried`: read those through `kinds` or
    `citations`.
    """

    schemaVersion: int
    id: str
    source: str
    sourceEpoch: str
    sequence: NotRequired[int]
    time: str
    orderedAt: NotRequired[str]
    """Where it sorts, if the clock was behind an earlier record of its machine."""
    workspace: str
    session: str
    agent: str
    author: str
    provenance: str
    harness: str
    context: str
    capabilities: dict[str, Literal["known", "unknown"]]
    kind: str
    subject: NotRequired[str]
    data: dict[str, Any]
    disclosure: str
    code: NotRequired[list[CodeReference]]
    carried: NotRequired[list[CarriedLink]]
    teamUid: NotRequired[str]
    """What identifies a pulled entry on the team's ref."""
    by: NotRequired[str]
    """The name of the person who shared it."""
    bare: NotRequired[bool]
    """A shared retraction whose reason stayed private."""


class EnvelopeFields(TypedDict, total=False):
    """What a writer may choose of a record's envelope."""

    subject: str | None
    disclosure: str
    id: str | None
    context: str
    sequence: int | None
    code: list[CodeReference] | None
