"""The hook entries of each harness: putting them in, taking them out, and whether they work."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from handrail.core import clock, files, git, settings, user_settings
from handrail.core.errors import HandrailError
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.repo import Repo
from handrail.edits import undo
from handrail.edits.changes import Plan
from handrail.harnesses import entries, health, presence
from handrail.harnesses.catalogue import HARNESSES, HOOKS
from handrail.harnesses.entries import InstalledCommand, Place
from handrail.harnesses.hook_config import PROGRAM
from handrail.harnesses.trust import Trust
from handrail.setup import git_exclude, hook_trial
from handrail.setup.model import (
    Diagnosis,
    Fault,
    Healthy,
    HookStatusJson,
    SetupOptions,
    StatusSections,
)

_NEEDS_PATH = " Started without your shell's PATH, as from the Dock, it needs `init --global`."


def install(plan: Plan, options: SetupOptions) -> None:
    for harness in options.harnesses:
        packages = () if HOOKS[harness].searches_upwards else options.packages
        for folder in ("", *packages):
            _install_in(plan, entries.in_force(plan.repo, harness, folder), local=options.local)


def install_with_subfolders(plan: Plan, options: SetupOptions) -> None:
    """Also serve sessions that start below the root, where the shared file is not read."""
    install(plan, options)
    for harness in options.harnesses:
        for place in entries.subfolder_places(harness):
            is_shared = entries.mentions_us(plan.read_bytes(place.hooks.file))
            is_plain = plan.repo.relative(place.path) == place.path  # a link may be shared
            if is_shared and is_plain and plan.repo.git_dir and not _is_tracked(plan, place):
                try:
                    entries.add(plan, place)
                except HandrailError as error:
                    plan.skip(place.path, f"{error.message} It gets no entries for subfolders.")
                else:
                    git_exclude.hide(plan, [place.path])


def skip(plan: Plan, harnesses: Iterable[str]) -> None:
    for harness in harnesses:
        plan.skip(harness, "Handrail has no hooks for this harness, so no policy holds there")


def commands(repo: Repo, harness: str) -> list[InstalledCommand]:
    places = status_of(repo, harness).places
    return [one for place in places for one in entries.commands(repo, place)]


def _install_in(plan: Plan, places: list[Place], *, local: bool) -> None:
    shared, personal = places[0], places[-1]
    place = personal if local and not entries.is_present(plan.repo, shared) else shared
    if not (local and _is_tracked(plan, place)):
        entries.add(plan, place)
    elif not is_current(plan.repo, place):
        plan.skip(place.path, "it is tracked, and --local changes no tracked file")
    doubled = place != personal and entries.is_present(plan.repo, personal)
    if doubled and not _is_tracked(plan, personal):
        entries.remove(plan, personal)


def _is_tracked(plan: Plan, place: Place) -> bool:
    targets = [f":(literal){plan.resolve(path)}" for path in entries.paths(place)]
    return bool(plan.repo.git_dir and git.tracked(plan.repo, *targets))


def is_current(repo: Repo, place: Place) -> bool:
    trial = Plan(repo, "trial", also=("/",) if place.scope == "user" else ())
    entries.add(trial, place, polish=False)
    return not trial.changes


def remove(plan: Plan) -> None:
    remove_from(plan, entries.everywhere(plan.repo))


def remove_from(plan: Plan, places: Iterable[Place]) -> None:
    for place in places:
        if not entries.is_present(plan.repo, place):
            continue
        try:
            if (original := _original(plan, place)) is not None:
                plan.write(place.path, original)
            else:
                entries.remove(plan, place)
        except HandrailError as error:
            plan.skip(place.path, f"{error.message} Remove the `{PROGRAM}` entries by hand.")


def _original(plan: Plan, place: Place) -> bytes | None:
    """What an untouched file was before the install. Recognition cannot tell `{}` from no file."""
    if entries.whole_files(place):
        return None
    target, content = plan.resolve(place.path), plan.read_bytes(place.path)
    for stored in reversed(undo.sets(plan.repo)):
        try:
            written = undo.read(plan.repo, stored)[1]
        except HandrailError:
            continue
        for file in written:
            if (file.target, file.after_digest) == (target, files.digest(content)):
                if not entries.mentions_us(file.before):
                    return file.before
                if place.scope == "user":  # there, a later run only renews our entries
                    content = file.before
    return None


def prepare_worktree(repo: Repo, new_repo: Repo) -> None:
    """Give a new worktree the entries and settings that were not committed."""
    plan = Plan(new_repo, "agent-hooks install")
    for harness in HOOKS:
        if not entries.present(new_repo, harness):
            for place in entries.present(repo, harness):
                entries.add(plan, place)
    for name in (CONFIG, LOCAL_CONFIG):
        if plan.read_bytes(name) is None:
            plan.write(name, files.read_bytes(repo.path(name)))
    if plan.not_written:
        path, reason = plan.not_written[0].values()
        raise HandrailError(
            "worktree-without-hooks",
            f"The new worktree cannot get {path}: {reason}.",
            hint="Commit Handrail's hook entries, then try again.",
        )
    plan.apply()


Code = Literal["hooks-ready", "hooks-missing", "hooks-stale", "hooks-unreadable", "hooks-untrusted"]


@dataclass(frozen=True)
class HookStatus:
    """One harness's hooks in one worktree."""

    harness: str
    places: list[Place]
    trust: Trust
    last_fired: int | None
    code: Code = "hooks-ready"
    problem: str = ""
    remedy: str = ""

    @property
    def files(self) -> list[str]:
        return [place.path for place in self.places]

    @property
    def tested(self) -> bool:
        return bool(HARNESSES[self.harness].tested_versions)

    @property
    def summary(self) -> str:
        if not self.files:
            return "not installed"
        trusted = {True: "trusted", False: "not trusted", None: "trust unknown"}[self.trust.trusted]
        ago = self.last_fired and clock.span((clock.now_ms() - self.last_fired) / 1000)
        how = {"user": " for every repository", "plugin": " as a plugin"}.get(self.places[0].scope)
        words = [
            f"installed{how or ''}",
            trusted,
            f"last fired {ago} ago" if ago else "never fired here",
        ]
        return ", ".join(words + ([] if self.tested else ["untested adapter"]))

    def as_json(self) -> HookStatusJson:
        return {
            "id": self.harness,
            "installed": bool(self.files),
            "files": self.files,
            "trusted": self.trust.trusted,
            "tested": self.tested,
            "lastFired": clock.iso(self.last_fired) if self.last_fired else None,
            "problem": self.problem or None,
            "remedy": self.remedy or None,
        }


