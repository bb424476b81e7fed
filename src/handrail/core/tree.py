"""The tree: one hash for the content that a check ran on.

It is a git tree id over tracked and untracked files, less Handrail's own records and tool caches.
Staging or committing the same bytes keeps it, except for a large file, which is known by its
status until git has it. Nothing is written to the repository.
"""

from __future__ import annotations

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from handrail.core import git
from handrail.core.paths import CACHES, DECISIONS, LESSONS, PLANS, RECORDS, REVIEWS, is_within
from handrail.core.record_places import LeftOut, adr_folders
from handrail.core.repo import Repo, at

LARGE_BYTES = 32 * 1024 * 1024
"""A new or changed file over this size is neither read nor copied."""
STAND_IN = b"A large file, of which Handrail keeps no copy: "
GITLINK = "160000"
LOGS = tuple(path for path in RECORDS if path not in (DECISIONS, LESSONS, PLANS, REVIEWS))
"""The records that Handrail writes by itself as work goes on."""
NOT_PLAINLY_TRACKED = re.compile(r"\0(?!H 1[02])([^\0]+)")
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


def current(repo: Repo, keep_in: str | None = None) -> str:
    """The tree of the working content.

    With `keep_in`, new objects stay in that folder, so that git can diff the tree later under
    `objects_env(repo, keep_in)`.
    """
    return _working(repo, LeftOut(repo), keep_in)


def of_listing(repo: Repo, listing: str) -> str:
    """`current`, for a caller that has just had `list_files` look at every file."""
    return _working(repo, LeftOut(repo), None, listing=listing)


def content(repo: Repo, known: str = "") -> str:
    """Like `current`, but tracked plans, reviews and files among caches count too.

    `known` is what `current` gave just now, which is the answer in most projects.
    """
    ours = _Ours(repo)
    if known and not any(
        p in ours.left_out and p not in ours for p in git.tracked(repo, *ours.near)
    ):
        return known
    return _working(repo, ours, None)


def staged(repo: Repo) -> str:
    """The tree of what a commit would hold now."""
    index = git.index_env().get("GIT_INDEX_FILE", os.path.join(repo.git_dir, "index"))
    with scratch_index(repo, index) as env:
        return _write(repo, env, git.text(repo, "ls-files", "-z", "-s", env=env), LeftOut(repo))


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
        self.near = ["*.md", *RECORDS, *(f"*{name}*" for name in CACHES)]
        """Pathspecs that cover all of `left_out`."""

    def __contains__(self, path: str) -> bool:
        if path not in self.left_out:
            return False
        return is_within(path, *LOGS) or (path.endswith(".md") and is_within(path, *self._folders))

    def among(self, listed: list[str]) -> list[str]:
        return [path for path in self.left_out.among(listed) if path in self]

    def may_be_in(self, listing: str) -> bool:
        return self.left_out.may_be_in(listing)


def _working(repo: Repo, left_out: LeftOut | _Ours, keep_in: str | None, listing: str = "") -> str:
    with scratch_index(repo, os.path.join(repo.git_dir, "index"), keep_in) as env:
        listing = listing or list_files(repo, env, RECORDS)
        _stage(repo, env, listing, left_out, hash_only=not keep_in)
        return _write(repo, env, listing, left_out)


def stage_all(repo: Repo, env: dict[str, str]) -> None:
    """Make a scratch index hold the working content, in objects that are soon thrown away."""
    _stage(repo, env, list_files(repo, env, RECORDS), LeftOut(repo), settings=_UNCOMPRESSED)


def _stage(
    repo: Repo,
    env: dict[str, str],
    listing: str,
    left_out: LeftOut | _Ours,
    *,
    hash_only: bool = False,
    settings: tuple[str, ...] = (),
) -> None:
    stale, new, submodules = _stale_paths(repo, listing, env)
    records = left_out.left_out if isinstance(left_out, _Ours) else left_out
    paths = [p for p in stale if p not in left_out] + [p for p in new if p not in records]
    large = {path: text for path in paths if (text := stand_in(repo.path(path)))}
    small = [path for path in paths if path not in large]
    flags = ["--info-only"] if hash_only else []
    update(repo, env, small, "--add", "--remove", "--replace", *flags, settings=settings)
    entries = {path: ("100644", store(repo, env, text)) for path, text in large.items()}
    for path in submodules:
        if (inner := at(repo.path(path))) and (inside := current(inner)) != of_commit(inner):
            entries[path] = (GITLINK, inside)
    set_entries(repo, env, entries)


def _committed(
    repo: Repo, revision: str, left_out: LeftOut | _Ours, but: Mapping[str, tuple[str, str]]
) -> str:
    with scratch_index(repo, None) as env:
        git.run(repo, *DISTRUST, "read-tree", "--end-of-options", revision, env=env)
        set_entries(repo, env, but)
        return _write(repo, env, git.text(repo, "ls-files", "-z", "-s", env=env), left_out)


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


def list_files(repo: Repo, env: dict[str, str], without: tuple[str, ...]) -> str:
    """Entries as `TAG MODE BLOB STAGE<tab>PATH`, changed ones again, and new files as `? PATH`."""
    excludes = [f"--exclude={name}" for name in (*CACHES, *(f"/{path}" for path in without))]
    flags = ["-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"]
    return git.text(repo, *DISTRUST, "ls-files", *flags, *excludes, env=env)


def _stale_paths(
    repo: Repo, listing: str, env: dict[str, str]
) -> tuple[list[str], list[str], list[str]]:
    """The tracked paths whose content the index may not hold, new paths, and submodules."""
    new, stale, assumed, skipped, submodules = [], [], [], [], []
    for entry in NOT_PLAINLY_TRACKED.findall(f"\0{listing}"):
        if entry[0] == "?":
            if not entry.endswith("/"):  # a repository of its own, such as a nested worktree
                new.append(entry[2:])
            continue
        path = entry.partition("\t")[2]
        stale.append(path)
        if entry[2:].startswith(GITLINK):
            submodules.append(path)
        if entry[0].islower():
            assumed.append(path)
        if entry[0] in "Ss":
            skipped.append(path)
    if skipped and git.maybe(repo, "config", "--bool", "core.sparseCheckout") == "true":
        absent = {path for path in skipped if not os.path.lexists(repo.path(path))}
        stale, skipped = ([p for p in paths if p not in absent] for paths in (stale, skipped))
    update(repo, env, assumed, "--no-assume-unchanged")
    update(repo, env, skipped, "--no-skip-worktree")
    displaced = {path for path in stale if path not in submodules and is_displaced(repo, path)}
    update(repo, env, sorted(displaced), "--force-remove")
    kept = [path for path in stale if path not in displaced]
    return kept, new, submodules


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


def _write(repo: Repo, env: dict[str, str], listing: str, left_out: LeftOut | _Ours) -> str:
    if left_out.may_be_in(listing):
        tracked = [entry.partition("\t")[2] for entry in listing.split("\0")]
        update(repo, env, left_out.among(tracked), "--force-remove")
    return git.text(repo, *DISTRUST, "write-tree", "--missing-ok", env=env)
