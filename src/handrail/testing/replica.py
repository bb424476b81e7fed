"""Copying a worktree to another place, so that nothing in the copy leads back to it."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterator

from handrail.core import files, git, paths
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo, at
from handrail.testing import python_environments

MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3
"""The most that the project's own files may come to."""
MAX_IGNORED_FILES = 100_000
MAX_IGNORED_BYTES = 1024**3
"""The most that is copied of ignored files. Further packages are linked, and the rest left out."""
LINKED_BYTES = 8 * 1024**2
"""A file of an installed package that is larger than this is linked."""

_MAX_REWRITTEN_BYTES = 256 * 1024
_NEEDED_CACHES = (".venv", "node_modules", ".hypothesis")
_SKIPPED = frozenset(paths.CACHES).difference(_NEEDED_CACHES)
_NODE_CACHES = re.compile(r"/node_modules/\.(cache|vite|vite-temp|vitest)$")
# Maven and Gradle trust the classes that they find, even of a source file that is gone.
_BUILD_OUTPUT = {"target": ("pom.xml",), "build": ("build.gradle", "build.gradle.kts")}
_HOLDS_PATHS = re.compile(
    r"/\.?bin/[^/]+$|/(pyvenv\.cfg|direct_url\.json|\.env[^/]*|CMakeCache\.txt|Makefile)$"
    r"|\.(pth|egg-link|cmake|make|ninja)$|-packages/_[^/]*\.py$"
)
_PACKAGE = re.compile(r"/node_modules/(@[^/]+/)?[^@./][^/]*$|-packages/[^/]+(?<!-info)$")
_MANIFESTS = ("go.mod", "go.work", "Cargo.toml", "package.json", "pyproject.toml")


class Replica:
    def __init__(self, repo: Repo, root: str) -> None:
        self._repo, self._root = repo, root
        self._places = {repo.root: root}
        self._files, self._bytes = MAX_IGNORED_FILES, MAX_IGNORED_BYTES
        self.left_out: list[str] = []

    def translate(self, text: str) -> str:
        """The text, with each path into the original leading into the copy."""
        return _replace_paths(text, self._places)

    def restore_paths(self, text: str) -> str:
        return _replace_paths(text, {new: old for old, new in self._places.items()})

    def make(self, environments: list[str]) -> None:
        """`environments` are virtual ones outside the project, which are copied beside it."""
        for number, folder in enumerate(environments):
            self._places[folder] = f"{self._root}.env{number}"
        ignored = list(self._copy_repository(self._repo))
        # Packages come first, as a check needs them most.
        for path in sorted(environments + ignored, key=lambda path: not _holds_packages(path)):
            self._copy_ignored(path)

    def _copy_repository(self, repo: Repo) -> Iterator[str]:
        """Copies what git sees, and yields what it ignores."""
        root = self.translate(repo.root)
        _share_history(repo, root)
        others = ("ls-files", "-z", "--others", "--exclude-standard")
        caches = [f"--exclude={name}" for name in paths.CACHES]
        listed = git.fields(repo, *others, "--cached", *caches)
        own = [repo.path(path).rstrip("/") for path in dict.fromkeys(listed)]
        own = [path for path in own if os.path.lexists(path)]
        if len(own) > MAX_FILES or sum(os.lstat(path).st_size for path in own) > MAX_BYTES:
            raise HandrailError(
                "no-copy",
                f"The project has more than {MAX_FILES} files or {MAX_BYTES >> 30} GB, "
                "which is too much to copy.",
                hint="Have git ignore the large files that are not part of it.",
            )
        for path in own:
            if os.path.realpath(folder := os.path.dirname(path)) != folder:
                continue  # its folder has become a link, which is listed too
            if os.path.islink(path) or not os.path.isdir(path):
                target = root + path.removeprefix(repo.root)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                self._copy_file(path, target)
            elif (inner := at(path)) and inner.common_dir != repo.common_dir:
                yield from self._copy_repository(inner)
            if repo is self._repo and os.path.basename(path) in _MANIFESTS:
                self._link_neighbours(path)
        ignored = git.fields(repo, *others, *caches, "--ignored", "--directory")
        # Git also lists what is in a folder that is ignored only because all its files are.
        folder = "\0"
        for path in sorted(ignored):
            if not path.startswith(folder):
                folder = path if path.endswith("/") else "\0"
                yield repo.path(path).rstrip("/")

    def _link_neighbours(self, manifest: str) -> None:
        """Projects beside this one, which a manifest names by a relative path."""
        for route in re.findall(r"(?:\.\./)+[\w.-]+", files.read_if_small(manifest)):
            place = os.path.normpath(os.path.join(os.path.dirname(manifest), route))
            link = os.path.join(os.path.dirname(self._root), os.path.basename(place))
            is_beside = os.path.dirname(place) == os.path.dirname(self._repo.root)
            if is_beside and not os.path.lexists(link):
                os.symlink(place, link)

    def _copy_ignored(self, path: str) -> None:
        if self._is_skipped(path):
            return
        is_package = _holds_packages(path)
        count, size = 0, 0
        for _, status in self._walk(path, link_packages=False):
            count += 1
            size += 0 if is_package and status.st_size > LINKED_BYTES else status.st_size
            if count > self._files or size > self._bytes:
                break
        fits = count <= self._files and size <= self._bytes
        if fits:
            self._files, self._bytes = self._files - count, self._bytes - size
        elif not is_package:
            self.left_out.append(os.path.relpath(path, self._repo.root))
            return
        home = self.translate(path)
        os.makedirs(os.path.dirname(home), exist_ok=True)
        for source, status in self._walk(path, link_packages=not fits):
            target = home + source[len(path) :]
            is_folder = stat.S_ISDIR(status.st_mode)
            if is_folder and (fits or not _PACKAGE.search(source)):
                os.makedirs(target, exist_ok=True)
            elif os.path.lexists(target):
                continue
            elif is_folder or (is_package and status.st_size > LINKED_BYTES):
                os.symlink(source, target)
            elif self._rewrite(source, target, status):
                continue
            elif not (is_package and _share(source, target, status)):
                self._copy_file(source, target)

    def _walk(self, top: str, *, link_packages: bool) -> Iterator[tuple[str, os.stat_result]]:
        pending = [top]
        while pending:
            path = pending.pop()
            try:
                status = os.lstat(path)
                enters = stat.S_ISDIR(status.st_mode)
                if enters and self._is_skipped(path):
                    continue
                if enters and not (link_packages and _PACKAGE.search(path)):
                    pending += [f"{path}/{name}" for name in os.listdir(path)]
            except (FileNotFoundError, PermissionError):
                continue
            yield path, status

    def _is_skipped(self, path: str) -> bool:
        """Caches, build output that would mislead, Handrail's state, and other worktrees."""
        folder, name = os.path.split(path)
        if name == "__pycache__" and "-packages/" in path:
            return False  # compiling every package again would take longer than most suites
        if name in _SKIPPED or _NODE_CACHES.search(path) or path == self._repo.path(paths.LOCAL):
            return True
        if name == "incremental" and os.path.isdir(f"{folder}/.fingerprint"):
            return True
        is_output = any(os.path.exists(f"{folder}/{f}") for f in _BUILD_OUTPUT.get(name, ()))
        return is_output or os.path.isfile(f"{path}/.git")

    def _rewrite(self, source: str, target: str, status: os.stat_result) -> bool:
        """Copy a text file that installers fill with absolute paths; False for any other."""
        is_small = stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_REWRITTEN_BYTES
        if not is_small or not _HOLDS_PATHS.search(source) or not os.access(source, os.R_OK):
            return False
        if b"\0" in (data := files.read_bytes(source) or b""):
            return False
        with open(target, "xb") as file:
            file.write(os.fsencode(self.translate(os.fsdecode(data))))
        shutil.copystat(source, target)
        return True

    def _copy_file(self, source: str, target: str) -> None:
        if os.path.islink(source):
            os.symlink(self._destination(source), target)
        elif os.path.isfile(source) and os.access(source, os.R_OK):
            # Cargo builds again what looks new, and its old programs hold the original's paths.
            (shutil.copy if source.endswith(".rs") else shutil.copy2)(source, target)

    def _destination(self, link: str) -> str:
        text = os.readlink(link)
        place = os.path.normpath(os.path.join(os.path.dirname(link), text))
        moved = self.translate(place)
        stays_inside = not os.path.isabs(text) and paths.is_within(place, self._repo.root)
        return text if stays_inside and paths.is_within(link, self._repo.root) else moved


