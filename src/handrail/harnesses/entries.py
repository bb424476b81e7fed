"""Adding, finding and removing Handrail's entries in a harness's hook files."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
import sysconfig
from importlib import resources
from pathlib import PurePath
from typing import NamedTuple, TypedDict

from handrail.core import files, git
from handrail.core.repo import Repo
from handrail.edits import jsonc
from handrail.edits.changes import Plan
from handrail.formatting import meaning
from handrail.harnesses import hook_config
from handrail.harnesses.catalogue import HARNESSES, HOOKS
from handrail.harnesses.hook_config import PROGRAM, HookConfig, Scope

_SIGNATURE = "Written by `handrail init`."


class Place(NamedTuple):
    """One file, or one folder of scripts, that may hold a harness's entries."""

    harness: str
    path: str
    scope: Scope = "project"

    @property
    def hooks(self) -> HookConfig:
        hooks = HOOKS[self.harness]._replace(scope=self.scope)
        if self.scope != "user":
            return hooks
        # From the home folder where it can be, so that the same dotfiles serve another machine.
        path, home = installed_program(), os.path.expanduser("~").rstrip("/") + "/"
        inside = path.removeprefix(home)
        word = shlex.quote(path) if inside == path else f"~/{shlex.quote(inside)}"
        return hooks._replace(programs=(word,))


class InstalledCommand(TypedDict):
    event: str
    command: str
    file: str


def places(harness: str, folder: str = "") -> list[Place]:
    """Every place that the harness may read in one folder."""
    names = HOOKS[harness].files
    return [Place(harness, os.path.normpath(os.path.join(folder, name))) for name in names]


def in_force(repo: Repo, harness: str, folder: str = "") -> list[Place]:
    """The shared place that it does read, then the personal one if it has one."""
    found = places(harness, folder)
    if not HOOKS[harness].preferred_file:
        return found
    usual, preferred, *personal = found
    return [preferred if os.path.isfile(repo.path(preferred.path)) else usual, *personal]


def subfolder_places(harness: str) -> list[Place]:
    """The root's personal file, if the harness reads it wherever it is started."""
    hooks = HOOKS[harness]
    return [Place(harness, hooks.local_file, "subfolder")] if hooks.start_variable else []


def user_places(harness: str) -> list[Place]:
    one = HARNESSES[harness]
    return [Place(harness, one.user_path(one.user_hooks), "user")] if one.user_hooks else []


def user_level_harnesses(repo: Repo) -> list[str]:
    """Those whose user settings hold our entries."""
    return [one for one in HOOKS if any(is_present(repo, place) for place in user_places(one))]


def installed_program() -> str:
    """The full path of this install's hook, by an installer's link where there is one.

    A link outlives an upgrade that moves the environment.
    """
    folders = (sysconfig.get_path("scripts"), os.path.dirname(os.path.realpath(sys.argv[0])))
    own = shutil.which(PROGRAM, path=os.pathsep.join(folders)) or os.path.join(folders[0], PROGRAM)
    links = (os.path.expanduser(f"~/.local/bin/{PROGRAM}"), shutil.which(PROGRAM) or own)
    same = (link for link in links if os.path.realpath(link) == os.path.realpath(own))
    return os.path.abspath(next(same, own))


def everywhere(repo: Repo) -> list[Place]:
    """The root's places, and those in subfolders that hold a hook file, ignored or not."""
    roots = [place for harness in HOOKS for place in places(harness)]
    nested = [place for place in roots if not place.hooks.searches_upwards]
    shown = [f"!**/{part}" for p in nested for part in (p.path.split("/")[0], p.path)]
    options = ["--exclude-per-directory=.gitignore", *(f"--exclude={rule}" for rule in shown)]
    globs = [f"*/{place.path}*" for place in nested]
    listed = git.fields(repo, "ls-files", "-zco", *options, "--", *globs) if repo.git_dir else []
    found = [
        Place(place.harness, f"{path.rpartition(f'/{place.path}')[0]}/{place.path}")
        for path in listed
        for place in nested
        if f"/{place.path}/" in f"{path}/"
    ]
    roots += [place for harness in HOOKS for place in subfolder_places(harness)]
    return list(dict.fromkeys(roots + found))


