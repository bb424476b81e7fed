"""What a stage is asked to judge: the staged files, a message, or the commits of a push."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from handrail.core import files, git, git_diff, snapshots, tree
from handrail.core.record_places import LeftOut
from handrail.core.repo import Repo
from handrail.core.snapshots import File, Overrides
from handrail.gates import message, new_text

_OWN_REFS = "refs/handrail/local/"  # what `team push` sends: redacted entries, and no code


@dataclass
class StageInput:
    repo: Repo
    stage: str
    arguments: tuple[str, ...] = ()
    """What git gave the hook."""
    updates: str | None = None
    """What git gave a pre-push hook as input. None stands for a push of HEAD."""
    fork: str = ""
    """With this commit, all that the working tree has gained since is judged, at any stage."""

    @cached_property
    def message(self) -> str:
        if self.fork:  # git has stored it already
            return files.read_if_small(self.arguments[0])
        return message.read(self.repo, self.arguments[0])

    @cached_property
    def pushed(self) -> list[str]:
        """Revisions that select the commits which the remote lacks; empty for a mere deletion."""
        if self.fork:
            return ["HEAD", "--not", self.fork]
        if self.updates is None:
            return ["HEAD", "--not", "--remotes"] if git.commit(self.repo) else []
        rows = [row for line in self.updates.splitlines() if len(row := line.split()) >= 4]
        tips = [row[-3] for row in rows if row[-3].strip("0") and not row[0].startswith(_OWN_REFS)]
        theirs = [row[-1] for row in rows if git.commit(self.repo, row[-1])]
        remote = self.arguments[0] if self.arguments else "*"
        return [*tips, "--not", *theirs, f"--remotes={remote}"] if tips else []

    @cached_property
    def files(self) -> list[str]:
        """The changed paths, deleted ones included."""
        if self.fork:
            changed = git_diff.names(self.repo, git_diff.working(self.fork))
            return [*changed, *git.untracked(self.repo)]
        if self.stage != "pre-push":
            return git_diff.names(self.repo, git_diff.staged())
        return (
            sorted(git_diff.names(self.repo, git_diff.commits(self.pushed))) if self.pushed else []
        )

    @cached_property
    def own_files(self) -> list[str]:
        """The same, without those that a merge takes as they are from its other side."""
        others = [] if self.fork or self.stage == "pre-push" else new_text.merging(self.repo)
        sides = [set(git_diff.names(self.repo, git_diff.staged(other))) for other in others]
        return [path for path in self.files if all(path in side for side in sides)]

    def unstaged(self) -> set[str]:
        """The tracked files whose working content is not what is being committed."""
        if self.stage == "pre-push" or self.fork:
            return set()
        return set(git_diff.names(self.repo, git_diff.unstaged()))

    def as_committed(self) -> Overrides:
        """What turns the working files into those of the commit, or of the first one pushed."""
        repo, is_push = self.repo, self.stage == "pre-push"
        index = git.index_env().get("GIT_INDEX_FILE") or os.path.join(repo.git_dir, "index")
        with tree.scratch_index(repo, index) as env:
            if is_push:
                git.run(repo, "read-tree", "--reset", "--end-of-options", self.pushed[0], env=env)
            listing = tree.list_files(repo, env, LeftOut(repo), without=())
            tree.unmark(repo, env, listing)
            changed = git_diff.names(repo, git_diff.Comparison(("diff",), (), env))
            changed = [path for path in changed if not os.path.isdir(repo.path(path))]
            found: Overrides = dict.fromkeys(listing.new)
            with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
                command = ("checkout-index", f"--prefix={folder}/", "-z", "--stdin")
                git.run(repo, *command, stdin=os.fsencode("\0".join(changed)), env=env)
                return found | {path: _file(f"{folder}/{path}") for path in changed}

    @contextmanager
    def staged_copy(self, cwd: str) -> Iterator[str]:
        """The staged content in a folder of its own, which spares the user a stash."""
        with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
            git.run(self.repo, "checkout-index", "-a", f"--prefix={folder}/", env=git.index_env())
            os.makedirs(os.path.join(folder, cwd), exist_ok=True)
            for tools in ("node_modules", ".venv", f"./{cwd}/node_modules", f"./{cwd}/.venv"):
                link = os.path.join(folder, tools)
                if os.path.isdir(self.repo.path(tools)) and not os.path.lexists(link):
                    os.symlink(self.repo.path(tools), link)
            yield folder


def _file(path: str) -> File:
    if os.path.islink(path):
        return File(snapshots.LINK, os.fsencode(os.readlink(path)))
    mode = snapshots.EXECUTABLE if os.access(path, os.X_OK) else snapshots.PLAIN
    return File(mode, files.read_bytes(path) or b"")