def _share(source: str, target: str, status: os.stat_result) -> bool:
    """Hard-link a file that is shared already: pnpm, bun and uv link theirs from a store."""
    if status.st_nlink == 1 or not stat.S_ISREG(status.st_mode):
        return False
    try:
        os.link(source, target)
    except OSError:  # another file system
        return False
    return True


def _holds_packages(path: str) -> bool:
    return os.path.basename(path) == "node_modules" or python_environments.is_virtual(path)


def _replace_paths(text: str, places: dict[str, str]) -> str:
    choices = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    # A flag may be joined to its path, as in `-I/path`.
    pattern = rf"(?:(?<![\w.-])|(?<=-[A-Za-z]))(?:{choices})(?![\w.-])"
    return re.sub(pattern, lambda found: places[found[0]], text)


def _share_history(repo: Repo, root: str) -> None:
    """A repository of its own at `root`, with the same commits, refs and index, and no remote."""
    os.makedirs(root, exist_ok=True)
    git.run(
        root,
        "init",
        "-q",
        "--template=",
        f"--object-format={repo.object_format()}",
        env={"GIT_DEFAULT_REF_FORMAT": "files"},
    )
    home = os.path.join(root, ".git")
    files.write_new(f"{home}/objects/info/alternates", os.fsencode(f"{repo.common_dir}/objects\n"))
    refs = git.run(repo, "for-each-ref", "--format=%(objectname) %(refname)")
    files.write_new(f"{home}/packed-refs", refs, durable=False)
    head = f"ref: refs/heads/{branch}" if (branch := repo.branch()) else git.commit(repo)
    files.write_atomic(f"{home}/HEAD", os.fsencode(f"{head}\n"), durable=False)
    shared = [name for name in files.names_in(repo.git_dir) if name.startswith("sharedindex.")]
    os.makedirs(f"{home}/info", exist_ok=True)
    for folder, names in (
        (repo.git_dir, ("index", *shared)),
        (repo.common_dir, ("shallow", "info/exclude")),
    ):
        for name in names:
            if os.path.isfile(f"{folder}/{name}"):
                shutil.copyfile(f"{folder}/{name}", f"{home}/{name}")
    for line in (git.maybe(repo, "config", "--get-regexp", r"^user\.") or "").splitlines():
        git.run(root, "config", "--", *line.partition(" ")[::2])
