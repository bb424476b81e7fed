"""The gates that the configuration declares, and what each name resolves to."""

from __future__ import annotations

import os
import shlex
import shutil
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from handrail.core import consent, globs, project_type, settings
from handrail.core.repo import Repo
from handrail.gates import stages
from handrail.testing import tool_path

if TYPE_CHECKING:
    from handrail.core.config_schema import Gates

BUILTINS = {"secret-scan": ("pre-commit", "pre-push"), "conventional-commit": ("commit-msg",)}
_KINDS = {"run": "command", "staged": "staged", "script": "script", "builtin": "builtin"}
_FORMATTERS = {
    "prettier": "prettier --check --ignore-unknown",
    "biome": "biome format --no-errors-on-unmatched --files-ignore-unknown=true",
}


@dataclass(frozen=True)
class Gate:
    name: str
    stage: str
    kind: str
    """`command`, `staged`, `script` or `builtin`."""
    command: str
    """The shell line, or the builtin's name."""
    cwd: str
    paths: tuple[str, ...]
    timeout: float
    problem: str = ""
    """Why it cannot run; empty when it can."""
    remedy: str = ""

    def covers(self, path: str) -> bool:
        if self.paths:
            return globs.matches_any(self.paths, path)
        return not self.cwd or path.startswith(self.cwd + "/")

    @property
    def is_scoped(self) -> bool:
        return bool(self.paths or self.cwd)

    @property
    def runs_command(self) -> bool:
        return self.kind != "builtin" and not self.problem

    @property
    def for_consent(self) -> consent.Command:
        line = f"cd {shlex.quote(self.cwd)} && {self.command}" if self.cwd else self.command
        line += " FILE..." if self.kind == "staged" else ""
        return consent.gate(self.stage, self.name, line)


def of_stage(repo: Repo, stage: str) -> list[Gate]:
    values = settings.current(repo)
    return [_resolve(repo, values.gates, stage, name) for name in stages.names(values, stage)]


def missing_program(repo: Repo, gate: Gate) -> str:
    """The program that a plain command line starts with, if it is not to be found."""
    program = gate.command.partition(" ")[0]
    is_plain = program.replace("-", "").replace("_", "").replace(".", "").isalnum()
    if gate.kind == "builtin" or not is_plain:
        return ""
    if shutil.which(program, path=tool_path.for_checks(repo, gate.cwd)):
        return ""
    from handrail.testing import checks

    return "" if checks.run(f"command -v {program}", repo.root).passed else program


def _resolve(repo: Repo, section: Gates, stage: str, name: str) -> Gate:
    entry = section.commands.get(name, "")
    gate = Gate(name, stage, "command", "", "", (), section.timeout)
    if isinstance(entry, str):
        return replace(gate, command=entry.strip()) if entry.strip() else _by_name(repo, gate)
    gate = replace(gate, paths=tuple(entry.paths), timeout=entry.timeout or section.timeout)
    cwd = repo.relative(entry.cwd or ".")
    if cwd is None or not os.path.isdir(repo.path(cwd)):
        problem = f"its folder {entry.cwd} is not in this repository"
        return _broken(gate, problem, f"Correct `gates.commands.{name}.cwd`.")
    gate = replace(gate, cwd="" if cwd == "." else cwd)
    lines = {
        "run": entry.run,
        "staged": entry.staged,
        "script": entry.script,
        "builtin": entry.builtin,
    }
    given = [key for key in _KINDS if lines[key].strip()]
    if len(given) > 1:
        return _broken(gate, f"it has both `{given[0]}` and `{given[1]}`", "Keep one of them.")
    if not given:
        return _by_name(repo, gate)
    gate = replace(gate, kind=_KINDS[given[0]], command=lines[given[0]].strip())
    if gate.kind == "script":
        return _script(repo, gate, gate.command)
    return _builtin(gate, gate.command) if gate.kind == "builtin" else gate


def _test_command(repo: Repo, cwd: str) -> str | None:
    from handrail.testing import detection  # it loads every test runner

    return detection.detect_test_command(repo.path(cwd)) if cwd else detection.test_command(repo)


def _by_name(repo: Repo, gate: Gate) -> Gate:
    name, folder = gate.name, repo.path(gate.cwd)
    if name in BUILTINS:
        return _builtin(gate, name)
    if name == "format":
        for program, line in _FORMATTERS.items():
            if any(os.path.exists(f"{f}/node_modules/.bin/{program}") for f in (folder, repo.root)):
                return replace(gate, kind="staged", command=line)
    elif name in project_type.node_scripts(folder):
        return _script(repo, gate, name)
    elif name == "test" and (command := _test_command(repo, gate.cwd)):
        return replace(gate, command=command)
    if name != "format" and (unread := _with_unread_manifest(gate, folder)):
        return unread
    sought = "formatter in node_modules/.bin" if name == "format" else "package.json script"
    return _broken(
        gate,
        f"no command, builtin or {sought} has that name",
        f'Add `{name} = "COMMAND"` under [gates.commands] in handrail.toml, or remove the gate.',
    )


def _script(repo: Repo, gate: Gate, script: str) -> Gate:
    folder = repo.path(gate.cwd)
    # A workspace keeps its one lock file at the root.
    managers = [project_type.node_manager(folder), project_type.node_manager(repo.root)]
    manager = next((name for name in managers if name != "npm"), "npm")
    gate = replace(gate, kind="script", command=f"{manager} run {shlex.quote(script)}")
    if script in project_type.node_scripts(folder):
        return gate
    if unread := _with_unread_manifest(gate, folder):
        return unread
    manifest = os.path.join(gate.cwd, "package.json")
    return _broken(gate, f"{manifest} has no script `{script}`", "Add it, or remove the gate.")


def _with_unread_manifest(gate: Gate, folder: str) -> Gate | None:
    fault = project_type.manifest_fault(folder)
    return _broken(gate, os.path.join(gate.cwd, fault), "Mend that file.") if fault else None


def _builtin(gate: Gate, name: str) -> Gate:
    gate = replace(gate, kind="builtin", command=name)
    if name not in BUILTINS:
        return _broken(gate, f"there is no builtin `{name}`", f"Use {' or '.join(BUILTINS)}.")
    if gate.stage not in BUILTINS[name]:
        key = BUILTINS[name][0].replace("-", "_")
        return _broken(gate, f"`{name}` cannot judge {gate.stage}", f"Move it to `gates.{key}`.")
    return gate


def _broken(gate: Gate, problem: str, remedy: str) -> Gate:
    return replace(gate, problem=problem, remedy=remedy)
