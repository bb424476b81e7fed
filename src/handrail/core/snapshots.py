"""Snapshots: the working files as they are on disk, with their exact bytes, modes and links.

A snapshot is a git tree. What HEAD holds is borrowed from the repository, and the rest is kept in
a private folder, which many snapshots may share. No filter runs and the repository gains nothing.
"""

import math
import os
import stat
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from handrail.core import files, git, globs, state, tree
from handrail.core.paths import CACHES, LOCAL, is_cache, is_within
from handrail.core.repo import Repo

LINK = "120000"
EXECUTABLE = "100755"
PLAIN = "100644"
_RECORD = "snapshot.json"

Entry = tuple[str, str]
"""A mode and an object's id."""


class Snapshot(NamedTuple):
    tree: str
    folder: str
    large: tuple[str, ...] = ()
    """The files of which it holds only a stand-in: those too large, and those it may not read."""
    also: tuple[str, ...] = ()
    """The patterns of the ignored files that it holds too."""


class File(NamedTuple):
    mode: str
    data: bytes


Overrides = dict[str, File | None]
"""What to put at each path; None removes it."""


class Difference(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


class OnDisk(NamedTuple):
    entries: dict[str, Entry | None]
    """For each path that was asked for; None where there is no file."""
    large: list[str]
    """Those with a stand-in."""
    permissions: dict[str, int]
    """Of each file that was copied. A tree knows only whether its owner may run it."""
    size: int
    """The bytes of those files."""


def take(repo: Repo, folder: str, also: Sequence[str] = ()) -> Snapshot:
    """Tracked and untracked files, and those matching `also` that git ignores one by one."""
    files.make_private_dir(folder)
    index = os.path.join(repo.git_dir, "index")
    with tree.scratch_index(repo, index, _objects(folder)) as scratch:
        variables = scratch | _without_filters(repo)
        paths = _unsure(repo, variables) + converted(repo, variables)
        paths += _untracked(repo, variables, also)
        return _finish(repo, folder, variables, paths)._replace(also=tuple(also))


def of_commit(repo: Repo, folder: str, revision: str) -> Snapshot:
    """A commit as a snapshot. An unchanged file that a checkout converts is as on disk."""
    files.make_private_dir(folder)
    changed = {*git.fields(repo, "diff", "-z", "--name-only", "--no-renames", revision, "--")}
    with tree.scratch_index(repo, None, _objects(folder)) as env:
        git.run(repo, *tree.DISTRUST, "read-tree", "--end-of-options", revision, env=env)
        return _finish(repo, folder, env, [p for p in converted(repo, env) if p not in changed])


def save(snapshot: Snapshot) -> None:
    """Make it the one that `load` finds in its folder."""
    record = {"tree": snapshot.tree, "large": snapshot.large, "also": snapshot.also}
    state.save(os.path.join(snapshot.folder, _RECORD), record)


def load(folder: str) -> Snapshot | None:
    record = state.load_cache(os.path.join(folder, _RECORD), tree=str, large=list, also=list)
    if not record.get("tree") or not os.path.isdir(_objects(folder)):
        return None
    return Snapshot(record["tree"], folder, tuple(record["large"]), tuple(record["also"]))


def env(repo: Repo, snapshot: Snapshot) -> dict[str, str]:
    """The variables with which git can read every snapshot in this one's folder."""
    return tree.objects_env(repo, _objects(snapshot.folder))


def differences(repo: Repo, old: Snapshot, new: Snapshot) -> list[Difference]:
    """Between two snapshots of one folder."""
    command = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
    return parse_differences(git.fields(repo, *command, old.tree, new.tree, env=env(repo, old)))


def parse_differences(listing: list[str]) -> list[Difference]:
    """From the fields of git's raw format, without renames."""
    found = []
    for header, path in zip(listing[::2], listing[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header.lstrip(":").split()
        before = (old_mode, old_id) if old_id.strip("0") else None
        found.append(Difference(path, before, (new_mode, new_id) if new_id.strip("0") else None))
    return found


def read(repo: Repo, snapshot: Snapshot, ids: Iterable[str], limit: int) -> dict[str, bytes]:
    """Blobs by id, `limit` bytes in all. Large files, lost ones and stand-ins are left out."""
    variables, asked = env(repo, snapshot), list(dict.fromkeys(ids))
    sizes = _sizes(repo, variables, asked)
    wanted = []
    for name in sorted(sizes, key=sizes.__getitem__):
        limit -= sizes[name]
        if limit >= 0 and sizes[name] <= tree.LARGE_BYTES:
            wanted.append(name)
    output, start, found = _cat(repo, variables, "--batch", wanted), 0, {}
    for name in wanted:
        start = output.index(b"\n", start) + 1
        if not output.startswith(tree.STAND_IN, start):
            found[name] = output[start : start + sizes[name]]
        start += sizes[name] + 1
    return found


def mentions(repo: Repo, snapshot: Snapshot, words: Iterable[str]) -> list[tuple[str, str]]:
    """Each line that holds one of the words, with its file's path."""
    patterns = os.fsencode("\n".join(word for word in words if word and "\n" not in word))
    if not patterns:
        return []
    options = ("-zIF", "--no-color", "--no-line-number", "--no-column")
    command = ("grep", *options, "--no-recurse-submodules", "-f", "-", snapshot.tree)
    output = git.call(repo, *command, stdin=patterns, env=env(repo, snapshot)).stdout
    rows = (row.partition("\0") for row in os.fsdecode(output).split("\n"))
    return [(name.partition(":")[2], line) for name, mark, line in rows if mark]


def _objects(folder: str) -> str:
    return os.path.join(folder, "objects")


def _without_filters(repo: Repo) -> dict[str, str]:
    """Git runs a clean filter even to learn whether a file that was just written has changed."""
    keys = git.maybe(repo, "config", "--name-only", "--get-regexp", r"^filter\.") or ""
    drivers = {key.rpartition(".")[0] for key in keys.splitlines()}
    off = {"clean": "", "process": "", "required": "false"}
    return tree.settings_env({f"{name}.{key}": off[key] for name in drivers for key in off})


def _unsure(repo: Repo, variables: dict[str, str]) -> list[str]:
    """The tracked paths that may differ from HEAD, going by their status alone."""
    listing = git.fields(repo, *tree.DISTRUST, "ls-files", "-z", "-v", env=variables)
    if not (head := git.commit(repo)):
        return [entry[2:] for entry in listing]
    # Git does not look at a file that is marked as unchanged, nor at one outside a sparse checkout.
    marked = [entry for entry in listing if entry[0] != "H"]
    unwatched = [e[2:] for e in marked if e[0] not in "Ss" or os.path.lexists(repo.path(e[2:]))]
    settings = (*tree.DISTRUST, "-c", "core.fileMode=true") if _has_modes(repo) else tree.DISTRUST
    command = ("diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty")
    return unwatched + git.fields(repo, *settings, *command, head, "--", env=variables)


def _has_modes(repo: Repo) -> bool:
    """Where a file system keeps no modes, every file looks executable."""
    return not os.stat(os.path.join(repo.git_dir, "HEAD")).st_mode & stat.S_IXUSR


def converted(repo: Repo, variables: dict[str, str], *, lfs: bool = True) -> list[str]:
    """The tracked files whose bytes on disk are not those of their blobs."""

    def having(*attributes: str) -> list[tuple[str, str]]:
        unset = " ".join(f"!{name}" for name in attributes)
        pathspec = [f":(exclude,attr:{unset})"] if attributes else []
        pathspec += [] if lfs else [":(exclude,attr:filter=lfs)"]
        rows = git.fields(repo, "ls-files", "-z", "-s", "--", *pathspec, env=variables)
        return [(row.partition("\t")[2], row.split()[1]) for row in rows if row.startswith("100")]

    rewritten = ("filter", "ident", "working-tree-encoding")
    is_everywhere = git.maybe(repo, "config", "core.autocrlf") not in (None, "false")
    suspects = having() if is_everywhere else having("text", "eol", "crlf", *rewritten)
    # A partial clone would fetch the blobs of files that are not checked out.
    lengths = {path: status.st_size for path, _ in suspects if (status := _status(repo.path(path)))}
    suspects = [(path, name) for path, name in suspects if path in lengths]
    if not suspects:
        return []
    # Other line ends always make another size.
    sizes = _sizes(repo, variables, [name for _, name in suspects])
    filtered = dict(having(*rewritten))
    return [path for path, name in suspects if path in filtered or lengths[path] != sizes.get(name)]


def _untracked(repo: Repo, variables: dict[str, str], also: Sequence[str]) -> list[str]:
    others = ("ls-files", "-z", "--others", "--exclude-standard")
    excludes = [f"--exclude={name}" for name in (*CACHES, f"/{LOCAL}")]
    found = git.fields(repo, *tree.DISTRUST, *others, *excludes, env=variables)
    if patterns := [pattern.partition("#")[0] for pattern in also]:
        ignored = git.fields(repo, *others, "--ignored", "--directory", env=variables)
        wanted = (path for path in ignored if not is_cache(path) and not is_within(path, LOCAL))
        found += [path for path in wanted if globs.matches_any(patterns, path)]
    return [path for path in found if not path.endswith("/")]


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _finish(repo: Repo, folder: str, variables: dict[str, str], paths: list[str]) -> Snapshot:
    found = on_disk(repo, variables, paths)
    return Snapshot(write(repo, variables, found.entries), folder, tuple(sorted(found.large)))


def on_disk(
    repo: Repo, variables: dict[str, str], paths: Iterable[str], room: float = math.inf
) -> OnDisk:
    """Keep a copy of what is at each path: the smallest files first, up to `room` bytes."""
    # With the repository's objects out of sight, git keeps even those that `git gc` may drop there.
    private = variables | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}
    entries: dict[str, Entry | None] = dict.fromkeys(paths)
    regular: dict[str, os.stat_result] = {}
    made_up: dict[str, tuple[str, bytes]] = {}
    for path in entries:
        full = repo.path(path)
        status = _status(full)
        if status and stat.S_ISDIR(status.st_mode) and os.path.exists(f"{full}/.git"):
            if commit := git.commit(full):
                entries[path] = (tree.GITLINK, commit)
        elif not status or tree.is_displaced(repo, path):
            continue
        elif stat.S_ISLNK(status.st_mode):
            made_up[path] = (LINK, os.fsencode(os.readlink(full)))
        elif stat.S_ISREG(status.st_mode):
            regular[path] = status
    large: list[str] = []
    copied: dict[str, int] = {}
    for path, status in sorted(regular.items(), key=lambda item: item[1].st_size):
        room -= status.st_size
        if room < 0 or status.st_size > tree.LARGE_BYTES or not os.access(repo.path(path), os.R_OK):
            large.append(path)
            made_up[path] = (PLAIN, tree.stand_in_for(status))
        else:
            copied[path] = status.st_mode & 0o777
    for path, name in zip(copied, _store_files(repo, private, copied), strict=True):
        entries[path] = (EXECUTABLE if copied[path] & stat.S_IXUSR else PLAIN, name)
    names = _store_texts(repo, private, [text for _, text in made_up.values()])
    for (path, (mode, _)), name in zip(made_up.items(), names, strict=True):
        entries[path] = (mode, name)
    return OnDisk(entries, large, copied, sum(regular[path].st_size for path in copied))


def write(repo: Repo, variables: dict[str, str], entries: Mapping[str, Entry | None]) -> str:
    """Put these entries into the scratch index, and write its tree."""
    gone = [path for path, entry in entries.items() if not entry]
    tree.update(repo, variables, gone, "--force-remove")
    tree.set_entries(repo, variables, {path: entry for path, entry in entries.items() if entry})
    return git.text(repo, *tree.DISTRUST, "write-tree", "--missing-ok", env=variables)


def _store_texts(repo: Repo, variables: dict[str, str], texts: list[bytes]) -> list[str]:
    """By way of files, so that one git stores them all."""
    if not texts:
        return []
    with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
        paths = [os.path.join(folder, str(number)) for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            files.write_new(path, text, durable=False)
        return _store_files(repo, variables, paths)


def _store_files(repo: Repo, variables: dict[str, str], paths: Iterable[str]) -> list[str]:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
    lines = os.fsencode("".join(f'"{path.translate(escapes)}"\n' for path in paths))
    command = ("hash-object", "-w", "--no-filters", "--stdin-paths")
    return git.text(repo, *command, stdin=lines, env=variables).split() if lines else []


def _sizes(repo: Repo, variables: dict[str, str], ids: list[str]) -> dict[str, int]:
    sizes = _cat(repo, variables, "--batch-check=%(objectsize)", ids).splitlines()
    return {name: int(size) for name, size in zip(ids, sizes, strict=True) if size.isdigit()}


def _cat(repo: Repo, variables: dict[str, str], mode: str, ids: list[str]) -> bytes:
    lines = "".join(f"{name}\n" for name in ids).encode()
    return git.run(repo, "cat-file", "--buffer", mode, stdin=lines, env=variables) if ids else b""
