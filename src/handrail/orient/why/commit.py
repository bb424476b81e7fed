"""What git knows of a line and of a file's earlier names."""

from __future__ import annotations

import os
from typing import NamedTuple

from handrail.core import clock, files, git, git_diff
from handrail.core.repo import Repo


class Commit(NamedTuple):
    id: str
    summary: str
    author: str
    authored: int
    committed: int
    path: str
    """The file's name in that commit."""
    is_boundary: bool
    """A shallow clone's history ends here, so the line may be older."""

    @property
    def just_after(self) -> str:
        """Git counts in whole seconds."""
        return clock.iso(self.committed * 1000 + 1000)


def blame(repo: Repo, path: str, number: int, committed_as: str) -> Commit | None:
    """The commit that last changed more than a line's spacing; None if it is not committed."""
    flags = ["--porcelain", "--root", "-w", f"-L{number},{number}", *_ignored_revisions(repo)]
    flags += ["--contents", path] if committed_as != path else []
    done = git.call(repo, "blame", *flags, "--", committed_as)
    if done.returncode and git.call(repo, "cat-file", "-e", f"HEAD:{committed_as}").returncode == 0:
        git.run(repo, "blame", *flags, "--", committed_as)  # raises with git's own complaint
    first, *rest = done.stdout.split(b"\n")
    if done.returncode or not first.split()[0].strip(b"0"):
        return None
    id = first.split()[0].decode()
    fields = {key.decode(): value for key, _, value in (row.partition(b" ") for row in rest[:-2])}
    return Commit(
        id,
        fields["summary"].decode(errors="replace"),
        fields["author"].decode(errors="replace"),
        int(fields["author-time"]),
        int(fields["committer-time"]),
        git_diff.unquote(fields["filename"]),
        id in _shallow(repo),
    )


def _ignored_revisions(repo: Repo) -> list[str]:
    """People name such a file in their global settings, and git fails wherever it is absent."""
    listed = git.maybe(repo, "config", "-z", "--type=path", "--get-all", "blame.ignoreRevsFile")
    names = (listed or "").split("\0")[:-1]
    present = [name for name in names if not name or os.path.isfile(repo.path(name))]
    return ["--no-ignore-revs-file", *(f"--ignore-revs-file={name}" for name in present)]


def _shallow(repo: Repo) -> str:
    return (files.read_bytes(f"{repo.common_dir}/shallow") or b"").decode()


def name_in_head(repo: Repo, path: str) -> str:
    """The name from which a staged rename has moved the file; else its own."""
    if git.call(repo, "cat-file", "-e", f"HEAD:{path}").returncode == 0:
        return path
    staged = git_diff.statuses(repo, git_diff.staged())
    return next((file.old_path for file in staged if file.path == path), path)


def earlier_names(repo: Repo, path: str, since: str) -> list[str]:
    """The names that commits since then have moved the file from, the latest first."""
    flags = ["--follow", "-M", "-z", "--name-status", "--diff-filter=R", "--format="]
    done = git.maybe(repo, "--literal-pathspecs", "log", *flags, f"--since={since}", "--", path)
    return (done or "").split("\0")[1::3]
