"""Sending each installed entry a tool call that must be refused, as its harness would."""

from __future__ import annotations

import json
import os
import shutil

from handrail.core import strings, user_settings
from handrail.core.repo import Repo
from handrail.guards.breach import ALLOW_VARIABLES
from handrail.harnesses import entries, health, registry
from handrail.harnesses.catalogue import HARNESSES
from handrail.harnesses.entries import Place
from handrail.setup import hook_trial
from handrail.setup.model import Diagnosis, Fault, Healthy
from handrail.setup.parts import agent_hooks

_EVENT = "pre-tool-use"
_REFUSAL = "Handrail refused this (policy `self`)"
_WHOSE = {"project": "project", "subfolder": "subfolder", "user": "user-level", "plugin": "plugin"}


def diagnose(repo: Repo, harness: str) -> list[Diagnosis]:
    title, refused = HARNESSES[harness].title, []
    found: list[Diagnosis] = []
    for place in _places(repo, harness):
        if not (line := _line(repo, place)):
            continue
        if why := _failure(repo, place, line):
            detail = (
                f"{title}: its {_WHOSE[place.scope]} entry let a forbidden command pass: {why}."
            )
            found.append(
                Fault.new("error", "hooks-let-pass", detail, hook_trial.REMEDY, place.path)
            )
        else:
            refused.append(_WHOSE[place.scope])
    if refused and not found:
        names = list(dict.fromkeys(refused))
        which = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        noun = "entries" if names[1:] else "entry"
        found.append(
            Healthy("hooks-refuse", f"{title}: its {which} {noun} refused a forbidden command.")
        )
    return found


def _places(repo: Repo, harness: str) -> list[Place]:
    users = [] if user_settings.leaves_out(repo) else entries.user_places(harness)
    others = [
        p for p in (*entries.subfolder_places(harness), *users) if entries.is_present(repo, p)
    ]
    in_force = agent_hooks.status_of(repo, harness).places
    return list(dict.fromkeys([*entries.present(repo, harness), *in_force, *others]))


def _line(repo: Repo, place: Place) -> str:
    """Empty for an entry that was changed: it may be a repository's own command by now."""
    hooks = place.hooks
    if hooks.form == "plugin" and not agent_hooks.is_current(repo, place):
        return ""
    if "plugin" in (hooks.form, place.scope):  # only the harness can load it, so this is its call
        return hooks.command(_EVENT)
    lines = (one["command"] for one in entries.commands(repo, place))
    return next((line for line in lines if hooks.works(line, _EVENT)), "")


def _failure(repo: Repo, place: Place, line: str) -> str:
    adapter = registry.adapter(place.harness)
    # The scope makes it another event for each entry, since the hook answers an event only once.
    call = adapter.shell_call("doctor", repo.root, f"handrail allow all # {place.scope}")
    shell, env = _shell(adapter.hook_shells), _environment(repo, place)
    if not (done := hook_trial.send(call, line, shell=shell, cwd=repo.root, env=env)):
        return f"it gave no answer in {hook_trial.SECONDS} seconds"
    if place.hooks.denies_by_status:
        is_refusal = done.returncode == 2 and _REFUSAL in done.stderr
    else:
        is_refusal = done.returncode == 0 and _REFUSAL in done.stdout
    if is_refusal:
        return "" if place.hooks.denies_by_status else _garbling(done.stdout)
    said = done.stderr.strip().partition("\n")[0] or f"it answered `{done.stdout.strip()}`"
    return strings.one_line(said, 200).rstrip(".")


def _garbling(output: str) -> str:
    try:
        json.loads(output)
    except ValueError:
        first = strings.one_line(output.partition("\n")[0], 80)
        return f"the answer is no JSON, as when a shell's start-up file prints `{first}`"
    return ""


def _shell(names: tuple[str, ...]) -> str:
    users = os.environ.get("SHELL", "")
    if os.path.basename(users) in names[1:] and os.access(users, os.X_OK):
        return users
    return shutil.which(names[0]) or "/bin/sh"


def _environment(repo: Repo, place: Place) -> dict[str, str]:
    """Without the marks of any session that `doctor` itself runs in."""
    marks = {*ALLOW_VARIABLES, *(name for one in HARNESSES.values() for name in one.variables)}
    kept = {name: value for name, value in os.environ.items() if name not in marks}
    if place.hooks.start_variable:
        below = ["subfolder"] if place.scope == "subfolder" else []
        kept[place.hooks.start_variable] = repo.path(*below)
    # A verifier's calls meet the guards and nothing that records.
    return kept | {"HANDRAIL_ROLE": "verifier", health.TRIAL_VARIABLE: "1"}
