"""Reaffirmations of shared entries, as files on the team's ref that are named by their content."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

import msgspec

from handrail.core import git
from handrail.core.repo import Repo
from handrail.ledger import citations
from handrail.ledger.kinds import reaffirmations
from handrail.ledger.records import Records
from handrail.ledger.schema import CodeReference
from handrail.memory.decisions import team_ids
from handrail.memory.decisions.sharing import LocalEntries
from handrail.memory.decisions.team_news import FETCHED

FOLDER = "reaffirmations/"
_MOST_BYTES = 100_000


class Reaffirmation(msgspec.Struct):
    entry: str
    """Its uid."""
    code: list[CodeReference]

    def path(self) -> str:
        key = team_ids.digest([msgspec.to_builtins(self)])
        return f"{FOLDER}{key[:2]}/{key}.json"


def outgoing(records: Records, local: LocalEntries) -> dict[str, object]:
    """Those of the entries that may leave, by their path on the ref."""
    return {
        one.path(): msgspec.to_builtins(one)
        for one in _held(records, local)
        if local.may_leave(local.entries[one.entry])
    }


def incoming(
    repo: Repo, records: Records, local: LocalEntries, paths: Iterable[str], entries: Container[str]
) -> list[Reaffirmation]:
    """Those among the fetched `paths` that the ledger lacks, for the entries with these uids."""
    held = {one.path() for one in _held(records, local)}
    found = []
    for path in sorted(path for path in paths if path.startswith(FOLDER) and path not in held):
        data = git.blob(repo, f"{FETCHED}:{path}") or b""
        try:
            one = msgspec.json.decode(data[:_MOST_BYTES], type=Reaffirmation)
        except msgspec.DecodeError:  # anyone who can push can put anything there
            continue
        if one.entry in entries and one.path() == path:
            found.append(one)
    return found


def _held(records: Records, local: LocalEntries) -> Iterator[Reaffirmation]:
    by_entry = reaffirmations.by_entry(records)
    for key, event in local.entries.items():
        for data in by_entry.get(event["id"], ()):
            try:
                code = msgspec.convert(citations.objects(data, "code"), list[CodeReference])
            except msgspec.ValidationError:
                continue
            yield Reaffirmation(key, code)
