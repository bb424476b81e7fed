"""The processes that a session lives in, by which its death is known when no hook says so."""

import os
from contextlib import suppress
from typing import TypedDict


class Processes(TypedDict):
    place: str
    """The machine and the process namespace in which the ids mean something."""
    ids: list[int]


def _place() -> str:
    with suppress(OSError):
        return f"{os.uname().nodename} {os.readlink('/proc/self/ns/pid')}"
    return os.uname().nodename


def here(ids: list[int]) -> Processes | None:
    return {"place": _place(), "ids": ids} if ids else None


def have_ended(processes: Processes) -> bool:
    """False when that cannot be seen from here, as from another container."""
    return processes["place"] == _place() and not any(map(_exists, processes["ids"]))


def _exists(id: int) -> bool:
    try:
        os.kill(id, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
