"""A progress bar for indexing, where someone is watching."""

from __future__ import annotations

import sys

_WIDTH = 30
_WORTH_SHOWING = 100


def on_terminal(done: int, total: int) -> None:
    if total < _WORTH_SHOWING or not sys.stderr.isatty():
        return
    if done == total:
        sys.stderr.write("\r\x1b[K")
    elif done % 25 == 0:
        bar = ("#" * (_WIDTH * done // total)).ljust(_WIDTH, "-")
        sys.stderr.write(f"\rIndexing [{bar}] {done}/{total} files")
    sys.stderr.flush()
