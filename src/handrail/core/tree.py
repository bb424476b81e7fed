"""The tree: one hash for the content that a check ran on.

It is a git tree id over tracked and untracked files, less Handrail's own records and tool caches.
Staging or committing the same bytes keeps it, except for a large file, which is known by its
status until git has it. No object is written to the repository.
"""

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from handrail.core import files, git, state
from handrail.core.paths import CACHES, DECISIONS, LESSONS, PLANS, RECORDS, REVIEWS, is_within
from handrail.core.record_places import LeftOut, adr_folders
from handrail.core.repo import Repo, at

LARGE_BYTES = 32 * 1024 * 1024
"""A new or changed file over this size is neither read nor copied."""
STAND_IN = b"A large file, of which Handrail keeps no copy: "
GITLINK = "160000"
ATTRIBUTES = ".gitattributes"
LOGS = tuple(path for path in RECORDS if path not in (DECISIONS, LESSONS, PLANS, REVIEWS))
"""The records that Handrail writes by itself as work goes on."""
# Each of these settings would let git believe that a changed file is unchanged.
DISTRUST = [
    word
    for setting in (
        "core.checkStat=default",
        "core.fsmonitor=false",
        "core.ignoreStat=false",
        "core.safecrlf=false",
        "core.splitIndex=false",
        "core.trustctime=true",
        "core.untrackedCache=false",
    )
    for word in ("-c", setting)
]
_UNCOMPRESSED = ("-c", "core.looseCompression=0")


class Indexed(NamedTuple):
    """The tracked paths that need care. They follow from the index, and are cached with it."""

    stamp: str
    assumed: list[str]
    """Marked as unchanged, so that git does not look at them."""
    skipped: list[str]
    """Marked as outside the checkout, so that it does not either."""
    submodules: list[str]
    unmerged: list[str]
    left_out: list[str]
    """Those that are no part of the tree."""
    attributes: list[str]
    """The `.gitattributes` files."""


class Listing(NamedTuple):
    """One look at every working file: those whose content the index may not hold."""

    indexed: Indexed
    changed: list[str]
    new: list[str]
    nested: list[str]
    """The untracked folders that are repositories of their own, such as a nested worktree."""

    def unwatched(self) -> list[str]:
        """Those of which git does not say whether they have changed."""
        known = self.indexed
        return known.assumed + known.skipped + known.submodules + known.unmerged


def current(repo: Repo, keep_in: str | None = None) -> str:
    """The tree of the working content.

    With `keep_in`, new objects stay in that folder, so that git can diff the tree later under
    `objects_env(repo, keep_in)`.
    """
    return _working(repo, LeftOut(repo), keep_in)


def of_listing(repo: Repo, listing: Listing) -> str:
    """`current`, for a caller that has just had `list_files` look at every file."""
    return _working(repo, LeftOut(repo), None, listing=listing)


def content(repo: Repo, known: str = "") -> str:
    """Like `current`, but tracked plans, reviews and files among caches count too.

    `known` is what `current` gave just now, which is the answer in most projects.
    """
    ours = _Ours(repo)
    if known:
        with scratch_index(repo, os.path.join(repo.git_dir, "index")) as env:
            if all(path in ours for path in _indexed(repo, env, ours.left_out).left_out):
                return known
    return _working(repo, ours, None)


def staged(repo: Repo) -> str:
    """The tree of what a commit would hold now."""
    index = git.index_env().get("GIT_INDEX_FILE", os.path.join(repo.git_dir, "index"))
    with scratch_index(repo, index) as env:
        return _write(repo, env, LeftOut(repo).among(git.fields(repo, "ls-files", "-z", env=env)))


def of_commit(
    repo: Repo, revision: str = "HEAD", but: Mapping[str, tuple[str, str]] | None = None
) -> str:
    """`but` gives some paths another mode and blob."""
    return _committed(repo, revision, LeftOut(repo), but or {})


def content_of_commit(repo: Repo, revision: str = "HEAD") -> str:
    """What `content` gives in a clean checkout of the commit."""
    return _committed(repo, revision, _Ours(repo), {})


class _Ours:
    """What is Handrail's record even where the project tracks it: logs, decisions and lessons."""

    def __init__(self, repo: Repo) -> None:
        self.left_out = LeftOut(repo)
        self._folders = (DECISIONS, LESSONS, *adr_folders(repo))

    def __contains__(self, path: str) -> bool:
        if path not in self.left_out:
            return False
        return is_within(path, *LOGS) or (path.endswith(".md") and is_within(path, *self._folders))

    def among(self, listed: list[str]) -> list[str]:
        return [path for path in self.left_out.among(listed) if path in self]