def statuses(repo: Repo) -> list[HookStatus]:
    """Every harness that has our entries or was chosen; before a choice, those that are found."""
    found = [status_of(repo, harness) for harness in HOOKS]
    used = _configured(repo).harnesses or (
        () if serves_everywhere(repo) else presence.with_hooks(repo)
    )
    return [one for one in found if one.places or one.harness in used]


def serves_everywhere(repo: Repo) -> bool:
    """Whether user-level entries or the plugin reach this repository."""
    return any(_user_level(repo, harness) for harness in HOOKS)


def _configured(repo: Repo) -> SetupOptions:
    values = settings.last_good(repo)[0]
    local = not os.path.exists(repo.path(CONFIG))
    return SetupOptions(tuple(values.harnesses), tuple(values.packages), local)


def status_of(repo: Repo, harness: str) -> HookStatus:
    """Of the project's entries; of the user's where those are absent or wait for trust."""
    own = status_in(repo, harness, entries.present(repo, harness))
    if own.code not in ("hooks-missing", "hooks-untrusted"):
        return own
    users = status_in(repo, harness, _user_level(repo, harness))
    return users if users.places and (users.trust.trusted or not own.places) else own


def _user_level(repo: Repo, harness: str) -> list[Place]:
    if user_settings.leaves_out(repo):
        return []
    places = [place for place in entries.user_places(harness) if entries.is_present(repo, place)]
    find_plugin = HARNESSES[harness].plugin_setting
    with suppress(HandrailError, OSError):
        if not places and find_plugin and (path := find_plugin(repo)):
            return [Place(harness, path, "plugin")]
    return places


def status_in(repo: Repo, harness: str, places: list[Place]) -> HookStatus:
    scope = places[0].scope if places else "project"
    trust = HARNESSES[harness].trust(repo, user_level=scope != "project") if places else Trust(None)
    found = partial(HookStatus, harness, places, trust, health.last_fired(repo, harness))
    command = "init --global" if scope == "user" else "agent-hooks install"
    reinstall = f"Run `handrail {command} --harness {harness} --yes`."
    if not places:
        return found("hooks-missing", "it has no Handrail entries", reinstall)
    try:
        if scope != "plugin" and not all(is_current(repo, place) for place in places):
            return found("hooks-stale", "some entries are missing or changed", reinstall)
    except HandrailError as error:
        return found("hooks-unreadable", error.message.rstrip("."), error.hint)
    if trust.trusted is False:
        return found("hooks-untrusted", trust.why, trust.remedy)
    return found()


