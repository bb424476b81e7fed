"""A scratch copy of the working tree, with some files replaced, in which a check can run."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from handrail.core import git, paths, snapshots
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.core.snapshots import File, Overrides
from handrail.testing import checks, python_environments
from handrail.testing.replica import Replica

# It waits for its input to end, which happens however the process that holds the pipe ends.
_JANITOR = 'read -r _; rm -rf "$1" || { sleep 2; chmod -R u+rwX "$1"; rm -rf "$1"; }'
_WHERE_FROM = """
import importlib.util, sys
for name in sys.argv[1:]:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        continue
    for place in spec and (spec.submodule_search_locations or [spec.origin]) or []:
        print(name, place)
        break
"""
_MAX_MODULES = 200
_ASKING_SECONDS = 20
_TIDYING_SECONDS = 3


class Copy:
    def __init__(self, repo: Repo, folder: str, env: Mapping[str, str | None]) -> None:
        self._repo, self._aside = repo, os.path.join(folder, "aside")
        self._replaced: list[str] = []
        self.root = os.path.join(folder, "copy", os.path.basename(repo.root))
        given = {name: value for name, value in env.items() if value is not None}
        replica = Replica(repo, self.root)
        replica.make(_outside_environments(repo, given))
        self.translate, self.restore_paths = replica.translate, replica.restore_paths
        self.left_out = replica.left_out
        """The ignored files and folders that were too large to copy."""
        self.env: dict[str, str | None] = {**env, **self._environment(given)}
        """The check's environment, leading to the copy."""

    def path(self, *parts: str) -> str:
        return os.path.normpath(os.path.join(self.root, *parts))

    def leak(self) -> str:
        """Empty, unless Python in the copy would import the project from the original."""
        return foreign_import([self._repo], self.root, self.env)

    def apply(self, overrides: Overrides) -> None:
        """Undo the last overrides, and apply these."""
        with _disk_errors():
            while self._replaced:
                target = self._replaced.pop()
                _remove(target)
                _forget_bytecode(os.path.dirname(target))
                if os.path.lexists(kept := f"{self._aside}/{len(self._replaced)}"):
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                    os.rename(kept, target)
                    os.utime(target, follow_symlinks=False)  # or a build would take it for done
            os.makedirs(self._aside, exist_ok=True)
            for path, file in sorted(overrides.items(), key=lambda item: item[1] is not None):
                self._replace(path, file)

    def _replace(self, path: str, file: File | None) -> None:
        target, parts = self.path(path), path.split("/")
        # A link on the way may lead out of the copy, and a file may stand where a folder was.
        above = (self.path(*parts[:size]) for size in range(1, len(parts)))
        blocked = next((p for p in above if os.path.islink(p) or os.path.isfile(p)), None)
        if blocked and not file:
            return
        moved = blocked or target
        if os.path.lexists(moved):
            os.rename(moved, f"{self._aside}/{len(self._replaced)}")
        self._replaced.append(moved)
        folder = os.path.dirname(target)
        _forget_bytecode(folder)
        if not file:
            # Python would import a folder that is left empty.
            while folder != self.root and os.path.isdir(folder) and not os.listdir(folder):
                os.rmdir(folder)
                folder = os.path.dirname(folder)
            return
        os.makedirs(folder, exist_ok=True)
        if file.mode == snapshots.LINK:
            os.symlink(self.translate(os.fsdecode(file.data)), target)
            return
        with open(target, "xb") as written:
            written.write(file.data)
        os.chmod(target, int(file.mode[-3:], 8))

    def _environment(self, given: dict[str, str]) -> dict[str, str]:
        env = {k: self.translate(v) for k, v in given.items() if not k.startswith("GIT_")}
        search = python_environments.search_path(self._repo.root, self.root, env.get("PATH", ""))
        if search:
            env["PYTHONPATH"] = ":".join(filter(None, [env.get("PYTHONPATH"), *search]))
        if crates := [p for p in git.working_files(self.root) if p.endswith("Cargo.toml")]:
            # Cargo's settings may name a folder that every checkout shares.
            target = self.path(os.path.dirname(min(crates, key=len)), "target")
            env["CARGO_TARGET_DIR"] = env["CARGO_BUILD_BUILD_DIR"] = target
        # Nothing may install the copy into an environment that outlives it.
        return env | {
            "UV_NO_SYNC": "1",
            "PIP_REQUIRE_VIRTUALENV": "1",
            "POETRY_VIRTUALENVS_IN_PROJECT": "true",
        }


