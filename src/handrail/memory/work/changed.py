"""What git says has happened since an entry was written."""

from __future__ import annotations

import os
from typing import Any

from handrail.core import clock, git
from handrail.core.repo import Repo
from handrail.memory.work.store import JOURNAL

_COMMITS_READ = 200
_NOT_WORK = [
    f":(exclude,glob){pattern}"
    for pattern in (f"{JOURNAL}/**", "**/.agent-chat-history*", "**/__pycache__/**")
]


def since(repo: Repo, time: str, metadata: dict[str, Any]) -> dict[str, Any]:
    """`commits` (`hash`, `subject`; newest first) and the `files` changed after an entry.

    An entry is usually written before its work is committed. So a file that the entry names and
    that is untouched since is not new work, and nor is a commit of only such files.
    """
    named = metadata.get("codeReferences")
    listed = named if isinstance(named, list) else []
    known = {str(item.get("path")) for item in listed if isinstance(item, dict)}
    has_more = "filesNotListed" in metadata

    def is_new(path: str) -> bool:
        if not (path in known or has_more):
            return True
        try:
            return clock.iso(os.lstat(repo.path(path)).st_mtime_ns // 1_000_000) > time
        except OSError:
            return False

    found = commits(repo, time, metadata.get("head"))
    fresh = [commit for commit in found if any(map(is_new, commit["files"]))]
    paths = [*uncommitted(repo), *(path for commit in fresh for path in commit["files"])]
    return {
        "commits": [{"hash": commit["hash"], "subject": commit["subject"]} for commit in fresh],
        "files": [path for path in dict.fromkeys(paths) if is_new(path)],
    }


def commits(repo: Repo, time: str, head: object) -> list[dict[str, Any]]:
    """Commits after `time` and not reachable from `head`, each with its `files`."""
    is_hash = isinstance(head, str) and len(head) >= 7 and not head.strip("0123456789abcdef")
    done = git.call(
        repo,
        *("log", "-z", "--name-only", "--no-merges", "--no-renames", "--no-show-signature"),
        *("--ignore-missing", f"-{_COMMITS_READ}", "--format=%x01%h %s", "--full-history"),
        *([f"--since={time[:19]}Z"] if time else []),
        *("HEAD", *([f"^{head}"] if is_hash else []), "--", *_NOT_WORK),
    )
    found = []
    for block in done.stdout.decode(errors="replace").split("\x01")[1:]:
        line, *paths = block.split("\0")
        short, _, subject = line.partition(" ")
        named = [path.lstrip("\n") for path in paths if path.strip()]
        found.append({"hash": short, "subject": subject, "files": named})
    return found


def uncommitted(repo: Repo) -> list[str]:
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    listing = git.call(repo, "status", *flags, "--", *_NOT_WORK).stdout.decode(errors="replace")
    return [line[3:] for line in listing.split("\0")[:-1]]
