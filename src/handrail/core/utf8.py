"""Git, the harnesses and our own files all give paths in UTF-8, whatever the locale says."""

from __future__ import annotations

import os
import sys


def restart() -> None:
    """Run this same command again in Python's UTF-8 mode, which can only be chosen at the start."""
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
