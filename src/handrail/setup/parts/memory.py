"""The work journal and chat previews in `init`, `doctor` and `status`. Neither installs a file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from handrail.core import settings, state, strings
from handrail.core.errors import HandrailError
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.memory.chat.cooperative.log import Log
from handrail.memory.chat.options import AGENT_SETTINGS, agent_settings, why_off
from handrail.memory.journal import keeping, selection, store
from handrail.memory.journal.search import WorkIndex
from handrail.setup.model import Diagnosis, Fault, Healthy, SetupOptions, StatusSections


def _why_off(repo: Repo) -> str:
    return why_off(repo, settings.last_good(repo)[0].chat)


def install(plan: Plan, options: SetupOptions) -> None:
    if reason := _why_off(plan.repo):
        plan.note(f"Chat previews stay off: {reason}.")
    else:
        days = strings.count(settings.last_good(plan.repo)[0].chat.max_age_days, "day")
        plan.note(
            f"Hooks keep prompts and replies, redacted, on this machine for {days}, so that later "
            "sessions can carry on and search them. `handrail chat off` stops that."
        )


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    yield from _journal(repo)
    yield from _previews(repo)
    yield from _chat_log(repo)


def _journal(repo: Repo) -> Iterator[Diagnosis]:
    for path in selection.places(repo):
        try:
            state.load(path)
        except state.Damaged as error:
            yield Fault.damaged(error, "Select the work item again afterwards.")
        except HandrailError as error:
            yield Fault.of("error", error, path)
    for copy in keeping.lost(repo):
        yield Fault.new(
            "warning",
            "work-item-lost",
            f"The private work item {os.path.basename(copy)} is gone, as after `git clean -x`.",
            f"Run `handrail doctor --fix` to put it back. If it was meant to go, delete {copy}.",
            fix=partial(_put_back, copy),
        )
    journal = store.open(repo)
    if journal.problem:
        yield Fault.of("error", journal.problem, store.POINTER)
    slugs = journal.slugs()
    if not slugs:
        return
    with WorkIndex(repo) as index:
        broken = [row["path"] for slug in slugs for row in index.broken(slug)]
    for path in broken:
        remedy = "`handrail work audit --all` says what to fix."
        yield Fault.new("warning", "journal-unreadable", f"{path} cannot be read.", remedy, path)
    chosen = journal.selected() or "none"
    count = strings.count(len(slugs), "work item")
    yield Healthy("journal", f"The work journal has {count}; selected: {chosen}.")


def _put_back(copy: str, plan: Plan) -> None:
    plan.then(lambda: keeping.put_back(plan.repo, copy))


def _previews(repo: Repo) -> Iterator[Diagnosis]:
    reason = _why_off(repo)
    detail = f"Chat previews are off: {reason}." if reason else "Chat previews are on."
    if agent_settings(repo)["problem"]:
        yield Fault.new("warning", "chat", detail, "Fix that file.", AGENT_SETTINGS)
    else:
        yield Healthy("chat", detail)


def _chat_log(repo: Repo) -> Iterator[Diagnosis]:
    log = Log(repo)
    path = log.path
    if not os.path.isfile(path):
        return
    try:
        header = log.header()
    except HandrailError as error:
        yield Fault.of("error", error, path)
        return
    if header is None:
        remedy = "Run `handrail chat init --backup --first-user-msg TEXT`, which keeps the old log."
        yield Fault.new("warning", "chat-log-header", f"{path} has no valid header.", remedy, path)
    if name := log.unignored_path():
        remedy = f"Add `{name}*` to .gitignore, and `git rm --cached` it if it is tracked."
        detail = f"{name} holds private chat text, and git does not ignore it."
        yield Fault.new("warning", "chat-log-in-git", detail, remedy, name)


def status(repo: Repo) -> tuple[StatusSections, list[str]]:
    data: StatusSections = {"work": None, "chat": {"enabled": not _why_off(repo)}}
    lines = [] if data["chat"]["enabled"] else ["Chat: previews are off"]
    if slug := store.open(repo).selected():
        with WorkIndex(repo, only=slug) as index:
            item, count = index.item(slug), index.count(slug, store.SPINE)
        data["work"] = {
            "slug": slug,
            "title": item["title"],
            "status": item["status"],
            "visibility": item["visibility"],
            "spineCount": count,
        }
        entries = strings.count(count, "entry", "entries")
        lines.insert(0, f"Work: {item['title']} ({slug}, {item['status']}, {entries})")
    return data, lines
