"""The order of this machine's records, which holds even when its clock steps back."""

from __future__ import annotations

import fcntl
import os

from handrail.core import files

KINDS = ("check_run", "goal_event", "lesson_event", "turn_change")
"""The kinds of which a later record outweighs an earlier one."""
_WIDTH = 15


def place(folder: str, now_ms: int) -> int:
    """`now_ms`, or just after the workspace's newest record if the clock is behind that."""
    descriptor = files.open_private(os.path.join(folder, "newest"), os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        stored = os.pread(descriptor, _WIDTH, 0)
        newest = int(stored) if stored.isdigit() else 0
        found = now_ms if now_ms >= newest else newest + 1
        os.pwrite(descriptor, b"%0*d" % (_WIDTH, found), 0)
    finally:
        os.close(descriptor)
    return found
