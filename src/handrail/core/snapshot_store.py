"""The clone's one private store of snapshots, which all its sessions and worktrees share.

Whoever reads or adds to it does so under `in_use`, and pins what it will need later. `collect`
deletes the rest. Git writes each object atomically, so a kill leaves nothing half-written in use.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator

from handrail.core import files, git, state, tree
from handrail.core.repo import Repo

ROOM = 256 * 1024 * 1024
"""The most that one snapshot copies. Past it the largest files get stand-ins."""
_BORROWED_ROOM = 64 * 1024 * 1024


def folder(repo: Repo, *parts: str) -> str:
    return repo.clone_state("snapshots", *parts)


def objects(repo: Repo) -> str:
    return folder(repo, "objects")


def env(repo: Repo) -> dict[str, str]:
    """The variables with which git can read every snapshot."""
    return tree.objects_env(repo, objects(repo)) | {"GIT_NO_LAZY_FETCH": "1"}


@contextlib.contextmanager
def in_use(repo: Repo) -> Iterator[None]:
    """Any number may use it at once. Nothing is collected meanwhile."""
    with files.Lock(folder(repo, "lock"), shared=True):
        files.make_private_dir(os.path.join(objects(repo), "pack"))
        yield


def secure(repo: Repo, snapshot: str) -> None:
    """Copy what a snapshot borrows from the repository, where a rewrite and `git gc` may drop it.

    Only what the last secured snapshot lacks is looked at.
    """
    if (base := _base(repo)) != snapshot:
        new = _reachable(repo, [snapshot, *([f"^{base}"] if base else [])], env(repo))
        _copy(repo, new - _held(repo), _BORROWED_ROOM)
        state.save_cache(_base_file(repo), {"tree": snapshot})


def hold(repo: Repo, blobs: Iterable[str]) -> None:
    """Copy from the repository those that the store lacks."""
    packed = [name for name in blobs if not _is_loose(repo, name)]
    # Unlike `cat-file`, `rev-list` never has a partial clone fetch what it is asked for.
    _copy(repo, set(packed) - _reachable(repo, packed, _alone(repo)), ROOM)


def _copy(repo: Repo, ids: set[str], room: int) -> None:
    """The smallest first, up to `room`."""
    sizes = _sizes(repo, env(repo), ids)
    wanted = []
    for name in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[name]
        if room >= 0 and sizes[name] <= tree.LARGE_BYTES:
            wanted.append(name)
    _pack(repo, env(repo), wanted)


def pin(repo: Repo, holder: str, *trees: str) -> None:
    """Keep these snapshots whole, in place of the holder's earlier ones."""
    state.save(_pin_file(repo, holder), {"trees": [*filter(None, trees)]}, durable=False)


def unpin(repo: Repo, holder: str) -> None:
    files.remove(_pin_file(repo, holder))


def forget_pins(repo: Repo, days: float) -> None:
    """Those of holders that never came back."""
    state.forget_old(folder(repo, "pins"), days=days)


def pinned(repo: Repo) -> set[str]:
    """Every object of the pinned snapshots."""
    trees = [_base(repo)]
    for name in files.names_in(folder(repo, "pins")):
        trees += state.load_cache(folder(repo, "pins", name), trees=list).get("trees", [])
    return _reachable(repo, [name for name in trees if name and isinstance(name, str)], env(repo))


def sizes_on_disk(repo: Repo, ids: Iterable[str]) -> dict[str, int]:
    """Of those that the store itself holds."""
    return _sizes(repo, _alone(repo), _held(repo).intersection(ids), "objectsize:disk")


