"""What names a shared entry in every clone, and who shared it.

A `uid` is a hash that is the same in every ledger. Ids are for people, and two people may both
have a `d1`. The later one to arrive is stored with a piece of its uid, as `d1~3fa2c1`. From then on
the earlier one is shown so too, and every clone calls both by the same names.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from typing import Final

from handrail.core import strings
from handrail.core.repo import Repo
from handrail.core.sqlite_index import storable
from handrail.ledger import citations
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.writer import ENTRY_KINDS

UID: Final = "teamUid"
SOURCE = "team/-/-"
"""The `source` of every shared entry, in place of its host and session."""
_SUFFIXED = re.compile(r"(.+)~([0-9a-f]{6})", re.DOTALL)


def digest(parts: list[object]) -> str:
    import hashlib  # a search need not load OpenSSL

    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def uid(event: Record) -> str:
    stated = citations.text(event, UID)
    if re.fullmatch(r"[0-9a-f]{32}", stated):
        return stated
    return digest([event[key] for key in ("id", "time", "source", "kind", "data")])


def suffixed(id: str, uid: str) -> str:
    return f"{id}~{uid[:6]}"


def plain(id: str) -> str:
    return found[1] if (found := _SUFFIXED.fullmatch(id)) else id


def contested(records: Records, ids: Iterable[str] | None = None) -> set[str]:
    """The ids, of these or of all, that a second entry was also given."""
    if ids is None:
        sql = (
            "SELECT id FROM writers JOIN events USING (writer) WHERE source = ? AND instr(id, '~')"
        )
        rows = records.rows(sql, SOURCE)
    else:
        sql = (
            "SELECT e.id FROM json_each(?) CROSS JOIN events e INDEXED BY events_id"
            " ON e.id BETWEEN value || '~0' AND value || '~g'"
            " CROSS JOIN writers USING (writer) WHERE source = ?"
        )
        rows = records.rows(sql, json.dumps([*map(storable, ids)]), SOURCE)
    return {plain(id) for (id,) in rows if plain(id) != id}


def stored_id(records: Records, id: str) -> str:
    """The id under which this ledger keeps the entry that people call `id`."""
    found = _SUFFIXED.fullmatch(id)
    if not found or records.get(id) or not (event := records.get(found[1])):
        return id
    return found[1] if event["kind"] in ENTRY_KINDS and uid(event).startswith(found[2]) else id


def is_pulled(event: Record) -> bool:
    return UID in event


def sharer(event: Record) -> str:
    """Who pushed a pulled entry. The first release did not say."""
    return strings.one_line(citations.text(event, "by"), 40) or "a colleague"


def own_name(repo: Repo | None) -> str:
    """The name on this person's commits; empty if git would make one up from the login."""
    from handrail.core import git
    from handrail.secrets.redaction import redact

    name = os.environ.get("GIT_AUTHOR_NAME") or (repo and git.maybe(repo, "config", "user.name"))
    return strings.one_line(redact(name or ""), 40)
