"""Where an agent leaves claims and requests when its sandbox forbids home and `.git`.

The agent can write anything here, so nothing in it is a verdict or a command to run, and a file
that came with the checkout is ignored. Hot path.
"""

from __future__ import annotations

import os

from handrail.core import clock, fastjson, files
from handrail.core.errors import HandrailError
from handrail.core.paths import LOCAL, OUTBOX
from handrail.core.repo import Repo
from handrail.ledger.writer import ENTRY_KINDS, EVENT_BYTES, Ledger, redacted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, TypedDict, TypeVar

    from handrail.ledger.schema import Record

    Item = TypeVar("Item")

    class Request(TypedDict):
        name: str
        session: str
        data: dict[str, Any]


_RECORD, _REQUEST = ".jsonl", ".json"
_ITEM_BYTES = 512 * 1024


def local_dir(repo: Repo) -> str:
    """`.handrail/local`, made so that it ignores itself."""
    folder = repo.path(LOCAL)
    if not os.path.exists(ignore := os.path.join(folder, ".gitignore")):
        os.makedirs(os.path.dirname(folder), exist_ok=True)
        files.write_atomic(ignore, b"*\n", mode=0o644)
    return folder


def store_or_queue(ledger: Ledger, event: Record) -> bool:
    """Store an entry, or leave it here if the ledger is forbidden. Whether it was stored."""
    try:
        ledger.store(event)
    except OSError as error:
        if not (ledger.repo and event["kind"] in ENTRY_KINDS and files.is_forbidden(error)):
            raise
        put_record(ledger.repo, event)
        return False
    return True


def put_record(repo: Repo, event: Record) -> None:
    _put(repo, _RECORD, event)


def put_request(repo: Repo, name: str, session: str, data: Mapping[str, object]) -> None:
    """Queue a request. The next hook hands it to the features as a `request` event."""
    _put(repo, _REQUEST, {"version": 1, "name": name, "session": session, "data": data})


def _put(repo: Repo, suffix: str, item: Mapping[str, object]) -> None:
    local_dir(repo)
    path = repo.path(OUTBOX, clock.uuid7() + suffix)
    files.write_atomic(path, fastjson.dumps(item).encode() + b"\n")


def has_items(repo: Repo) -> bool:
    try:
        return any(name.endswith((_RECORD, _REQUEST)) for name in os.listdir(repo.path(OUTBOX)))
    except OSError:
        return False


def _items(
    repo: Repo | None, suffix: str, parse: Callable[[bytes], Item]
) -> list[tuple[str, Item]]:
    """The usable items of one sort, oldest first."""
    if repo is None or not has_items(repo) or repo.relative(OUTBOX) != OUTBOX:
        return []
    from handrail.core import git

    tracked = git.fields(repo, "ls-files", "-z", "--", OUTBOX) if repo.git_dir else []
    found = []
    for entry in sorted(os.scandir(repo.path(OUTBOX)), key=lambda entry: entry.name):
        if not entry.name.endswith(suffix) or f"{OUTBOX}/{entry.name}" in tracked:
            continue
        try:
            if entry.is_file(follow_symlinks=False) and entry.stat().st_size <= _ITEM_BYTES:
                found.append((entry.path, parse(files.read_bytes(entry.path) or b"")))
        except (OSError, ValueError):
            continue
    return found


def _parse_record(data: bytes) -> Record:
    from handrail.ledger import envelope

    event = envelope.parse(data)
    if event["kind"] not in ENTRY_KINDS or len(data) > EVENT_BYTES:
        raise ValueError("not an entry")
    return event


def _parse_request(data: bytes) -> Request:
    item = fastjson.loads(data.decode())
    shape = {"version": int, "name": str, "session": str, "data": dict}
    if not (isinstance(item, dict) and all(isinstance(item.get(k), t) for k, t in shape.items())):
        raise ValueError("not a request")
    return {"name": item["name"], "session": item["session"], "data": item["data"]}


def waiting_records(ledger: Ledger) -> list[str]:
    items = _items(ledger.repo, _RECORD, _parse_record)
    return [path for path, event in items if event["workspace"] in ledger.names()]


def drain(repo: Repo, ledger: Ledger, deliver: Callable[[Request], None]) -> None:
    """Move records into the ledger, and hand each request to `deliver`."""
    with files.Lock(repo.worktree_state("outbox.lock")):
        _move_records(repo, ledger)
        for path, request in _items(repo, _REQUEST, _parse_request):
            deliver(request)
            files.remove(path)


def drain_records(repo: Repo, ledger: Ledger) -> None:
    """Move records into the ledger, and leave requests for the next hook."""
    if has_items(repo):
        with files.Lock(repo.worktree_state("outbox.lock")):
            _move_records(repo, ledger)


def _move_records(repo: Repo, ledger: Ledger) -> None:
    for path, event in _items(repo, _RECORD, _parse_record):
        try:
            home = ledger if event["workspace"] in ledger.names() else Ledger(event["workspace"])
            home.store(redacted(event))  # after a crash here it is stored twice, and read once
        except HandrailError:  # written by hand: keep it, out of the way of what waits behind it
            os.replace(path, path + ".refused")
        files.remove(path)
