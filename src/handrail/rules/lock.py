"""`.handrail/lock.json`: what the projection was made from, what came out, and variant winners."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import msgspec

from handrail.core import state
from handrail.core.errors import BadConfig
from handrail.core.paths import LOCK
from handrail.documents import vendored_packs
from handrail.edits.changes import Plan
from handrail.formatting import json_text

FORMAT = 1
_OPTIONAL = ("denied", "folded", "handrail", "packs", "variants")


class Lock(msgspec.Struct, kw_only=True):
    version: int = FORMAT
    handrail: str = ""
    """The version that first projected here, or that last ran `upgrade`."""
    inputs: str = ""
    outputs: str = ""
    harnesses: list[str] = []
    stacks: dict[str, list[str]] = {}
    """By folder. `check` trusts these, so that a file on one machine cannot cause drift."""
    files: dict[str, str] = {}
    """The digest of each region. Like `inputs`, it ignores layout; 0.1.0's were of the bytes."""
    packs: dict[str, str] = {}
    """By pinned digest: that of the same pack, ignoring layout."""
    denied: dict[str, list[str]] = {}
    """By settings file: the entries that `ignore` added to it."""
    folded: list[str] = []
    """The settings files whose list `ignore` lays out, since it found it as Prettier leaves one."""
    variants: dict[str, Any] = {}
    """By slot: the winner's key, or an object with it under `winner` and the evidence beside it."""

    @property
    def winners(self) -> dict[str, str]:
        return {
            slot: str(won.get("winner") or won.get("variant") if isinstance(won, dict) else won)
            for slot, won in self.variants.items()
        }


class Damaged(BadConfig):
    def __init__(self, why: str, *, has_winners: bool) -> None:
        hint = "Run `handrail sync --yes`, which writes it again."
        if has_winners:
            hint = "It holds variant winners: restore it with git, then run `handrail sync --yes`."
        super().__init__("lock-invalid", f"{LOCK} cannot be read: {why}.", hint=hint)
        self.has_winners = has_winners


def sha(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def read(plan: Plan) -> Lock | None:
    if (data := plan.read_bytes(LOCK)) is None:
        return None
    try:
        stored = json.loads(data)
        if isinstance(stored, dict) and isinstance(stored.get("version"), int):
            state.refuse_newer(LOCK, stored["version"], FORMAT)
        return msgspec.convert(stored, Lock)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        why = "it has merge conflicts" if b"<<<<<<<" in data else str(error)
        raise Damaged(why, has_winners=b'"variants"' in data) from None


def read_or_new(plan: Plan) -> Lock:
    """For writers: a damaged lock can be made again, unless that would lose measured winners."""
    try:
        return read(plan) or Lock()
    except Damaged as error:
        if error.has_winners:
            raise
        return Lock()


def write(plan: Plan, lock: Lock) -> None:
    """Keys of a newer Handrail stay, and so does a formatter's layout when nothing changed."""
    try:
        before = dict(json.loads(plan.read_bytes(LOCK) or b"{}"))
    except (ValueError, TypeError, RecursionError):
        before = {}
    after = before | msgspec.to_builtins(lock)
    after = {key: value for key, value in after.items() if value or key not in _OPTIONAL}
    if after != before:
        plan.write(LOCK, json_text.document(after))


def pack_mismatch(plan: Plan, name: str, pinned: str) -> str:
    """How a vendored pack differs from its pin; empty when only a formatter has been over it."""
    if not (detail := vendored_packs.mismatch(plan, name, pinned)):
        return ""
    try:
        known = (read(plan) or Lock()).packs.get(pinned)
    except Damaged:
        return detail
    return "" if known == vendored_packs.meaning_of(plan, name) else detail


def put_winners(plan: Plan, variants: dict[str, Any]) -> None:
    """Record winners by slot. Sync the same plan afterwards to project them."""
    lock = read_or_new(plan)
    write(plan, msgspec.structs.replace(lock, variants=lock.variants | variants))