def whole_files(place: Place) -> dict[str, str]:
    """The files that are wholly ours, with their text. Empty where entries go into JSON."""
    hooks = place.hooks
    if hooks.form == "plugin":
        plugin = resources.files(f"handrail.harnesses.{place.harness}") / "plugin.js"
        text = plugin.read_text(encoding="utf-8")
        if place.scope == "user":
            text = text.replace(
                f'PROGRAM = "{PROGRAM}";', f"PROGRAM = {json.dumps(installed_program())};"
            ).replace("SCOPE = [];", 'SCOPE = ["--scope", "user"];')
        return {place.path: text}
    if hooks.form != "scripts":
        return {}
    return {
        f"{place.path}/{name}": f"#!/bin/sh\n# {_SIGNATURE}\n{hooks.command(event)}\n"
        for name, event in hooks.events.items()
    }


def paths(place: Place) -> list[str]:
    hooks = HOOKS[place.harness]  # `place.hooks` would look for the installed program
    if hooks.form == "scripts":
        return [f"{place.path}/{name}" for name in hooks.events]
    return [place.path]


def _is_signed(data: bytes | None) -> bool:
    return _SIGNATURE.encode() in (data or b"")[:200]


def mentions_us(data: bytes | None) -> bool:
    return any(mark in (data or b"") for mark in (b"handrail-hook", b"handrail agent-hook"))


def is_present(repo: Repo, place: Place) -> bool:
    """Whether anything of ours is there, sound or not."""
    named = [repo.path(path) for path in paths(place)]
    found = [files.read_bytes(path) or b"" for path in named if os.path.isfile(path)]
    # Two scopes share the personal file.
    is_subfolder = place.scope == "subfolder"
    return any(mentions_us(d) and (b"--scope subfolder" in d) == is_subfolder for d in found)


def present(repo: Repo, harness: str) -> list[Place]:
    return [place for place in in_force(repo, harness) if is_present(repo, place)]


def add(plan: Plan, place: Place, *, polish: bool = True) -> None:
    """Bring one place up to date. A time-out or a name that the user changed stays.

    Without `polish`, an entry of an earlier release is left as it is, since it works.
    """
    for path in paths(place):
        plan.resolve(path)
    if blocker := _file_in_the_way(plan.repo, paths(place)[0]):
        plan.skip(place.path, f"{blocker} is in the way; move it, then run this again")
    elif whole := whole_files(place):
        for path, text in whole.items():
            _add_file(plan, place, path, text, polish)
    else:
        document = jsonc.Document(plan.read(place.path), place.path)
        if place.hooks.versioned and document.get(["version"]) is None:
            document.put(["version"], 1)
        for name, event in place.hooks.events.items():
            _add_entry(document, place.hooks, name, event, polish)
            if event == "stop":
                _add_metadata(document, place.hooks, name)
            if polish and place.hooks.named:
                _name_entry(document, place.hooks, name, event)
        plan.write(place.path, document.text)


def _file_in_the_way(repo: Repo, path: str) -> str:
    if os.path.isdir(repo.path(path)):
        return f"the folder {path}"
    above = (str(folder) for folder in PurePath(path).parents)
    return next((f"the file {name}" for name in above if os.path.isfile(repo.path(name))), "")