def collect(repo: Repo, needed: Callable[[], set[str]]) -> None:
    """Delete every object but the needed ones. Users of the store wait only for the last step."""
    home, packs = objects(repo), os.path.join(objects(repo), "pack")
    old = {name.removesuffix(".idx") for name in files.names_in(packs) if name.endswith(".idx")}

    def repack(ids: set[str]) -> str:
        packed = [name for name in ids if not _is_loose(repo, name)]
        return _pack(repo, _alone(repo), list(sizes_on_disk(repo, packed)))

    early = needed()
    fresh = [repack(early)]
    with files.Lock(folder(repo, "lock")):
        wanted = needed()
        fresh.append(repack(wanted - early))
        stale = old - {f"pack-{name}" for name in fresh}
        for name in files.names_in(packs):  # sorted, so that an index goes before its pack
            stem = name.partition(".")[0]
            if stem in stale or not os.path.exists(f"{packs}/{stem}.idx"):
                files.remove(os.path.join(packs, name))
        for start in (name for name in files.names_in(home) if len(name) == 2):
            for rest in files.names_in(os.path.join(home, start)):
                if start + rest not in wanted:
                    files.remove(os.path.join(home, start, rest))


def discard(repo: Repo, name: str) -> None:
    """Drop a damaged object, which git would otherwise never write again."""
    files.remove(os.path.join(objects(repo), name[:2], name[2:]))


def blob_id(data: bytes, like: str) -> str:
    """The id that git gives these bytes in a repository whose ids are like this one."""
    digest = hashlib.sha1(usedforsecurity=False) if len(like) == 40 else hashlib.sha256()
    digest.update(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()


def read(repo: Repo, ids: Iterable[str]) -> Iterator[bytes | None]:
    """Each blob in turn, checked against its id; None for one that is lost or damaged."""
    waiting = list(ids)[::-1]
    while waiting:
        with git.start(repo, "cat-file", "--batch", env=env(repo), piped=True) as child:
            assert child.stdin and child.stdout
            is_sound = True
            while waiting and is_sound:  # git may give up at a damaged object
                name = waiting.pop()
                os.write(child.stdin.fileno(), f"{name}\n".encode())
                size = child.stdout.readline().rpartition(b" ")[2].strip()
                data = child.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
                is_sound = size.isdigit() and blob_id(data, name) == name
                yield data if is_sound else None


def _alone(repo: Repo) -> dict[str, str]:
    return env(repo) | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}


def _is_loose(repo: Repo, name: str) -> bool:
    return os.path.exists(os.path.join(objects(repo), name[:2], name[2:]))


def _held(repo: Repo) -> set[str]:
    """Listed whole, since a partial clone tries to fetch what it is asked for and lacks."""
    options = ("--batch-all-objects", "--unordered", "--buffer", "--batch-check=%(objectname)")
    return set(git.text(repo, "cat-file", *options, env=_alone(repo)).split())


def _base_file(repo: Repo) -> str:
    return os.path.join(objects(repo), "secured.json")


def _base(repo: Repo) -> str:
    return str(state.load_cache(_base_file(repo), tree=str).get("tree") or "")


def _pin_file(repo: Repo, holder: str) -> str:
    return folder(repo, "pins", hashlib.sha256(os.fsencode(holder)).hexdigest()[:24])


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def _reachable(repo: Repo, ids: list[str], variables: dict[str, str]) -> set[str]:
    if not ids:
        return set()
    options = ("--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any")
    found = git.text(repo, "rev-list", *options, "--stdin", stdin=_lines(ids), env=variables)
    return set(found.split())


def _sizes(
    repo: Repo, variables: dict[str, str], ids: Iterable[str], field: str = "objectsize"
) -> dict[str, int]:
    if not (asked := _lines(ids)):
        return {}
    command = ("cat-file", "--buffer", f"--batch-check=%(objectname) %({field})")
    rows = (row.split() for row in git.text(repo, *command, stdin=asked, env=variables).split("\n"))
    return {row[0]: int(row[1]) for row in rows if row[1].isdigit()}


def _pack(repo: Repo, variables: dict[str, str], ids: list[str]) -> str:
    """The new pack's name."""
    if not ids:
        return ""
    command = ("-c", "pack.packSizeLimit=0", "pack-objects", "-q", "--window=0", "--compression=1")
    start = os.path.join(objects(repo), "pack", "pack")
    return git.text(repo, *command, start, stdin=_lines(sorted(ids)), env=variables)
