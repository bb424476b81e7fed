"""Reading, atomic writing, appending and locking. Hot path."""

from __future__ import annotations

import fcntl
import os

from handrail.core.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    StrPath = str | os.PathLike[str]

TEXT_LIMIT = 4 * 1024 * 1024
TEMPORARY = ".handrail-{}.tmp"
"""The name of a file while it is being written."""


def is_forbidden(error: OSError) -> bool:
    """Whether a write failed because of a sandbox, a read-only mount or permissions."""
    import errno

    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


def read_bytes(path: StrPath) -> bytes | None:
    """The file's bytes, or None when there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def names_in(folder: StrPath) -> list[str]:
    """What a folder holds, sorted; nothing when there is no such folder."""
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def resolved(path: str, near: str = "") -> str:
    """`os.path.realpath`, sooner for the usual path, which is its own answer.

    `near` is a path that is resolved already, so the folders shared with it need no look.
    """
    if path[:1] != "/" or "//" in path or os.path.normpath(path) != path:
        return os.path.realpath(path)
    above = path
    while not f"{near}/".startswith(f"{above}/"):
        if os.path.islink(above):
            return os.path.realpath(path)
        above = above.rpartition("/")[0]
    return path


def stamp(status: os.stat_result) -> str:
    """Changes whenever the file does, even if its size and its modification time are kept."""
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


def stamp_of(path: StrPath) -> str:
    """Empty when the file cannot be looked at."""
    try:
        return stamp(os.stat(path))
    except OSError:
        return ""


def digest(data: bytes | None) -> str | None:
    """Content's name in stored records; None for a file that is absent."""
    import hashlib

    return None if data is None else f"sha256-{hashlib.sha256(data).hexdigest()}"


def decode(data: bytes, name: StrPath) -> str:
    """Text as stored, line ends included, without a byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(
            "not-utf8", f"{name}:{line} is not UTF-8 text.", hint="Save the file as UTF-8."
        ) from None


def read_within(path: StrPath, limit: int) -> bytes:
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise Refused(
            "too-large",
            f"{path} is larger than the limit of {limit // 1024} KiB.",
            hint="Shorten the file or split it.",
        )
    return data


def read_text(path: StrPath, limit: int = TEXT_LIMIT) -> str:
    """A file that a person typed, with `\\n` line ends whatever their editor wrote."""
    return decode(read_within(path, limit), path).replace("\r\n", "\n").replace("\r", "\n")


def read_if_small(path: str, limit: int = TEXT_LIMIT) -> str:
    """A regular file within the limit, with `\\n` line ends; empty for anything else."""
    try:
        # The kernel's files claim to be empty, and reading one can wait for ever.
        if not os.path.isfile(path) or not 0 < os.path.getsize(path) <= limit:
            return ""
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return ""
    return data.decode(errors="replace").removeprefix("\ufeff").replace("\r\n", "\n")


def make_private_dir(path: StrPath) -> None:
    """Create a folder, and any missing above it, for its owner only."""
    if not os.path.isdir(path):
        make_private_dir(os.path.dirname(os.path.abspath(path)))
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            pass


def open_private(path: StrPath, flags: int) -> int:
    """Open a file that only its owner may read, creating it and its folders if need be."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_private_dir(os.path.dirname(path))
        return os.open(path, flags | os.O_CREAT, 0o600)


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def write_new(path: StrPath, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Create a file that is not there yet. A failure leaves none."""
    descriptor = open_private(path, os.O_WRONLY | os.O_EXCL)
    try:
        _write_all(descriptor, data)
        os.fchmod(descriptor, mode)
        if durable:
            os.fsync(descriptor)
    except BaseException:
        remove(path)
        raise
    finally:
        os.close(descriptor)


def write_atomic(
    path: StrPath, data: bytes, *, mode: int = 0o600, durable: bool = True, staging: str = ""
) -> None:
    """Replace `path` so that a reader, or a crash, sees the old bytes or the new ones.

    A writer that holds a lock may name the `staging` file, so that a killed one's can be found.
    """
    if staging:
        remove(staging)
    name = TEMPORARY.format(os.urandom(6).hex())
    temporary = staging or os.path.join(os.path.dirname(path), name)
    write_new(temporary, data, mode=mode, durable=durable)
    try:
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def append_line(path: StrPath, line: str, *, durable: bool = False) -> None:
    """Append one line. A torn last line is closed first, so that it cannot swallow this one."""
    data = line.encode() + b"\n"
    descriptor = open_private(path, os.O_RDWR | os.O_APPEND)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        size = os.fstat(descriptor).st_size
        if size and os.pread(descriptor, 1, size - 1) != b"\n":
            data = b"\n" + data
        try:
            _write_all(descriptor, data)
        except OSError:
            os.ftruncate(descriptor, size)  # a full disk leaves no half line behind
            raise
        if durable:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: StrPath) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def safe_name(text: str) -> str:
    """An id from outside as one file name. Different ids give different names."""
    name = "".join([c if c.isascii() and (c.isalnum() or c in "-_.") else "_" for c in text])
    if name == text and 0 < len(name) <= 100 and not name.startswith("."):
        return name
    import zlib

    return f"{name[:80].lstrip('.')}~{zlib.crc32(text.encode(errors='replace')):08x}"


class Lock:
    """A lock between processes, which the system releases when its holder dies.

    With `wait=False`, entering raises BlockingIOError when another process holds it.
    """

    __slots__ = ("_descriptor", "_flags", "_path")

    def __init__(self, path: StrPath, *, shared: bool = False, wait: bool = True) -> None:
        self._path = path
        self._flags = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)

    def __enter__(self) -> Lock:
        self._descriptor = open_private(self._path, os.O_RDWR)
        try:
            fcntl.flock(self._descriptor, self._flags)
        except BaseException:
            os.close(self._descriptor)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)