def _records(left_out: LeftOut | _Ours) -> LeftOut:
    return left_out.left_out if isinstance(left_out, _Ours) else left_out


def _working(
    repo: Repo, left_out: LeftOut | _Ours, keep_in: str | None, listing: Listing | None = None
) -> str:
    with scratch_index(repo, os.path.join(repo.git_dir, "index"), keep_in) as env:
        listing = listing or list_files(repo, env, _records(left_out))
        _stage(repo, env, listing, left_out, hash_only=not keep_in)
        return _write(repo, env, left_out.among(listing.indexed.left_out))


def stage_all(repo: Repo, env: dict[str, str]) -> None:
    """Make a scratch index hold the working content, in objects that are soon thrown away."""
    left_out = LeftOut(repo)
    _stage(repo, env, list_files(repo, env, left_out), left_out, settings=_UNCOMPRESSED)


def _stage(
    repo: Repo,
    env: dict[str, str],
    listing: Listing,
    left_out: LeftOut | _Ours,
    *,
    hash_only: bool = False,
    settings: tuple[str, ...] = (),
) -> None:
    stale, new = _stale_paths(repo, listing, env), listing.new
    records = _records(left_out)
    paths = [p for p in stale if p not in left_out] + [p for p in new if p not in records]
    large = {path: text for path in paths if (text := stand_in(repo.path(path)))}
    small = [path for path in paths if path not in large]
    flags = ["--info-only"] if hash_only else []
    update(repo, env, small, "--add", "--remove", "--replace", *flags, settings=settings)
    entries = {path: ("100644", store(repo, env, text)) for path, text in large.items()}
    for path in listing.indexed.submodules:
        if (inner := at(repo.path(path))) and (inside := current(inner)) != of_commit(inner):
            entries[path] = (GITLINK, inside)
    set_entries(repo, env, entries)


def _committed(
    repo: Repo, revision: str, left_out: LeftOut | _Ours, but: Mapping[str, tuple[str, str]]
) -> str:
    with scratch_index(repo, None) as env:
        git.run(repo, *DISTRUST, "read-tree", "--end-of-options", revision, env=env)
        set_entries(repo, env, but)
        return _write(repo, env, left_out.among(git.fields(repo, "ls-files", "-z", env=env)))


def stand_in(path: str) -> bytes:
    """What a tree holds in place of a large file; empty for anything else."""
    try:
        status = os.lstat(path)
    except OSError:
        return b""
    if status.st_size <= LARGE_BYTES or not stat.S_ISREG(status.st_mode):
        return b""
    return stand_in_for(status)


def stand_in_for(status: os.stat_result) -> bytes:
    return STAND_IN + f"{status.st_size} bytes, written at {status.st_mtime_ns}\n".encode()


def store(repo: Repo, env: dict[str, str], data: bytes) -> str:
    """Write a blob under `env`, and give its id."""
    return git.text(repo, "hash-object", "-w", "--no-filters", "--stdin", stdin=data, env=env)


def set_entries(repo: Repo, env: dict[str, str], entries: Mapping[str, tuple[str, str]]) -> None:
    """Give paths of a scratch index a mode and an object each."""
    if entries:
        lines = "".join(f"{mode} {name}\t{path}\0" for path, (mode, name) in entries.items())
        command = ("update-index", "--add", "--replace", "-z", "--index-info")
        git.run(repo, *DISTRUST, *command, stdin=os.fsencode(lines), env=env)


