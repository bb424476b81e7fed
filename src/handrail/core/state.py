"""Versioned JSON state files. Safe on the hook's hot path."""

from __future__ import annotations

import os

from handrail.core import clock, fastjson, files
from handrail.core.errors import HandrailError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Damaged(HandrailError):
    """A state file is not what Handrail wrote."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(
            "state-damaged",
            f"{path} is damaged: {why}.",
            hint="Run `handrail doctor`, which names the repair.",
        )
        self.path = path

    def set_aside(self) -> None:
        """Rename the file, so that none of its bytes are lost."""
        os.replace(self.path, f"{self.path}.damaged-{clock.now_ms()}")


def refuse_newer(path: str, found: int, known: int) -> None:
    if found > known:
        raise HandrailError(
            "newer-format",
            f"{path} has format version {found}, and this Handrail reads up to {known}.",
            hint="Upgrade Handrail.",
        )


def load(path: str, version: int = 1) -> dict[str, Any] | None:
    """The stored object with all its keys, or None when there is no file."""
    data = files.read_bytes(path)
    if data is None:
        return None
    try:
        value = fastjson.loads(data.decode())
    except ValueError:
        raise Damaged(path, "it is not JSON") from None
    if not isinstance(value, dict) or not isinstance(value.get("version"), int):
        raise Damaged(path, "it has no format version")
    refuse_newer(path, value["version"], version)
    return value


def load_cache(path: str, version: int = 1, **shape: type) -> dict[str, Any]:
    """Like `load`, for a file that can be made again: anything unusable reads as empty.

    `shape` gives the type that a key's value must have, if it has one.
    """
    try:
        value = load(path, version) or {}
    except (HandrailError, OSError):
        return {}
    for key, kind in shape.items():
        if value.get(key) is not None and not isinstance(value[key], kind):
            return {}
    return value if len(value) > 1 else {}


def load_shaped(path: str, blank: dict[str, Any]) -> dict[str, Any]:
    """A cache that has each key of `blank`, with a value of the same type; else `blank`."""
    found = load_cache(path, 1, **{key: type(value) for key, value in blank.items()})
    return found if all(found.get(key) is not None for key in blank) else blank


def save(path: str, value: dict[str, Any], version: int = 1, *, durable: bool = True) -> None:
    text = fastjson.dumps({"version": version} | value | {"version": version})
    files.write_atomic(path, text.encode() + b"\n", durable=durable)


def save_cache(path: str, value: dict[str, Any], version: int = 1) -> None:
    """Like `save`, for a file that can be made again: a place that takes no writes is no error."""
    try:
        save(path, value, version, durable=False)
    except OSError:
        pass


class Update:
    """`with Update(path) as value:` changes the stored object under a lock, so no edit is lost."""

    __slots__ = ("_before", "_lock", "_path", "_value", "_version")

    def __init__(self, path: str, version: int = 1) -> None:
        self._path = path
        self._version = version
        self._lock = files.Lock(path + ".lock")

    def __enter__(self) -> dict[str, Any]:
        self._lock.__enter__()
        try:
            self._value = load(self._path, self._version) or {}
        except BaseException:
            self._lock.__exit__()
            raise
        self._before = fastjson.dumps(self._value)
        return self._value

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None and fastjson.dumps(self._value) != self._before:
                save(self._path, self._value, self._version)
        finally:
            self._lock.__exit__()
