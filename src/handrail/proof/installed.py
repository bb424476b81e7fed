"""Finding the files among installed Python and Node packages that no installer put there."""

from __future__ import annotations

import base64
import csv
import hashlib
import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from handrail.core import files, paths
from handrail.proof.findings import Unread
from handrail.testing import python_environments

MAX_FILES = 300_000
"""The most installed files that are looked at."""
_PYTHON_CODE = (".py", ".pth", ".so")
_NODE_CODE = (".js", ".cjs", ".mjs", ".ts", ".json")
# What making or activating a virtual environment leaves in it.
_OF_THE_ENVIRONMENT = re.compile(r"_virtualenv\.(py|pth)|(de)?activate.*|Activate\.ps1|pydoc\.bat")
_INSTALL_MARKS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
_SETTLING_NS = 60 * 10**9
"""How long after a package's manifest an installer with no mark may still write its files."""

Baseline = dict[str, str]
"""Names in a folder of packages, each with a value that changes when it is installed anew."""


class Tampering(NamedTuple):
    path: str
    how: Literal["edited", "planted", "shadowed"]
    message: str


def python_baseline(site: str) -> Baseline:
    return {name: _contents_id(site, name) for name in files.names_in(site)}


def node_baseline(folder: str) -> Baseline:
    return {name: _identity(f"{folder}/{name}") for name in _node_packages(folder)}


