"""The working files and their versions, from one `git ls-files`."""

from __future__ import annotations

import hashlib
import os
import re
import stat

from handrail.core import git, tree
from handrail.core.repo import Repo
from handrail.core.version import VERSION

IGNORE_FILE = ".handrail/ignore"
_NOT_AS_STAGED = re.compile(rb"\0(?:\? |[^H\0] [^\t]*\t)([^\0]*)")


class Listing:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        ignore = _stat(repo.path(IGNORE_FILE))
        self._ignoring = [f"--exclude-from={IGNORE_FILE}"] if ignore else []
        flags = ["-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"]
        caches = [f"--exclude={name}" for name in tree.CACHES]
        self._raw = git.run(repo, "ls-files", *flags, *caches, *self._ignoring)
        names = (
            name.decode(errors="replace") for name in _NOT_AS_STAGED.findall(b"\0" + self._raw)
        )
        self.edited = {name: _stat(repo.path(name)) for name in names if not tree.is_left_out(name)}
        """Files that may differ from what is staged, each with its version; empty if it is gone."""
        rest = repr((VERSION, ignore, self.edited)).encode()
        self.stamp = hashlib.sha1(self._raw + rest, usedforsecurity=False).hexdigest()

    def versions(self) -> dict[str, str]:
        """Each file's blob id or, after an edit, a mark that changes whenever the file does."""
        found = {}
        for entry in self._raw.decode(errors="replace").split("\0"):
            if entry.startswith("H 100"):
                about, _, path = entry.partition("\t")
                found[path] = about[9:-2]
        found |= self.edited
        if self._ignoring:
            for path in git.fields(self._repo, "ls-files", "-z", "-c", "-i", *self._ignoring):
                found.pop(path, None)
        return {path: version for path, version in found.items() if version}


def is_blob(version: str) -> bool:
    return ":" not in version


def _stat(path: str) -> str:
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    is_file = stat.S_ISREG(status.st_mode)
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}" if is_file else ""
