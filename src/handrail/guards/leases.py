"""Sessions' claims on paths. Expiry is judged when the file is read. Hot path."""

from __future__ import annotations

import os

from handrail.core import clock, fastjson, files, globs, state
from handrail.core.errors import HandrailError
from handrail.core.paths import LEASES, folded
from handrail.guards import terms
from handrail.guards.breach import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from handrail.core.repo import Repo
    from handrail.harnesses.events import Event

    class Lease(TypedDict):
        """Any other keys that it came with are kept."""

        path: str
        session: str
        expiresAt: int
        """In epoch milliseconds."""


_LAST_MS = 253_402_300_799_000  # the end of the year 9999


def file(repo: Repo) -> str:
    return repo.worktree_state(LEASES)


def live(repo: Repo) -> list[Lease]:
    try:
        stored = state.load(file(repo))
    except (state.Damaged, OSError):
        raise _unreadable(file(repo)) from None
    return [] if stored is None else _live_in(stored, file(repo))


def _unreadable(path: str) -> HandrailError:
    return HandrailError(
        "leases-unreadable",
        f"The lease file {path} cannot be read.",
        hint="Repair it, or delete it to drop every lease.",
    )


def _live_in(stored: object, path: str) -> list[Lease]:
    if not (isinstance(stored, dict) and isinstance(stored.get("leases"), list)):
        raise _unreadable(path)
    valid = [lease for lease in stored["leases"] if _is_valid(lease)]
    return [lease for lease in valid if terms.is_running(lease["expiresAt"], stored.get("terms"))]


def _is_valid(lease: object) -> bool:
    return (
        isinstance(lease, dict)
        and all(isinstance(lease.get(key), str) and lease[key] for key in ("path", "session"))
        and type(lease.get("expiresAt")) is int
        and lease["expiresAt"] <= _LAST_MS
    )


def describe(lease: Lease) -> str:
    return f"{lease['path']} is leased by {lease['session']} until {clock.iso(lease['expiresAt'])}"


def session_names(event: Event) -> set[str]:
    """The names under which the calling session may hold leases."""
    named = (os.environ.get(name, "") for name in ("HANDRAIL_SESSION", "SIMT_SESSION"))
    return {event.session, *named} - {""}


def breaches(event: Event, repo: Repo, paths: list[str]) -> list[Breach]:
    try:
        leases = live(repo)
    except HandrailError as error:
        if not event.edits:  # the shell stays usable, if only to look into it
            return []
        what = f"no edit is safe while the lease file {file(repo)} cannot be read"
        return [Breach("lease", what, f"Tell the owner: {error.hint}", path) for path in paths]
    own, any_case = session_names(event), repo.ignores_case()
    return [
        Breach(
            "lease",
            describe(lease) + (f", which covers {path}" if path != lease["path"] else ""),
            "Work on other files until then; `handrail lease` lists what is held.",
            path,
        )
        for lease in leases
        for path in paths
        if lease["session"] not in own and globs.matches(lease["path"], path, any_case=any_case)
    ]


def conflicts(repo: Repo, leases: list[Lease], path: str, session: str) -> list[Lease]:
    def whole(pattern: str) -> str:
        glob = f"{pattern}/**" if os.path.isdir(repo.path(pattern)) else pattern
        return folded(glob) if repo.ignores_case() else glob

    others = (lease for lease in leases if lease["session"] != session)
    return [lease for lease in others if globs.overlap(whole(lease["path"]), whole(path))]


def lock(repo: Repo) -> files.Lock:
    return files.Lock(file(repo) + ".lock")


def save(repo: Repo, leases: list[Lease]) -> None:
    """Call under `lock`, after `live`."""
    ordered = sorted(leases, key=lambda lease: lease["path"])
    stored = state.load(file(repo)) or {}
    kept = terms.of([lease["expiresAt"] for lease in leases], stored.get("terms"))
    state.save(file(repo), stored | {"leases": ordered, "terms": kept})


def read_simt(path: str) -> list[Lease]:
    """The live leases in a file of simt's, in either of its schemas."""
    try:
        stored = fastjson.loads(files.read_text(path))
    except ValueError:
        raise _unreadable(path) from None
    listed = stored.get("leases") if isinstance(stored, dict) else None
    if isinstance(listed, list):
        for lease in listed:
            if isinstance(lease, dict):
                resource = lease.get("resource")
                lease.setdefault("path", resource.get("id") if isinstance(resource, dict) else None)
                lease.setdefault("session", lease.get("holder"))
    return _live_in(stored, path)


def import_simt(repo: Repo, path: str) -> int:
    """Add a simt file's live leases, but none that clashes with one held here. Returns how many."""
    with lock(repo):
        held = live(repo)
        count = len(held)
        for lease in read_simt(path):
            is_known = any(other["path"] == lease["path"] for other in held)
            if not is_known and not conflicts(repo, held, lease["path"], lease["session"]):
                held.append(lease)
        if len(held) > count:
            save(repo, held)
    return len(held) - count