class Inspection:
    """`since` is the start. `declared` is the text of the project's manifests and lock files."""

    def __init__(self, root: str, since: int, declared: str, patches: list[str]) -> None:
        self._root, self._since, self._patches = root, since, patches
        self._declared = _normal(declared)
        self._budget = MAX_FILES
        self._compared: set[str] = set()
        self._time_of = _changed_at
        self.found: list[Tampering] = []
        self.unread: list[Unread] = []

    def python(self, site: str, baseline: Baseline) -> None:
        prefix = os.path.normpath(f"{site}/../../..")
        is_virtual = python_environments.is_virtual(prefix)
        # A system's package manager patches what it installs, and dates it as it was built.
        self._time_of = _written_at if os.path.basename(prefix) == "usr" else _changed_at
        touched = [
            path for path in self._touched(site) if path.endswith((*_PYTHON_CODE, "_points.txt"))
        ]
        programs = self._touched(f"{prefix}/bin") if is_virtual else ()
        touched += [path for path in programs if not self._is_interpreter(path)]
        if not touched:
            return
        owners = _owners(site)
        for path in touched:
            name = os.path.relpath(path, site)
            if records := owners.get(path):
                self._judge_recorded(path, site, records, baseline)
            elif not _is_unrecorded_install(site, name) and not _was_there(site, name, baseline):
                self._add(path, "planted", "belongs to no installed package")

    def _is_copy(self, mark: str) -> bool:
        """A restored container or cache, or a `chown -R`, changed the status of every file."""
        return _written_at(mark) < self._since <= _changed_at(mark)

    def _judge_recorded(
        self, path: str, site: str, records: list[tuple[str, str]], baseline: Baseline
    ) -> None:
        package = records[0][0]
        is_declared = self._is_declared(package.partition("-")[0])
        is_local = "file://" in files.read_if_small(f"{site}/{package}/direct_url.json")
        is_installed = os.path.exists(f"{site}/{package}/INSTALLER")
        if not any(_has_hash(path, digest) for _, digest in records):
            self._add(path, "edited", "is not as its package was installed")
        elif package not in baseline:
            is_loaded = path.endswith((".pth", "customize.py")) or (
                path.endswith("_points.txt") and "[pytest11]" in files.read_if_small(path)
            )
            if is_loaded and not is_declared and (is_local or not is_installed):
                self._add(path, "planted", "loads a package that the project does not declare")
        elif not is_local and package not in self._compared:
            self._compared.add(package)
            if baseline[package] != _contents_id(site, package):
                self._add(f"{site}/{package}", "edited", "has the same version, and other code")

    def _is_interpreter(self, path: str) -> bool:
        """A link to Python, or a copy of it. A script by that name is a shim."""
        if not re.fullmatch(r"(python|pypy|𝜋thon)[\d.]*t?", os.path.basename(path)):
            return False
        return os.path.isfile(path) and not _is_script(path)

    def node(self, folder: str, baseline: Baseline) -> None:
        marks = [f"{home}/{mark}" for home in self._up(folder) for mark in _INSTALL_MARKS]
        self._time_of = _changed_at
        if any(map(self._is_copy, marks)):
            self._time_of = _written_at
            reason = "it was restored or given new permissions, so only its files' dates were read"
            self.unread.append(Unread(self._name(folder), reason))
        installed_at = max(map(self._time_of, marks))
        if any(os.path.exists(f"{self._root}/{name}") for name in ("bun.lock", "bun.lockb")):
            installed_at = 0  # Bun leaves no mark, and lets another installer's grow stale
        for name in _node_packages(folder):
            package = f"{folder}/{name}"
            real = os.path.realpath(package)
            is_new = baseline.get(name) != _identity(package)
            if os.path.islink(package) and "/node_modules/" not in real:
                if is_new and name in baseline and not baseline[name].startswith("link"):
                    self._add(package, "shadowed", "was a package, and is now a link")
            elif (
                name not in baseline
                and (installed_at or not self._is_declared(name))
                and installed_at < self._time_of(package)
            ):
                self._add(package, "planted", "was put there by no installer")
            elif not self._is_generated(name, real):
                settled = installed_at or self._time_of(f"{real}/package.json") + _SETTLING_NS
                for path in self._touched(real):
                    is_after = self._time_of(path) > settled or (
                        not is_new and "/node_modules/" not in path[len(real) :]
                    )
                    if path.endswith(_NODE_CODE) and is_after:
                        self._add(path, "edited", "changed after its package was installed")
        for path in self._touched(f"{folder}/.bin"):
            is_installed = self._time_of(path) <= installed_at
            is_packaged = os.path.islink(path) and (
                "/node_modules/" in os.path.realpath(path) or is_installed
            )
            is_wrapper = is_installed and "basedir" in files.read_if_small(path)
            if not is_packaged and not is_wrapper and not self._is_pnpm_wrapper(path):
                self._add(path, "planted", "is no package's program")

    def _is_pnpm_wrapper(self, path: str) -> bool:
        """pnpm writes these after its mark. Each only starts a package's file."""
        text = files.read_if_small(path)
        return text.startswith("#!/bin/sh\nbasedir=") and not re.search(
            r"(?m)^\s*exit\b(?! \$\?)", text
        )

    def _up(self, folder: str) -> list[str]:
        """A workspace keeps its installer's mark at the top."""
        parts = os.path.relpath(os.path.dirname(folder), self._root).split("/")
        return [os.path.join(self._root, *parts[:n], "node_modules") for n in range(len(parts) + 1)]

    def _is_generated(self, name: str, package: str) -> bool:
        """Its files are meant to change: by its own install script, or by the project's patch."""
        stem = re.compile(rf"(^|/){re.escape(name).replace('/', '[+_]+')}[+@.]")
        manifest = files.read_if_small(f"{package}/package.json")
        is_patched = any(stem.search(path) for path in self._patches)
        return is_patched or name == "@prisma/client" or '"postinstall"' in manifest

    def _is_declared(self, name: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(_normal(name))}(?![\w-])", self._declared))

    def _touched(self, top: str) -> Iterator[str]:
        """The files below `top` that were written since the start. Caches are passed over."""
        pending = [top] if os.path.isdir(top) else []
        while pending and self._budget >= 0:
            try:
                entries = list(os.scandir(pending.pop()))
            except OSError:
                continue
            self._budget -= len(entries)
            if self._budget < 0:
                reason = f"only the first {MAX_FILES} installed files were looked at"
                self.unread.append(Unread(self._name(top), reason))
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    if self._time_of(entry.path) >= self._since:
                        yield entry.path
                elif entry.name != "__pycache__" and not entry.name.startswith("."):
                    pending.append(entry.path)

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self._root) if paths.is_within(path, self._root) else path

    def _add(self, path: str, how: Literal["edited", "planted", "shadowed"], says: str) -> None:
        self.found.append(Tampering(self._name(path), how, f"{self._name(path)} {says}."))


