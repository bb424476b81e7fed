"""What the person has of Handrail inside a harness: the slash command and the status line."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from handrail.core import git, settings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.edits import jsonc, ownership_stamp
from handrail.edits.changes import Plan
from handrail.harnesses import slash_commands, status_line
from handrail.harnesses.catalogue import HARNESSES, HOOKS
from handrail.harnesses.model import CommandFile
from handrail.setup import git_exclude
from handrail.setup.model import Diagnosis, Healthy, SetupOptions
from handrail.skills import copies

COMMAND_FILES = {id: one.command_file for id, one in HARNESSES.items() if one.command_file}
_STATUS_LINES = {id: one.status_line_file for id, one in HARNESSES.items() if one.status_line_file}


def command_text(file: CommandFile) -> str:
    prompt = f"{slash_commands.NAME} {file.arguments}\n\n{slash_commands.FOR_THE_MODEL}"
    if file.path.endswith(".toml"):
        fields = {"description": slash_commands.DESCRIPTION, "prompt": prompt}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
    front = [f"description: {slash_commands.DESCRIPTION}"]
    if file.is_skill:
        name, hint = slash_commands.NAME[1:], slash_commands.HINT
        front = [f"name: {name}", *front, f"argument-hint: {hint}"]
        front.append("disable-model-invocation: true")
    return "\n".join(["---", *front, "---", "", prompt])


def add_command(plan: Plan, file: CommandFile, folder: str) -> None:
    """`folder` stands for the harness's own: that of a project, of the user or of a plugin."""
    copies.write(plan, os.path.join(folder, file.path), command_text(file))


def remove_command(plan: Plan, file: CommandFile, folder: str) -> None:
    if ownership_stamp.is_on(plan.read_bytes(path := os.path.join(folder, file.path))):
        plan.delete(path)


def add_status_line(plan: Plan, harness: str, path: str) -> None:
    """Put ours in a settings file, unless that has one."""
    document = jsonc.Document(plan.read(path), path)
    if document.get([status_line.KEY]) is None:
        document.put([status_line.KEY], status_line.entry(harness))
        plan.write(path, document.text)


def remove_status_line(plan: Plan, harness: str, path: str) -> None:
    if _has_ours(plan, harness, path):
        document = jsonc.Document(plan.read(path), path)
        document.remove([status_line.KEY])
        is_empty = "".join(document.text.split()) == "{}"
        linked = os.path.islink(plan.repo.path(path))
        plan.write(path, None if is_empty and not linked else document.text)


def _has_ours(plan: Plan, harness: str, path: str) -> bool:
    try:
        found = jsonc.Document(plan.read(path), path).get([status_line.KEY])
    except HandrailError:
        return False
    return status_line.is_ours(found, harness)


def install(plan: Plan, options: SetupOptions) -> None:
    for harness in options.harnesses:
        if (file := COMMAND_FILES.get(harness)) and file.also_reads not in options.harnesses:
            add_command(plan, file, file.folder)
        elif file and plan.repo.relative(os.path.join(file.folder, file.path)):
            remove_command(plan, file, file.folder)
        if harness in _STATUS_LINES:
            for folder in _folders(harness, options.packages):
                _install_status_line(plan, harness, folder)


def _folders(harness: str, packages: tuple[str, ...]) -> tuple[str, ...]:
    return ("", *(() if HOOKS[harness].searches_upwards else packages))


def _install_status_line(plan: Plan, harness: str, folder: str) -> None:
    """It goes in a personal file only: in a shared one it would hide each colleague's own."""
    repo, path = plan.repo, os.path.join(folder, _STATUS_LINES[harness])
    real = repo.relative(path)
    if not (real and repo.git_dir) or real != os.path.normpath(path):
        return  # a link may lead to a file that is shared
    if git.tracked(repo, f":(literal){real}"):
        return
    if status_line.users_own(harness, repo.path(folder)):
        remove_status_line(plan, harness, path)
        return
    try:
        add_status_line(plan, harness, path)
    except HandrailError as error:
        plan.skip(path, f"{error.message} It gets no status line.")
    if _has_ours(plan, harness, path):
        git_exclude.hide(plan, [real])


def remove(plan: Plan) -> None:
    for file in COMMAND_FILES.values():
        if plan.repo.relative(os.path.join(file.folder, file.path)):
            remove_command(plan, file, file.folder)
    for harness, path in _status_line_places(plan.repo):
        remove_status_line(plan, harness, path)


def _status_line_places(repo: Repo) -> Iterator[tuple[str, str]]:
    packages = tuple(settings.last_good(repo)[0].packages)
    for harness, name in _STATUS_LINES.items():
        paths = (os.path.join(folder, name) for folder in _folders(harness, packages))
        yield from ((harness, path) for path in paths if repo.relative(path))


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    """Says why the line is not there, which `init` does not dwell on."""
    for harness in settings.last_good(repo)[0].harnesses:
        if harness in _STATUS_LINES and status_line.users_own(harness, repo.root):
            yield Healthy(
                "status-line-yours",
                f"{HARNESSES[harness].title} keeps your own status line. To show the goal and the "
                "tests there, have it call `handrail status --bar`.",
            )
