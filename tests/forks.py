"""Running the command in a fork of this process, which spares Python's start and the imports."""

import gc
import importlib
import os
import pkgutil
import re
import signal
import sys
import tempfile
import traceback
import warnings
from functools import cache

import handrail
from handrail.cli import entry
from handrail.core import git, grammars
from handrail.core.lazy_pattern import LazyPattern
from handrail.harnesses import versions
from handrail.report import page
from handrail.secrets import detector
from handrail.testing.runners import table

CRASHED = 99
_LIBRARIES = ("encodings.utf_8_sig", "importlib.readers", "pathspec", "re2")


@cache
def _load_everything():
    """Do once what each fork would otherwise import and compile for itself."""
    re._MAXCACHE = 10_000
    for name in _LIBRARIES:
        importlib.import_module(name)
    for found in pkgutil.walk_packages(handrail.__path__, "handrail."):
        if found.name.split(".")[1] not in ("__main__", "mcp"):
            for value in vars(importlib.import_module(found.name)).values():
                if isinstance(value, LazyPattern):
                    value.match("")
    for language in ("bash", "python"):
        grammars.parser(language)
    table.steering([])
    table.read_output("", table.TOOLS)
    detector.scan("token = 1")
    for name in page.templates().list_templates(["html"]):
        page.templates().get_template(name)


def start(folder, argv, stdin="", prepare=None):
    """Calling the result waits, and gives the exit status, the output and the error output."""
    _load_everything()
    streams = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
    streams[0].write(stdin if isinstance(stdin, bytes) else stdin.encode())
    streams[0].seek(0)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if (child := os.fork()) == 0:
            os._exit(_run_here(folder, argv, streams, prepare))

    def wait():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        texts = [os.pread(s.fileno(), 1 << 26, 0).decode(errors="replace") for s in streams[1:]]
        for stream in streams:
            stream.close()
        return code, *texts

    return wait


def _run_here(folder, argv, streams, prepare):
    try:
        gc.freeze()  # a collection would copy every page of the parent
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (open(n, m, closefd=False) for n, m in enumerate("rww"))  # noqa: SIM115
        os.chdir(folder)
        os.environ["HANDRAIL_DEBUG"] = "1"
        sys.argv = list(map(str, argv))
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(120)
        git.version.cache_clear()  # this test's PATH may lead to other programs
        versions.of_program.cache_clear()
        if prepare:
            prepare()
        entry.main()
    except SystemExit as exit:
        return exit.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return CRASHED
