"""The working files and their versions, from `git ls-files`."""

from __future__ import annotations

import hashlib
import os
import stat

from handrail.core import git, tree
from handrail.core.repo import Repo
from handrail.core.version import VERSION

IGNORE_FILE = ".handrail/ignore"


class Listing:
    """`unwatched` are the files that git was told to assume unchanged, as last seen."""

    def __init__(self, repo: Repo, unwatched: list[str]) -> None:
        self._repo = repo
        ignore = _stat(repo.path(IGNORE_FILE))
        self._ignoring = [f"--exclude-from={IGNORE_FILE}"] if ignore else []
        self._staged = (VERSION, ignore, _stat(os.path.join(repo.git_dir, "index")))
        caches = [f"--exclude={name}" for name in tree.CACHES]
        differing = self._list("--modified", "--others", "--exclude-standard", *caches)
        self.edited = {
            path: _stat(repo.path(path)) for path in differing if not tree.is_left_out(path)
        }
        """Files that differ from what is staged, each with its version; empty if it is gone."""
        self.unwatched = {path: _stat(repo.path(path)) for path in unwatched}

    def stamp(self) -> str:
        """Changes whenever `versions` may have."""
        seen = repr((self._staged, self.edited, sorted(self.unwatched.items())))
        return hashlib.sha1(seen.encode(), usedforsecurity=False).hexdigest()

    def versions(self) -> dict[str, str]:
        """Each file's blob id or, after an edit, a mark that changes whenever the file does."""
        found, self.unwatched = {}, {}
        for entry in self._list("-v", "--stage"):
            about, _, path = entry.partition("\t")
            if about.startswith("H 100"):
                found[path] = about[9:-2]
            elif about[0] != "H":
                self.unwatched[path] = _stat(self._repo.path(path))
        found |= self.unwatched | self.edited
        for path in self._list("--cached", "--ignored") if self._ignoring else ():
            found.pop(path, None)
        return {path: version for path, version in found.items() if version}

    def _list(self, *flags: str) -> list[str]:
        listed = git.run(self._repo, "ls-files", "-z", *flags, *self._ignoring)
        return listed.decode(errors="replace").split("\0")[:-1]


def is_blob(version: str) -> bool:
    return ":" not in version


def _stat(path: str) -> str:
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    is_file = stat.S_ISREG(status.st_mode)
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}" if is_file else ""