def objects_env(repo: Repo, folder: str) -> dict[str, str]:
    """Makes git write new objects to `folder`, and read from there and from the repository."""
    shared = os.path.join(repo.common_dir, "objects").replace("\\", "\\\\").replace('"', '\\"')
    return {"GIT_OBJECT_DIRECTORY": folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{shared}"'}


def settings_env(settings: Mapping[str, str]) -> dict[str, str]:
    """The variables that give git these settings, after any that the environment gives."""
    given = os.environ.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdigit() else 0
    env = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


@contextmanager
def scratch_index(
    repo: Repo, index: str | None, objects: str | None = None
) -> Iterator[dict[str, str]]:
    """The variables under which git works on a copy of `index`, and writes to `objects`."""
    with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
        copy = os.path.join(folder, "index")
        if index and os.path.exists(index):
            shutil.copy2(index, copy)  # git needs the mtime to notice edits made in the same tick
            os.chmod(copy, 0o600)
        objects = objects or os.path.join(folder, "objects")
        os.makedirs(objects, mode=0o700, exist_ok=True)
        # The clean filter of LFS stores whatever it reads.
        storage = settings_env({"lfs.storage": os.path.join(folder, "lfs")})
        yield objects_env(repo, objects) | storage | {"GIT_INDEX_FILE": copy}


def list_files(
    repo: Repo, env: dict[str, str], left_out: LeftOut, without: tuple[str, ...] = RECORDS
) -> Listing:
    """Against a scratch index that nothing has changed yet. New files in `without` are skipped."""
    excludes = [f"--exclude={name}" for name in (*CACHES, *(f"/{path}" for path in without))]
    flags = ["-z", "-t", "--modified", "--others", "--exclude-standard"]
    rows = git.fields(repo, *DISTRUST, "ls-files", *flags, *excludes, env=env)
    others = [row[2:] for row in rows if row[0] == "?"]
    return Listing(
        _indexed(repo, env, left_out),
        changed=[row[2:] for row in rows if row[0] != "?"],
        new=[path for path in others if not path.endswith("/")],
        nested=[path for path in others if path.endswith("/")],
    )


def _indexed(repo: Repo, env: dict[str, str], left_out: LeftOut) -> Indexed:
    """Cached by the index's bytes, so that no change to it can pass unseen."""
    index = files.read_bytes(env["GIT_INDEX_FILE"]) or b""
    stamp = f"{hashlib.sha1(index, usedforsecurity=False).hexdigest()} {left_out.stamp()}"
    cache, found = repo.worktree_state("indexed.json"), Indexed(stamp, [], [], [], [], [], [])
    cached = state.load_shaped(cache, found._asdict() | {"stamp": ""})
    if cached["stamp"] == stamp:
        return Indexed._make(cached[field] for field in Indexed._fields)
    # Or git would hide the mark of a skipped file that is on disk just now.
    marks = ("-c", "sparse.expectFilesOutsideOfPatterns=true")
    rows = git.fields(repo, *DISTRUST, *marks, "ls-files", "-z", "-v", "--stage", env=env)
    paths = [row.partition("\t")[2] for row in rows]  # after `TAG MODE BLOB STAGE`
    for row, path in zip(rows, paths, strict=True):
        if row.startswith(("H 10", "H 12")):
            continue
        if row[0].islower():
            found.assumed.append(path)
        if row[0] in "Ss":
            found.skipped.append(path)
        if row[0] in "Mm":
            found.unmerged.append(path)
        if row[2:].startswith(GITLINK):
            found.submodules.append(path)
    found.left_out.extend(left_out.among(paths))
    found.attributes.extend(path for path in paths if path.endswith(ATTRIBUTES))
    state.save_cache(cache, found._asdict())
    return found


def unmark(repo: Repo, env: dict[str, str], listing: Listing) -> set[str]:
    """Have git look at the marked files. Returns those that a sparse checkout leaves out."""
    skipped, absent = listing.indexed.skipped, set[str]()
    if skipped and git.maybe(repo, "config", "--bool", "core.sparseCheckout") == "true":
        absent = {path for path in skipped if not os.path.lexists(repo.path(path))}
    update(repo, env, listing.indexed.assumed, "--no-assume-unchanged")
    update(repo, env, [path for path in skipped if path not in absent], "--no-skip-worktree")
    return absent


def _stale_paths(repo: Repo, listing: Listing, env: dict[str, str]) -> list[str]:
    """The tracked paths whose content the index may not hold."""
    absent, submodules = unmark(repo, env, listing), listing.indexed.submodules
    stale = [path for path in listing.changed + listing.unwatched() if path not in absent]
    displaced = {path for path in stale if path not in submodules and is_displaced(repo, path)}
    update(repo, env, sorted(displaced), "--force-remove")
    return [path for path in stale if path not in displaced]


def is_displaced(repo: Repo, path: str) -> bool:
    """A tracked file has become a folder, or one of its folders has become a link."""
    folder = os.path.dirname(full := repo.path(path))
    return os.path.realpath(folder) != folder or (os.path.isdir(full) and not os.path.islink(full))


def update(
    repo: Repo, env: dict[str, str], paths: list[str], *flags: str, settings: tuple[str, ...] = ()
) -> None:
    """Run `git update-index` on these paths of a scratch index."""
    if paths:
        stdin = b"".join(os.fsencode(path) + b"\0" for path in dict.fromkeys(paths))
        command = ("update-index", *flags, "-z", "--stdin")
        git.run(repo, *DISTRUST, *settings, *command, stdin=stdin, env=env)


def _write(repo: Repo, env: dict[str, str], without: list[str]) -> str:
    update(repo, env, without, "--force-remove")
    return git.text(repo, *DISTRUST, "write-tree", "--missing-ok", env=env)
