"""Reading a pack from a folder, a git URL, a tarball or npm. Nothing of it is run or unpacked."""

from __future__ import annotations

import os
import re
import stat
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from handrail.core import git, strings
from handrail.core.errors import HandrailError, Refused
from handrail.workspace.packs import content, npm
from handrail.workspace.packs.content import Pack, UnreadFile

_ARCHIVES = (".tgz", ".tar.gz", ".tar")
_URL = re.compile(r"(https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:")
_REF = re.compile(r"(\w[\w./+@-]*)?")
_FORMS = "A source is a folder, a .tgz file, git+URL[#REF[:FOLDER]] or npm:PACKAGE[@VERSION]."
_MOST_UNPACKED = 8 * content.MOST_BYTES


@dataclass(frozen=True)
class Source:
    kind: str
    """`folder`, `tarball`, `git` or `npm`."""
    place: str
    """An absolute path, a URL or a package's name."""
    ref: str = ""
    """A git ref, or an npm version, range or tag."""
    folder: str = ""
    """Inside a git repository."""

    def written(self, root: str) -> str:
        """As `parse` takes it back from `root`, in any clone."""
        if self.kind == "npm":
            return f"npm:{self.place}" + (f"@{self.ref}" if self.ref else "")
        if self.kind == "git":
            inner = self.ref + (f":{self.folder}" if self.folder else "")
            return f"git+{self.place}" + (f"#{inner}" if inner else "")
        path = os.path.relpath(self.place, root)
        return path if path.startswith("../") else f"./{path}"


def parse(text: str, start: str) -> Source:
    """A relative path counts from `start`."""
    if text.startswith("npm:") and not text.endswith(_ARCHIVES):
        return Source("npm", *npm.split(text[4:]))
    if text.startswith("git+") or _URL.match(text):
        return _git_source(text.removeprefix("git+"), start)
    path = os.path.realpath(os.path.join(start, os.path.expanduser(text.removeprefix("npm:"))))
    return Source("tarball" if text.endswith(_ARCHIVES) else "folder", path)


def _git_source(text: str, start: str) -> Source:
    url, _, inner = text.partition("#")
    ref, _, folder = inner.partition(":")
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", url):
        raise Refused(
            "pack-source",
            "A pack's source is committed, so its URL takes no user name or password.",
            hint="Leave them out, and let git's credential helper supply them.",
        )
    if url.startswith(("/", "./", "../")):
        url = "file://" + os.path.realpath(os.path.join(start, url))
    if not _URL.match(url) or not _REF.fullmatch(ref) or ".." in folder.split("/"):
        message = f"`{strings.one_line(text, 200)}` is not a git source."
        raise Refused("pack-source", message, hint=_FORMS)
    return Source("git", url, ref, os.path.normpath(f"/{folder}").strip("/"))


def fetch(source: Source, start: str) -> Pack:
    """`start` is where npm looks for the project's own registry settings."""
    origin = source.written(start)
    if source.kind in ("folder", "tarball"):
        exists = os.path.isdir if source.kind == "folder" else os.path.isfile
        if not exists(source.place):
            raise Refused("pack-source", f"There is no {source.kind} {origin}.", hint=_FORMS)
    if source.kind == "folder":
        return content.gather(_in_folder(source.place), origin)
    if source.kind == "tarball":
        return _from_archive(source.place, origin)
    with tempfile.TemporaryDirectory(prefix="handrail-") as scratch:
        if source.kind == "npm":
            return _from_archive(npm.download(source.place, source.ref, start, scratch), origin)
        return content.gather(_in_commit(source, scratch), origin)


def _in_folder(top: str, below: str = "") -> Iterator[UnreadFile]:
    for name in sorted(os.listdir(os.path.join(top, below))):
        path = Path(top, inner := os.path.join(below, name))
        status = path.lstat()
        if not stat.S_ISDIR(status.st_mode):
            is_file, runs = stat.S_ISREG(status.st_mode), bool(status.st_mode & stat.S_IXUSR)
            yield UnreadFile(inner, status.st_size, path.read_bytes, is_file, runs)
        elif content.belongs(inner):
            yield from _in_folder(top, inner)


def _from_archive(path: str, origin: str) -> Pack:
    try:
        with tarfile.open(path) as archive:
            return content.gather(_in_archive(archive, origin), origin)
    except (tarfile.TarError, EOFError, zlib.error):
        message = f"{origin} is not a whole tar archive."
        raise Refused("pack-source", message, hint="Make it again with `npm pack`.") from None


def _in_archive(archive: tarfile.TarFile, origin: str) -> Iterator[UnreadFile]:
    """npm puts everything in one folder, whose name does not matter."""

    def read(member: tarfile.TarInfo) -> bytes:
        return file.read() if (file := archive.extractfile(member)) else b""

    members = []
    for member in archive:
        if member.offset_data + member.size > _MOST_UNPACKED:
            raise content.too_large(origin)
        if not member.isdir():
            members.append(member)
    is_flat = any(member.name.removeprefix("./") == content.MANIFEST for member in members)
    for member in members:
        name = member.name.removeprefix("./")
        if not is_flat and not name.startswith(("/", "../")):
            name = name.partition("/")[2]
        runs = bool(member.mode & stat.S_IXUSR)
        yield UnreadFile(name, member.size, partial(read, member), member.isreg(), runs)


def _in_commit(source: Source, scratch: str) -> Iterator[UnreadFile]:
    """Blobs are read from a bare repository: a checkout would run filters and make links."""
    options = ("-q", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
    for algorithm in ("sha1", "sha256"):  # a fetch needs both sides to name objects alike
        folder = os.path.join(scratch, algorithm)
        git.run(
            scratch, "init", "-q", "--bare", "--template=", f"--object-format={algorithm}", folder
        )
        git_dir = {"GIT_DIR": folder, "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
        done = git.call(
            scratch, "fetch", *options, "--", source.place, source.ref or "HEAD", env=git_dir
        )
        if not done.returncode or b"sha256" not in done.stderr:
            break
    if done.returncode:
        raise HandrailError(
            "pack-fetch",
            f"git could not fetch {source.place}: "
            + strings.one_line(os.fsdecode(done.stderr), 400),
            hint="Check the URL and your access. After `#` goes a tag, branch or full commit id.",
        )
    prefix = f"{source.folder}/" if source.folder else ""
    for row in git.fields(scratch, "ls-tree", "-r", "-l", "-z", "FETCH_HEAD", env=git_dir):
        head, _, path = row.partition("\t")
        mode, _, blob, size = head.split()
        if path.startswith(prefix):
            read = partial(git.run, scratch, "cat-file", "blob", blob, env=git_dir)
            length = int(size) if size.isdigit() else 0
            yield UnreadFile(path[len(prefix) :], length, read, mode[:3] == "100", mode == "100755")