def _add_file(plan: Plan, place: Place, path: str, text: str, polish: bool) -> None:
    now = plan.read_bytes(path)
    script = place.hooks.form == "scripts"
    if now is not None and not _is_signed(now):
        if not mentions_us(now):
            remedy = f"add this line to it: {text.splitlines()[-1]}" if script else "rename it"
            plan.skip(path, f"it is your own file; {remedy}")
    elif script:
        event, line = place.hooks.events[os.path.basename(path)], (now or b"").split(b"\n")[-2:][0]
        if now and not polish and place.hooks.works(line.decode(errors="replace"), event):
            text = now.decode(errors="replace")
        plan.write(path, text, mode=None if os.access(plan.repo.path(path), os.X_OK) else 0o755)
    elif not meaning.same(path, plan.read(path) or "", text):
        plan.write(path, text)


def _add_entry(
    document: jsonc.Document, hooks: HookConfig, name: str, event: str, polish: bool
) -> None:
    wanted = hooks.entry(event)
    found = list(hooks.our_entries(document.get(["hooks", name])))
    if not found:
        grouped = hooks.form == "groups"
        document.append(["hooks", name], {"hooks": [wanted]} if grouped else wanted)
        return
    for path, _ in reversed(found[1:]):
        _drop(document, name, path)
    path, entry = found[0]
    line = hooks.line_of(entry)
    if not hooks.works(line, event):
        document.put(["hooks", name, *path], wanted)
    elif polish and line != hooks.line_of(wanted):
        document.put(["hooks", name, *path, hooks.command_key], hooks.line_of(wanted))


def _add_metadata(document: jsonc.Document, hooks: HookConfig, name: str) -> None:
    """Only to a group that holds nothing but our entry, and a `false` of the user's stays."""
    for path, _ in hooks.our_entries(document.get(["hooks", name])):
        group = ["hooks", name, path[0]]
        is_alone = len(document.get([*group, "hooks"], [])) == 1
        for key in hooks.stop_metadata if is_alone else ():
            if document.get([*group, "metadata", key]) is None:
                document.put([*group, "metadata", key], True)


def _name_entry(document: jsonc.Document, hooks: HookConfig, name: str, event: str) -> None:
    for path, entry in hooks.our_entries(document.get(["hooks", name])):
        if "name" not in entry:
            document.put(["hooks", name, *path, "name"], hooks.entry(event)["name"])


def _drop(document: jsonc.Document, name: str, path: list[str | int]) -> None:
    group = ["hooks", name, path[0]]
    alone = len(path) > 1 and len(document.get([*group, "hooks"])) == 1
    document.remove(group if alone else ["hooks", name, *path], prune=True)


def remove(plan: Plan, place: Place) -> None:
    """Take ours out of one place, and delete a file that held nothing else."""
    if whole := whole_files(place):
        for path in whole:
            if _is_signed(plan.read_bytes(path)):
                plan.delete(path)
        return
    document = jsonc.Document(plan.read(place.path), place.path)
    by_event = document.get(["hooks"])
    for name, listed in by_event.items() if isinstance(by_event, dict) else ():
        for at, _ in reversed(list(place.hooks.our_entries(listed))):
            _drop(document, name, at)
    rest = "".join(document.text.split())
    empty = rest == "{}" or (place.hooks.versioned and rest == '{"version":1}')
    linked = os.path.islink(plan.repo.path(place.path))
    plan.write(place.path, None if empty and not linked else document.text)


def commands(repo: Repo, place: Place) -> list[InstalledCommand]:
    """What our entries run, as they stand. A plugin builds its calls itself, so it has none."""
    hooks = place.hooks
    if hooks.form == "scripts":
        texts = {name: files.read_bytes(repo.path(f"{place.path}/{name}")) for name in hooks.events}
        found = [
            (name, line)
            for name, data in texts.items()
            for line in (data or b"").decode(errors="replace").splitlines()
            if hook_config.is_ours(line)
        ]
    else:
        by_event = hook_config.hooks_in(repo.path(place.path)) if hooks.form != "plugin" else {}
        found = [
            (name, hooks.line_of(entry))
            for name, listed in by_event.items()
            for _, entry in hooks.our_entries(listed)
        ]
    return [{"event": name, "command": line, "file": place.path} for name, line in found]
