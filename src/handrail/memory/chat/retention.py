"""Writing previews to a session's activity, keeping them within limits, and removing them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypedDict

from handrail.core import clock, files, settings, state
from handrail.core.paths import OWN_REPORT
from handrail.core.repo import Repo
from handrail.harnesses import event_emulation
from handrail.ledger import activity
from handrail.ledger.writer import Ledger
from handrail.memory.chat import options, previews

if TYPE_CHECKING:
    from handrail.core.config_schema import Chat

_SESSION_KB = 2048
_SWEPT = "chat-swept.json"


class _Swept(TypedDict):
    upTo: int
    """The time, in nanoseconds, of the newest session that has lost its previews."""


def add(ledger: Ledger, chat: Chat, role: previews.Role, text: str) -> None:
    """Log a preview, and drop those that are now past the limits of size, age or number."""
    previews.write(ledger, role, text, chat.preview_chars)
    if role == "tool":
        return  # the limits are applied at the end of the turn
    path = ledger.activity_file(ledger.actor.session)
    held = [line for line in activity.lines(path) if b'"kind":"chat"' in line]
    budget, oldest = _budget(chat), clock.iso(previews.oldest_ms(chat.max_age_days))
    first = previews.parse(held[0]) if held else None
    dropped = 0
    if sum(map(len, held)) > budget or (first and first["time"] < oldest):
        dropped = _remove(ledger, path, lambda lines: _within(lines, budget, oldest))
    if len(held) == 1:
        dropped += _sweep(ledger, chat)
    if dropped:
        _purge_index(ledger)


def add_step(ledger: Ledger, repo: Repo, text: str, *, halt: bool) -> None:
    """Log a step of one of Handrail's own loops, or why it halted."""
    chat = settings.last_good(repo)[0].chat
    if not options.why_off(repo, chat) and (halt or options.frequency(repo, chat) != "per_turn"):
        add(ledger, chat, "decision" if halt else "phase", text)


def expire(ledger: Ledger) -> None:
    """Delete the activity of sessions long past."""
    going = activity.expired(ledger)
    for path in going:
        with ledger.lock(shared=False):  # for one file at a time, since hooks wait for it
            if activity.has_expired(ledger, path):
                files.remove(path)
    if going:
        _purge_index(ledger)


def _purge_index(ledger: Ledger) -> None:
    if os.path.exists(os.path.join(ledger.folder, "index", f"{previews.INDEX}.sqlite")):
        from handrail.memory.chat import search  # spares a prompt SQLite

        search.purge(ledger)


def _budget(chat: Chat) -> int:
    return (chat.max_size_kb or _SESSION_KB) * 1024


def within_size(lines: list[bytes], chat: Chat) -> list[bytes]:
    """A session's activity, less the previews that do not fit."""
    held = [line for line in lines if b'"kind":"chat"' in line]
    if sum(map(len, held)) <= _budget(chat):
        return lines
    going = set(held) - _within(held, _budget(chat), "")
    return [line for line in lines if line not in going]


def _within(lines: list[bytes], budget: int, oldest: str) -> set[bytes]:
    """The previews that stay: the newest, the first, and then as many recent ones as fit."""
    fresh = [line for line in lines if previews.in_activity([line], oldest)]
    kept = set(fresh[-1:])
    room = budget - sum(map(len, kept))
    for line in [*fresh[:-1][:1], *reversed(fresh[1:-1])]:
        room -= len(line)
        if room < 0:
            break
        kept.add(line)
    return kept


def sweep_again(ledger: Ledger, chat: Chat) -> None:
    """Apply the limits to every session, since an import adds some behind the last sweep."""
    files.remove(os.path.join(ledger.folder, _SWEPT))
    if _sweep(ledger, chat):
        _purge_index(ledger)


