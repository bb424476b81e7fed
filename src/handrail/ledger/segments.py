"""Rewriting segment files, which only compaction, repair and housekeeping do."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from handrail.core import files
from handrail.ledger import envelope
from handrail.ledger.schema import Record
from handrail.ledger.writer import Ledger

_ATTEMPTS = 3


@contextmanager
def alone(ledger: Ledger) -> Iterator[None]:
    """Hold off every append to the workspace."""
    with ExitStack() as stack:
        for folder in sorted(filter(os.path.isdir, ledger.folders())):
            stack.enter_context(Ledger(os.path.basename(folder)).lock(shared=False))
        yield


def lines(data: bytes) -> list[bytes]:
    """Lines with their ends. Only a line feed ends one, as when they are read."""
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def edited(ids: set[str], change: Callable[[Record], Record | None], data: bytes) -> bytes:
    """A segment with `change` applied to these events. All other lines keep their bytes."""
    kept = []
    for line in lines(data):
        try:
            is_wanted = envelope.parse(line)["id"] in ids
        except ValueError:  # blank, or another tool's append in flight
            is_wanted = False
        if not is_wanted:
            kept.append(line)
        elif event := change(json.loads(line)):
            kept.append(json.dumps(event, separators=(",", ":")).encode() + b"\n")
    return b"".join(kept)


def rewrite(path: str, change: Callable[[bytes], bytes]) -> bool:
    """Replace a segment by rename, while `alone`. False if it would not stop growing.

    agent-journal's writers take no lock, so the size is looked at again just before the rename.
    """
    real = os.path.realpath(path)
    staged = f"{real}.rewriting"
    for _ in range(_ATTEMPTS):
        before = files.read_bytes(real)
        if before is None or (after := change(before)) == before:
            return True
        mode = stat.S_IMODE(os.stat(real).st_mode)
        files.write_atomic(staged, after, mode=mode, staging=staged)
        if os.path.getsize(real) == len(before):
            os.replace(staged, real)
            if not after and not os.path.islink(path):
                files.remove(path)
                _remove_if_empty(os.path.dirname(path))
            return True
        files.remove(staged)
    return False


def _remove_if_empty(folder: str) -> None:
    """Every reader walks the sessions' folders, so one that holds nothing should not stay."""
    try:
        os.rmdir(folder)
    except OSError:
        pass
