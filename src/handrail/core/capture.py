"""Snapshotting the working files into the clone's store and hashing their tree, in one look.

Every prompt and every stop pays for this, and a goal looks once more when its checks have run.
"""

import contextlib
import os
import re
from typing import Literal, NamedTuple

from handrail.core import files, git, snapshot_store, snapshots, state, tree
from handrail.core.errors import HandrailError
from handrail.core.paths import LOCAL
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo

_ATTEMPTS = 3
_SEARCHED_BYTES = 4 * 1024 * 1024
_SETTINGS = r"^core\.(autocrlf|attributesfile|filemode|symlinks)$"
_USUAL = ("core.autocrlf false", "core.filemode true", "core.symlinks true")

Conversion = Literal["none", "line-ends", "any"]
"""How what git stores may differ from a file on disk."""


class Capture(NamedTuple):
    snapshot: str
    tree: str
    """What `tree.current` gives for the same files."""
    read: snapshots.OnDisk
    """The files that differ from the index."""
    listing: tree.Listing
    rules: str
    """A stamp of the settings and attributes by which git converts files."""


def take(repo: Repo, earlier: Capture | None = None) -> Capture:
    """Call it under `snapshot_store.in_use`. An unchanged file of LFS stays git's pointer.

    With an `earlier` one, no tree is written unless a file has changed since.
    """
    for _ in range(_ATTEMPTS - 1):
        with contextlib.suppress(HandrailError, FileNotFoundError):  # a file went while it was read
            return _take(repo, earlier)
    return _take(repo, earlier)


def tree_now(repo: Repo, earlier: Capture) -> str:
    """`tree.current`, sooner when the files are still as they were."""
    with snapshot_store.in_use(repo):
        return take(repo, earlier).tree


def _take(repo: Repo, earlier: Capture | None) -> Capture:
    index, left_out = os.path.join(repo.git_dir, "index"), LeftOut(repo)
    with tree.scratch_index(repo, index, snapshot_store.objects(repo)) as env:
        listing = tree.list_files(repo, env, left_out, (LOCAL,))
        absent = {p for p in listing.indexed.skipped if not os.path.lexists(repo.path(p))}
        paths = listing.changed + listing.new + [p for p in listing.unwatched() if p not in absent]
        conversion, rules = _conversion(repo, listing)
        converted = [] if conversion == "none" else _converted(repo, env, listing, rules)
        read = snapshots.on_disk(repo, env, paths + converted, snapshot_store.ROOM)
        is_whole = _stands_for_content(repo, read) and not listing.indexed.submodules
        seen = (read, listing, rules)
        if earlier and is_whole and (earlier.read, earlier.listing, earlier.rules) == seen:
            return earlier
        snapshot = content = snapshots.write(repo, env, read.entries)
        if not is_whole or listing.unwatched() or _is_converted(repo, read, conversion):
            content = tree.of_listing(repo, listing)
        elif records := listing.indexed.left_out + [path for path in paths if path in left_out]:
            content = snapshots.write(repo, env, dict.fromkeys(records))
    return Capture(snapshot, content, read, listing, rules)


def _converted(repo: Repo, env: dict[str, str], listing: tree.Listing, rules: str) -> list[str]:
    """The files whose bytes on disk may not be their blobs', though git calls them unchanged."""
    cache, stamp = repo.worktree_state("converted.json"), f"{listing.indexed.stamp} {rules}"
    known = state.load_cache(cache, stamp=str, paths=list)
    if known.get("stamp") != stamp:
        paths = listing.changed + snapshots.converted(repo, env, lfs=False)
        known = {"stamp": stamp, "paths": paths}
        state.save_cache(cache, known)
    found: list[str] = known.get("paths") or []
    return found


def _conversion(repo: Repo, listing: tree.Listing) -> tuple[Conversion, str]:
    """Also a stamp of the settings and attributes that say so."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    places = [f"{repo.common_dir}/info/attributes", f"{config_home}/git/attributes"]
    places = [*filter(os.path.exists, places)]
    new = [path for path in listing.new if path.endswith(tree.ATTRIBUTES)]
    places += map(repo.path, listing.indexed.attributes + new)
    chosen = (git.maybe(repo, "config", "--get-regexp", _SETTINGS) or "").splitlines()
    unusual = [line for line in chosen if line not in _USUAL]
    stamp = " ".join([*unusual, *map(files.stamp_of, places)])
    # For a file that is missing, git reads the index's.
    text = " ".join(map(files.read_if_small, places)) if all(map(os.path.isfile, places)) else None
    is_odd = any(not line.startswith("core.autocrlf") for line in unusual)
    if text is None or is_odd or re.search(r"\s(filter=|ident\b|working-tree-encoding=)", text):
        return "any", stamp
    return "line-ends" if unusual or re.search(r"\s(text|eol|crlf)\b", text) else "none", stamp


def _stands_for_content(repo: Repo, read: snapshots.OnDisk) -> bool:
    """False where the tree reads what the snapshot does not: a file past its room, a submodule."""
    if any(entry and entry[0] == tree.GITLINK for entry in read.entries.values()):
        return False
    return all(tree.stand_in(repo.path(path)) for path in read.large)


def _is_converted(repo: Repo, read: snapshots.OnDisk, conversion: Conversion) -> bool:
    """Whether git may store other bytes or modes for these files than the snapshot holds."""
    if conversion == "line-ends" and read.size <= _SEARCHED_BYTES:
        return any(b"\r" in (files.read_bytes(repo.path(p)) or b"") for p in read.permissions)
    return conversion != "none"