@contextmanager
def copy(repo: Repo, overrides: Overrides, env: Mapping[str, str | None]) -> Iterator[Copy]:
    """`env` is the whole environment of the check. The copy goes even if this process is killed."""
    with _disk_errors():
        folder = os.path.realpath(tempfile.mkdtemp(prefix="handrail-copy-"))
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, "sh", folder],
        cwd="/",
        env={"PATH": os.defpath},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        if paths.is_within(folder, repo.root):
            raise HandrailError(
                "no-copy",
                "The temporary folder is inside the project, so no copy can be made there.",
                hint="Set TMPDIR to a folder outside the project.",
            )
        with _disk_errors():
            made = Copy(repo, folder, env)
        made.apply(overrides)
        yield made
    finally:
        with suppress(subprocess.TimeoutExpired):  # it finishes alone, and nobody need wait
            janitor.communicate(timeout=_TIDYING_SECONDS)


def foreign_import(others: Sequence[Repo], folder: str, env: Mapping[str, str | None]) -> str:
    """Says which module Python, started in `folder`, takes from one of `others`; else empty."""
    names = _top_modules(git.working_files(folder))[:_MAX_MODULES]
    python = shutil.which("python", path=env.get("PATH")) or "python3"
    if not names:
        return ""
    # Started as a program such as pytest is, without its own folder on the search path.
    script = f"import sys; sys.path = [p for p in sys.path if p]{_WHERE_FROM}"
    line = shlex.join([python, "-c", script, *names])
    roots = [folder, *(other.root for other in others)]
    for row in checks.run(line, folder, env=env, timeout=_ASKING_SECONDS).stdout.splitlines():
        name, _, place = row.partition(" ")
        real = os.path.realpath(place)
        holders = [root for root in roots if paths.is_within(real, root)]
        is_foreign = max(holders, key=len, default=folder) != folder  # one may lie in another
        if os.path.isabs(place) and is_foreign and "-packages/" not in real:
            return f"Python imports `{name}` from {real}, and not from the code being judged."
    return ""


def _top_modules(listed: list[str]) -> list[str]:
    python = {path.removesuffix(".py") for path in listed if path.endswith(".py")}
    packages = {path.removesuffix("/__init__") for path in python if path.endswith("/__init__")}
    tops = [path for path in packages if os.path.dirname(path) not in packages]
    loose = [path.removeprefix("src/").partition("/")[0] for path in python]
    names = dict.fromkeys([*sorted(map(os.path.basename, tops)), *sorted(loose)])
    return [name for name in names if name.isidentifier() and not name.startswith("__")]


def _outside_environments(repo: Repo, env: Mapping[str, str]) -> list[str]:
    """The check's virtual environments that lie elsewhere and have the project installed."""
    named = filter(None, (env.get("VIRTUAL_ENV"), env.get("UV_PROJECT_ENVIRONMENT"), ".venv"))
    found = [os.path.realpath(repo.path(name)) for name in named]
    return [
        folder
        for folder in dict.fromkeys(found + python_environments.prefixes(env.get("PATH", "")))
        if python_environments.is_virtual(folder)
        and not paths.is_within(folder, repo.root)
        and any(
            python_environments.editable_folders(site, repo.root)
            for site in python_environments.site_folders(folder)
        )
    ]


def _forget_bytecode(folder: str) -> None:
    """Python trusts compiled code whose source has the same size and second."""
    if os.path.realpath(folder) == folder:
        _remove(f"{folder}/__pycache__")


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HandrailError(
            "no-copy",
            f"The project could not be copied to the temporary folder: {error}.",
            hint="Make room there, or set TMPDIR to a folder that has some.",
        ) from error
