"""Planning `init --global` and `uninstall --global`: the hooks in each harness's user settings."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from handrail.core import config, user_settings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.harnesses import entries, presence
from handrail.harnesses.catalogue import HARNESSES
from handrail.setup.parts import agent_hooks, controls

SERVABLE = [one.id for one in HARNESSES.values() if one.user_hooks]
_TEMPLATE = """\
# Your own Handrail settings, for every repository. Every key is optional.
# Until you run `handrail init` in a clone, its handrail.toml can only tighten these.
# To leave a repository out, put its folder on a line of `leave-out`, beside this file.

# [policies]        # deny, ask or off
# push = "ask"
# rewrite = "ask"
"""


def _plan(command: str) -> Plan:
    """The home folder stands in for a repository, with the user's state as its git folder.

    Any place may be written, since the links and variables that lead there are the user's own.
    """
    state = user_settings.state_home()
    home = Repo(os.path.realpath(os.path.expanduser("~")), os.path.realpath(state))
    return Plan(home, command, also=("/",))


def _own_folder(harness: str) -> str:
    one = HARNESSES[harness]
    return one.user_path(f"{one.user_marks[0]}/")


def choose(asked: Sequence[str]) -> list[str]:
    """Those asked for; else those that an earlier run served; else those on this machine."""
    if asked:
        return [harness for harness in SERVABLE if harness in asked or "all" in asked]
    return entries.user_level_harnesses(_plan("init").repo) or found()


def found() -> list[str]:
    """The agents on this machine."""
    return [
        harness
        for harness in SERVABLE
        if presence.program_of(HARNESSES[harness])
        or (HARNESSES[harness].user_marks and os.path.isdir(_own_folder(harness)))
    ]


def plan_init(harnesses: Sequence[str]) -> Plan:
    config.of_user()  # refuses a file that the hooks could not read
    plan = _plan("init")
    for harness in harnesses:
        (place,) = entries.user_places(harness)
        try:
            entries.add(plan, place)
        except HandrailError as error:
            if len(harnesses) == 1:
                raise
            again = f"Then run `handrail init --global --harness {harness} --yes`."
            plan.skip(place.path, f"{error.message} {error.hint} {again}")
            continue
        if file := controls.COMMAND_FILES.get(harness):
            controls.add_command(plan, file, _own_folder(harness))
    if harnesses and plan.read_bytes(user_settings.file()) is None:
        plan.write(user_settings.file(), _TEMPLATE)
    return plan


def will_not_fire(home: Repo, harnesses: Sequence[str]) -> list[str]:
    places = [place for harness in harnesses for place in entries.user_places(harness)]
    found = [agent_hooks.status_in(home, place.harness, [place]) for place in places]
    return agent_hooks.will_not_fire(home, found) if found else []


def plan_uninstall() -> Plan:
    plan = _plan("uninstall")
    for harness in SERVABLE:
        agent_hooks.remove_from(plan, entries.user_places(harness))
        if file := controls.COMMAND_FILES.get(harness):
            controls.remove_command(plan, file, _own_folder(harness))
    if not plan.not_written:  # the undo sets hold copies of settings, in which there may be keys
        plan.then(lambda: shutil.rmtree(plan.repo.clone_state(), ignore_errors=True))
    path = user_settings.file()
    if plan.read_bytes(path) == _TEMPLATE.encode() and not os.path.islink(path):
        plan.delete(path)
    elif os.path.exists(path):
        plan.skip(path, "it holds your own settings")
    for folder in _needed_folders():
        plan.then(partial(os.makedirs, folder, exist_ok=True))
    return plan


def _needed_folders() -> list[str]:
    """Emptied folders are removed, but a harness may not start if a variable or link names one."""
    readers = filter(None, (HARNESSES[harness].instructions for harness in SERVABLE))
    named = [os.environ.get(reader.user_folder[0], "") for reader in readers]
    ours = [user_settings.file()]
    for harness in SERVABLE:
        ours += [path for place in entries.user_places(harness) for path in entries.paths(place)]
        if file := controls.COMMAND_FILES.get(harness):
            ours.append(os.path.join(_own_folder(harness), file.path))
    linked = [folder for path in ours for folder in Path(path).parents if folder.is_symlink()]
    return [
        os.path.realpath(folder) for folder in [*named, *map(str, linked)] if os.path.isdir(folder)
    ]