def trial_failures(repo: Repo, found: list[HookStatus], path: str | None = None) -> dict[str, str]:
    """By harness, why its entries get no answer. Each way of finding the hook is run once."""
    ways = {place.hooks.programs: place for one in found for place in one.places[:1]}
    tried = {way: hook_trial.failure(repo, place, path) for way, place in ways.items()}
    failures = {one.harness: tried[p.hooks.programs] for one in found for p in one.places[:1]}
    return {harness: why for harness, why in failures.items() if why}


def _unanswered(repo: Repo, found: list[HookStatus]) -> list[str]:
    failures = trial_failures(repo, found)
    return [
        f"{', '.join(HARNESSES[h].title for h in failures if failures[h] == why)} "
        f"cannot call Handrail: {why}."
        for why in dict.fromkeys(failures.values())
    ]


def will_not_fire(repo: Repo, found: list[HookStatus] | None = None) -> list[str]:
    """A line for each harness that this machine could start here without Handrail's hooks."""
    found = statuses(repo) if found is None else found
    lines = [
        f"{HARNESSES[s.harness].title} will not run Handrail's hooks: {s.problem}. {s.remedy}"
        for s in found
        if s.problem and (s.places or presence.program_of(HARNESSES[s.harness]))
    ]
    if any(one.places for one in found):
        return lines + [f"{line} {hook_trial.REMEDY}" for line in _unanswered(repo, found)]
    return lines or ["No agent has Handrail's hooks here. Run `handrail init --harness ID --yes`."]


def diagnose(repo: Repo) -> Iterable[Diagnosis]:
    found = statuses(repo)
    unanswered = _unanswered(repo, found)
    in_editors = {} if unanswered else trial_failures(repo, found, hook_trial.EDITOR_PATH)
    for one in found:
        harness, title = one.harness, HARNESSES[one.harness].title
        file = next(iter(one.files), None)
        if not one.problem:
            caveat = _NEEDS_PATH if harness in in_editors and not _user_level(repo, harness) else ""
            if not unanswered:
                yield Healthy(one.code, f"{title}: {one.summary}.{caveat}", file=file)
            continue
        broken = one.code in ("hooks-stale", "hooks-unreadable")
        lost = one.code == "hooks-missing" and harness in _configured(repo).harnesses
        is_ours_to_mend = one.code == "hooks-stale" and one.places[0].scope == "project"
        yield Fault.new(
            "error" if broken or lost else "warning",
            one.code,
            f"{title}: {one.summary}{f'; {one.problem}' if file else ''}.",
            one.remedy,
            file,
            partial(_refresh, harness=harness) if lost or is_ours_to_mend else None,
        )
    for line in unanswered:
        yield Fault.new("error", "hook-program-missing", line, hook_trial.REMEDY)
    yield from _failures(repo)


def _refresh(plan: Plan, harness: str) -> None:
    places = entries.present(plan.repo, harness)
    for place in places:
        entries.add(plan, place)
    if not places:
        install(plan, replace(_configured(plan.repo), harnesses=(harness,)))


def _failures(repo: Repo) -> Iterable[Diagnosis]:
    if not (failures := health.failures(repo)):
        return
    last, path = failures[-1], repo.clone_state(health.FAILURES)
    ago = clock.span((clock.now_ms() - last["at"]) / 1000)
    yield Fault.new(
        "warning",
        "hook-failed",
        f"Hook calls that failed and let the agent go on: {len(failures)}. "
        f"The last, {ago} ago, in {last['doing']}: {last['error']} ({last['place']}).",
        "Report it if it comes back. `handrail doctor --fix` clears this list.",
        os.path.relpath(path, repo.root),
        lambda plan: plan.delete(path),
    )


def status(repo: Repo) -> tuple[StatusSections, list[str]]:
    found = statuses(repo)
    ready = ", ".join(s.harness for s in found if s.files and not s.problem)
    held_up = ", ".join(s.harness for s in found if s.files and s.problem)
    parts = [ready and f"on for {ready}", held_up and f"will not fire in {held_up}"]
    if held_up:
        parts.append("see `handrail doctor`")
    line = f"Agent hooks: {'; '.join(filter(None, parts)) or 'none installed'}"
    return {"harnesses": [one.as_json() for one in found]}, [line]
