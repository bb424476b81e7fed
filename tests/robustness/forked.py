"""Running the command or the hook with a fault put in its way. Forks make every step affordable."""

import ctypes
import errno
import json
import os
import shlex
import signal

from tests import forks
from tests.support import Done

KILLED = -signal.SIGKILL
_STEPS = ("write", "replace", "rename", "link", "symlink", "unlink")


def start(folder, line, stdin="", fault=None):
    """Start `handrail LINE`. Calling the result waits for it."""
    wait = forks.start(folder, ["handrail", *shlex.split(line)], stdin, fault)
    return lambda: Done(*wait())


def run(folder, line, stdin="", fault=None):
    return start(folder, line, stdin, fault)()


def hook(event, session="s1", **payload):
    """The line and the input of a hook call as Claude Code makes it."""
    return f"agent-hook {event} --harness claude", json.dumps({"session_id": session} | payload)


def bound_by_permissions():
    """Root may write anywhere, unless it gives up its capabilities."""
    if os.geteuid() == 0:
        libc = ctypes.CDLL(None)
        for override in (1, 2):
            libc.prctl(24, override, 0, 0, 0)  # PR_CAPBSET_DROP, so that git is bound too
        assert libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0


def killed_at(step):
    """The process dies at its `step`th change to a file; a write gets half-way first."""

    def die(name, real, args):
        if name == "write":
            real(args[0], args[1][: len(args[1]) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    return lambda: _interrupt(_STEPS, step, die)


def disk_full_at(step):
    """The `step`th write, and every later one, finds no room."""

    def refuse(name, real, args):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: _interrupt(("write",), step, refuse)


def _interrupt(names, step, fault):
    taken = 0

    def wrap(name, real):
        def call(*args, **options):
            nonlocal taken
            if _is_lasting(name, args[0], options):
                taken += 1
                if taken >= step:
                    fault(name, real, args)
            return real(*args, **options)

        return call

    for name in names:
        setattr(os, name, wrap(name, getattr(os, name)))


def _is_lasting(name, first, options):
    """Output, pipes and the clearing of scratch folders are no write steps."""
    return first > 2 and os.path.isfile(first) if name == "write" else "dir_fd" not in options
