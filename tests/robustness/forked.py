"""Running the command or the hook in a fork of the test process, with a fault put in its way.

A fork skips the interpreter's start, which makes it affordable to try every write step.
"""

import ctypes
import errno
import importlib
import json
import os
import pkgutil
import shlex
import signal
import sys
import tempfile
import traceback
import warnings
from functools import cache

import handrail
from handrail.cli import entry
from tests.support import Done

KILLED = -signal.SIGKILL
CRASHED = 99
_STEPS = ("write", "replace", "rename", "link", "symlink", "unlink")


@cache
def _load_everything():
    for module in pkgutil.walk_packages(handrail.__path__, "handrail."):
        if module.name.split(".")[1] not in ("__main__", "bench", "local", "mcp"):
            importlib.import_module(module.name)


def start(folder, line, stdin="", fault=None):
    """Start `handrail LINE`. Calling the result waits for it."""
    _load_everything()
    streams = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
    streams[0].write(stdin if isinstance(stdin, bytes) else stdin.encode())
    streams[0].seek(0)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if (child := os.fork()) == 0:
            os._exit(_run_here(folder, line, streams, fault))

    def wait():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        texts = [os.pread(s.fileno(), 1 << 26, 0).decode(errors="replace") for s in streams[1:]]
        for stream in streams:
            stream.close()
        return Done(code, *texts)

    return wait


def _run_here(folder, line, streams, fault):
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (open(n, m, closefd=False) for n, m in enumerate("rww"))  # noqa: SIM115
        os.chdir(folder)
        os.environ["HANDRAIL_DEBUG"] = "1"
        sys.argv = ["handrail", *shlex.split(line)]
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(120)
        if fault:
            fault()
        entry.main()
    except SystemExit as exit:
        return exit.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return CRASHED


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