def _sweep(ledger: Ledger, chat: Chat) -> int:
    """Take the previews out of sessions that are too old or too many."""
    mark = os.path.join(ledger.folder, _SWEPT)
    swept = newest = state.load_shaped(mark, _Swept(upTo=0))["upTo"]
    oldest, dropped = previews.oldest_ms(chat.max_age_days) * 1_000_000, 0
    for rank, entry in enumerate(activity.session_files(ledger)):
        written = entry.stat().st_mtime_ns
        if written > swept and (written < oldest or rank >= chat.max_sessions):
            dropped += _remove(ledger, entry.path)
            newest = max(newest, written)
    if newest != swept:
        state.save_cache(mark, _Swept(upTo=newest))
    return dropped


def _remove(
    ledger: Ledger, path: str, keep: Callable[[list[bytes]], set[bytes]] = lambda _: set()
) -> int:
    """Rewrite a session's activity without its previews, and count them. Tool calls stay."""
    with ledger.lock(shared=False):
        lines = activity.lines(path)
        # A torn line may be half a preview, so it goes as well.
        ours = [line for line in lines if previews.may_be_in(line)]
        ours = [line for line in ours if previews.parse(line) or not activity.parsed(line)]
        going = set(ours) - keep(ours)
        if not going:
            return 0
        if rest := [line for line in lines if line not in going]:
            rewrite(ledger, path, rest, os.stat(path).st_mtime_ns)
        else:
            files.remove(path)
        return len(going)


def rewrite(ledger: Ledger, path: str, lines: list[bytes], active_ns: int) -> None:
    """Replace a session's activity, under the ledger's lock. Its time orders the sessions."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    files.write_atomic(path, b"\n".join([*lines, b""]), durable=False, staging=_staging(ledger))
    os.utime(path, ns=(active_ns, active_ns))


def _staging(ledger: Ledger) -> str:
    return os.path.join(ledger.folder, "activity.tmp")


def clear(ledger: Ledger, session: str | None = None) -> int:
    """Remove the previews of one session, or of all, and count them."""
    from handrail.memory.chat import gaps  # spares a prompt msgspec

    with ledger.lock(shared=False):
        gaps.add(ledger, gaps.Gap(0, clock.now_ms(), session))
    name = session and os.path.basename(ledger.activity_file(session))
    paths = [entry.path for entry in activity.session_files(ledger) if name in (None, entry.name)]
    removed = sum(_remove(ledger, path) for path in paths)
    if os.path.exists(_staging(ledger)):
        with ledger.lock(shared=False):
            files.remove(_staging(ledger))
    _forget_copies(ledger)
    return removed


def switch_off(ledger: Ledger, repo: Repo) -> None:
    options.switch(repo, on=False)
    _forget_copies(ledger)


def switch_on(ledger: Ledger, repo: Repo) -> None:
    from handrail.memory.chat import gaps

    if (since := options.off_since(repo)) is not None:
        gaps.add(ledger, gaps.Gap(since, clock.now_ms()))
    options.switch(repo, on=True)


def end_set_off(ledger: Ledger, repo: Repo) -> None:
    """This worktree's settings allow logging. If they did not before, that time is a gap."""
    if (since := options.set_off_since(repo)) is not None:
        from handrail.memory.chat import gaps

        gaps.add(ledger, gaps.Gap(since, clock.now_ms(), worktree=repo.root))
        options.forget_set_off(repo)


def _forget_copies(ledger: Ledger) -> None:
    """Delete what was made from previews. A full-text index keeps the words of deleted rows."""
    for folder in ledger.folders():
        for suffix in ("", "-journal"):
            if os.path.exists(
                path := os.path.join(folder, "index", f"{previews.INDEX}.sqlite{suffix}")
            ):
                files.remove(path)
    if ledger.repo:
        # A resume packet quotes previews, and may be waiting for a hook call that can carry it.
        for worktree in ledger.repo.worktrees():
            event_emulation.drop_waiting_context(worktree)
            files.remove(worktree.path(OWN_REPORT))
