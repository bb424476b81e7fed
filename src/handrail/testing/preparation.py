"""The `setup` command, which makes a fresh checkout able to run its checks."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from handrail.core import files, git, settings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.testing import checks, failures, installers, python_environments

TIMEOUT = 1800
_NOT_THE_PRODUCT = re.compile(
    r"\..*|(doc|example|sample|demo|test|fixture|template|benchmark)s?"
    r"|e2e|testdata|vendor|third[-_]party|website"
)
_PROGRAMS = re.compile(
    r"(?<![\w./-])(node|npm|pnpm|yarn|bun|python3|uv|poetry|pdm|pipenv|go|cargo|ruby|bundle|php"
    r"|composer)(?![\w./-])"
)
_USES_PIP = re.compile(r"(?<![\w./-])(?<!uv )pip3? install\b")
# Each installer would otherwise write into the active environment, which is another checkout's.
_OWN_ENVIRONMENT = {
    "VIRTUAL_ENV": None,
    "CONDA_PREFIX": None,
    "UV_PROJECT_ENVIRONMENT": None,
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    "PDM_IGNORE_ACTIVE_VENV": "1",
}


@dataclass(frozen=True)
class Setup:
    command: str = ""
    """A shell line for the repository's root. Empty when there is nothing to install."""
    programs: tuple[str, ...] = ()
    """What a machine must have for it and for the checks, such as `node`, `pnpm` or `uv`."""
    doubts: tuple[str, ...] = ()
    """What was left out of a detected command and why, in sentences for the owner."""
    submodules: bool = False
    """They are no part of the command: `fetch_submodules` comes before it."""


def current(repo: Repo) -> Setup:
    values = settings.current(repo)
    return find(repo.root, values.setup, values.packages)


def find(root: str, configured: str = "", packages: Sequence[str] = ()) -> Setup:
    """The configured command, else the one that the lock files call for."""
    commands, programs, doubts = [], list[str](), []
    listed = git.working_files(root)
    for folder, installer in _installers(root, listed, packages):
        programs += installer.programs
        if installer.rivals:
            rivals = " and ".join(os.path.join(folder, name) for name in installer.rivals)
            doubts.append(
                f"{rivals} are rival lock files, so neither is installed. Delete the one that is "
                "not in use, or set `setup` in handrail.toml."
            )
        elif installer.command and folder:
            commands.append(f"(cd {shlex.quote(f'./{folder}')} && {installer.command})")
        elif installer.command:
            commands.append(installer.command)
    return Setup(
        configured or " && ".join(commands),
        tuple(dict.fromkeys(programs + _PROGRAMS.findall(configured))),
        () if configured else tuple(doubts),
        ".gitmodules" in listed,
    )


def _installers(
    root: str, listed: list[str], packages: Sequence[str]
) -> list[tuple[str, installers.Installer]]:
    """Those of the root, of the named packages, and of top folders that the root does not serve."""

    def within(folder: str) -> dict[str, installers.Installer]:
        prefix = os.path.join(folder, "")
        names = {path.removeprefix(prefix) for path in listed if path.startswith(prefix)}
        return installers.by_ecosystem(os.path.join(root, folder), names)

    at_root = within("")
    found = [("", installer) for installer in at_root.values()]
    served = {name for name, its in at_root.items() if its.command or its.rivals}
    locked = {os.path.dirname(p) for p in listed if os.path.basename(p) in installers.LOCKS}
    named = {os.path.normpath(package) for package in packages}
    for folder in sorted(locked - {""}):
        if folder in named or not ("/" in folder or _NOT_THE_PRODUCT.fullmatch(folder)):
            for ecosystem, installer in within(folder).items():
                if folder in named or ecosystem not in served:
                    found.append((folder, installer))
    return found


def fetch_submodules(root: str) -> None:
    git.run(root, "submodule", "update", "--init", "--recursive", env={"GIT_TERMINAL_PROMPT": "0"})


def run(command: str, root: str, show: Callable[[str], None]) -> None:
    """Run it in a fresh checkout, and `show` each line as it comes. A failure raises."""
    if not command:
        return
    venv = os.path.join(root, ".venv")
    line = command
    if _USES_PIP.search(command) and "venv" not in command:
        line = f"python3 -m venv .venv || exit\n{command}"
    env = _OWN_ENVIRONMENT | {"PATH": f"{venv}/bin:{os.environ.get('PATH', os.defpath)}"}
    show(f"Setting up: {command}")
    had_venv = os.path.lexists(venv)
    result = checks.run(line, root, timeout=TIMEOUT, env=env, show=lambda said: show(f"> {said}"))
    if result.exit and not had_venv:  # half made, it would stand in for one that works
        shutil.rmtree(venv, ignore_errors=True)
    if python_environments.is_virtual(venv) and not os.path.exists(f"{venv}/.gitignore"):
        files.write_new(f"{venv}/.gitignore", b"*\n", mode=0o644)
    if result.exit:
        how = f"took more than {TIMEOUT // 60} minutes" if result.timed_out else "failed"
        raise HandrailError(
            "setup-failed",
            f"The setup command `{command}` {how}.\n{failures.tail(result.output)}".rstrip(),
            hint=("Install the missing program" if result.unrunnable else "Fix what it reports")
            + ', or set `setup` in handrail.toml to the right command ("true" for none).',
        )
    show(f"Set up in {result.ms / 1000:.0f} s.")


def activation(root: str) -> dict[str, str]:
    """The variables that make the `.venv` which `run` left the active one, if it left one."""
    venv = os.path.join(root, ".venv")
    if not python_environments.is_virtual(venv):
        return {}
    return {"VIRTUAL_ENV": venv, "PATH": f"{venv}/bin:{os.environ.get('PATH', os.defpath)}"}