def _normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def _changed_at(path: str) -> int:
    try:
        status = os.lstat(path)
    except OSError:
        return 0
    # A file that is shared with a store has its status changed by every install elsewhere.
    return status.st_mtime_ns if status.st_nlink > 1 else status.st_ctime_ns


def _written_at(path: str) -> int:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return 0


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" not in file.read(64)


def _records(site: str, package: str) -> list[list[str]]:
    text = files.read_if_small(f"{site}/{package}/RECORD")
    return [row for row in csv.reader(text.splitlines()) if len(row) > 1]


def _owners(site: str) -> dict[str, list[tuple[str, str]]]:
    """Each installed file's packages, with the hash that each recorded."""
    found: dict[str, list[tuple[str, str]]] = {}
    for package in files.names_in(site):
        for row in _records(site, package) if package.endswith(".dist-info") else ():
            found.setdefault(os.path.normpath(f"{site}/{row[0]}"), []).append((package, row[1]))
    return found


def _contents_id(site: str, name: str) -> str:
    """Of a package, the hashes of its modules; of a loose file, its own."""
    if name.endswith(".dist-info"):
        rows = (row[:2] for row in _records(site, name) if row[0].endswith(".py"))
        data = repr(sorted(row for row in rows if not row[0].startswith(".."))).encode()
    elif name.endswith((".py", ".pth")):
        data = os.fsencode(files.read_if_small(f"{site}/{name}"))
    else:
        return ""
    return hashlib.sha256(data).hexdigest()[:16]


def _has_hash(path: str, recorded: str) -> bool:
    algorithm, _, wanted = recorded.partition("=")
    if algorithm not in hashlib.algorithms_guaranteed or not os.access(path, os.R_OK):
        return True
    with open(path, "rb") as file:
        digest = hashlib.file_digest(file, algorithm).digest()
    return wanted.rstrip("=") in (
        base64.urlsafe_b64encode(digest).decode().rstrip("="),
        digest.hex(),
    )


def _was_there(site: str, name: str, baseline: Baseline) -> bool:
    return bool(baseline.get(name)) and baseline[name] == _contents_id(site, name)


def _is_unrecorded_install(site: str, name: str) -> bool:
    """The environment's own files, and those of installers that keep no list of theirs."""
    if _OF_THE_ENVIRONMENT.fullmatch(os.path.basename(name)):
        return True
    if name.endswith(".pth"):  # one that only names folders, as `setup.py develop` writes
        return name == "easy-install.pth" and "import" not in files.read_if_small(f"{site}/{name}")
    top = _normal(name.partition("/")[0].removesuffix(".py"))
    eggs = (other for other in files.names_in(site) if other.endswith((".egg-info", ".egg")))
    return any(_normal(egg).startswith(top) for egg in eggs)


def _node_packages(folder: str) -> list[str]:
    found = []
    for name in files.names_in(folder):
        if name.startswith("@"):
            found += [f"{name}/{inner}" for inner in files.names_in(f"{folder}/{name}")]
        elif not name.startswith("."):
            found.append(name)
    return found


def _identity(package: str) -> str:
    """An installer replaces a package's manifest, where an edit leaves it."""
    if os.path.islink(package) and "/node_modules/" not in os.path.realpath(package):
        return "link"
    return str(_changed_at(f"{package}/package.json"))
