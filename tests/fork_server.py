"""A process that holds Handrail ready, and runs each command that it is sent in a fork of itself.

It is a third of the test process's size, so it forks sooner, and has none of its threads or patches.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path


def run(folder, argv, stdin, environment):
    """The exit status, the output and the error output. One call at a time."""
    server = _server()
    os.umask(mask := os.umask(0o022))
    pickle.dump((os.path.abspath(folder), argv, stdin, environment, mask), server.stdin)
    server.stdin.flush()
    return pickle.load(server.stdout)


@cache
def _server():
    server = subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[1],
        env={"LANG": "C.UTF-8"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    atexit.register(server.communicate)
    return server


def _become(environment, mask):
    os.environ.update(environment)
    os.umask(mask)
    tempfile.tempdir = None


def _serve():
    from tests import forks

    while sys.stdin.buffer.peek():
        folder, argv, stdin, environment, mask = pickle.load(sys.stdin.buffer)
        wait = forks.start(folder, argv, stdin, partial(_become, environment, mask))
        pickle.dump(wait(), sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
