"""What there is to push, to pull and to read, as far as this clone knows without the network."""

from __future__ import annotations

import os
import re
from typing import TypedDict

from handrail.core import files, git, paths, settings, state, strings
from handrail.core.repo import Repo
from handrail.ledger import citations
from handrail.ledger.records import Records
from handrail.ledger.writer import ENTRY_KINDS, Ledger
from handrail.memory.decisions import entries

FETCHED = "refs/handrail/local/fetched"
"""The team's ref, as the last `team push` or `team pull` left it."""
ENTRY_FILE = re.compile(r"entries/[0-9a-f]{2}/([0-9a-f]{32})\.json")
LOCK = "team.lock"
_STATE, _COUNTS = "team.json", "team-counts.json"
_DEFAULTS = ("origin", "refs/handrail/team", False)


class News(TypedDict):
    toPush: int
    toPull: int
    """Of those that git has fetched."""
    unread: int
    """Pulled since the last session started."""
    neverPulled: bool


class _State(TypedDict):
    unread: int
    unusable: list[str]
    askedToPull: bool
    askedToPush: bool


def _load(repo: Repo) -> _State:
    blank: _State = {"unread": 0, "unusable": [], "askedToPull": False, "askedToPush": False}
    return state.load_shaped(repo.clone_state(_STATE), blank)


def news(repo: Repo, ledger: Ledger) -> News | None:
    """None without a remote. A clone that shows no sign of sharing hears of each way only once."""
    team = settings.last_good(repo)[0].team
    configuration = files.read_bytes(f"{repo.common_dir}/config") if repo.git_dir else None
    if f'[remote "{team.remote}"]'.encode() not in (configuration or b""):
        return None
    known, has_exchanged = _load(repo), os.path.exists(repo.clone_state(LOCK))
    is_configured = (team.remote, team.ref, team.provenance) != _DEFAULTS
    is_sharing = has_exchanged or is_configured
    is_sharing = is_sharing or any(e.disclosure != "private" for e in entries.remembered(ledger))
    to_push = to_pull = 0
    if is_sharing or not known["askedToPush"]:
        branch = team.ref.replace("refs/heads/", f"refs/remotes/{team.remote}/")
        to_push, to_pull = _counts(repo, ledger, [FETCHED, branch], known["unusable"])
    may_have_colleagues = not (has_exchanged or known["askedToPull"] or to_pull)
    return {
        "toPush": to_push,
        "toPull": to_pull,
        "unread": known["unread"],
        "neverPulled": may_have_colleagues and _came_with_handrail(repo),
    }


def line(found: News | None) -> str:
    """Empty when there is no news."""
    if found is None:
        return ""
    counted = [
        (found["unread"], "pulled since the last session (`handrail show`)"),
        (found["toPull"], "to pull (`handrail team pull`)"),
        (found["toPush"], "for the owner to push (`handrail team push`)"),
    ]
    parts = [f"{strings.count(n, 'entry', 'entries')} {what}" for n, what in counted if n]
    if found["neverPulled"]:
        parts.append("`handrail team pull` brings any decisions that colleagues have shared")
    return f"Handrail team: {'; '.join(parts)}." if parts else ""


def mark_told(repo: Repo, told: News) -> None:
    known = _load(repo)
    asked_to_push = known["askedToPush"] or told["toPush"] > 0
    now: _State = {**known, "unread": 0, "askedToPull": True, "askedToPush": asked_to_push}
    if now != known:
        state.save_cache(repo.clone_state(_STATE), now)


def note_fetch(repo: Repo, unusable: set[str], pulled: int) -> None:
    known = _load(repo)
    now: _State = {**known, "unread": known["unread"] + pulled, "unusable": sorted(unusable)}
    state.save_cache(repo.clone_state(_STATE), now)


def _came_with_handrail(repo: Repo) -> bool:
    """Whether the project had been set up, by someone, before it was cloned here."""
    if not repo.is_initialised():
        return False
    first = (git.maybe(repo, "log", "-g", "--format=%H %gs", "HEAD", "--") or "").split("\n")[-1]
    commit, _, how = first.partition(" ")
    return how.startswith("clone:") and git.blob(repo, f"{commit}:{paths.CONFIG}") is not None


def _counts(repo: Repo, ledger: Ledger, refs: list[str], unusable: list[str]) -> tuple[int, int]:
    """What is to push and to pull. It is kept until an entry is added or a ref moves."""
    with Records(ledger) as records:
        sql = f"SELECT count(*), max(n) FROM events WHERE kind IN {(*ENTRY_KINDS, 'tombstone')}"
        ((count, last),) = records.rows(sql)
        if not (count or repo.is_initialised()):
            return 0, 0
        tips = git.text(repo, "for-each-ref", "--format=%(objectname)", *refs).split()
        stamp = [ledger.workspace, count, last, *tips, *unusable]
        cached = state.load_cache(repo.clone_state(_COUNTS), push=int, pull=int)
        if cached.get("stamp") == stamp:
            return cached.get("push") or 0, cached.get("pull") or 0
        listed = (ENTRY_FILE.fullmatch(path) for tip in tips for path in git.paths_in(repo, tip))
        remote = {found[1] for found in listed if found}
        to_push, to_pull = _differences(records, remote) if count else (set(), remote)
    counts = len(to_push), len(to_pull.difference(unusable))
    state.save_cache(
        repo.clone_state(_COUNTS), {"stamp": stamp, "push": counts[0], "pull": counts[1]}
    )
    return counts


def _differences(records: Records, remote: set[str]) -> tuple[set[str], set[str]]:
    """By uid alone, so that none of the remote's files is read."""
    from handrail.memory.decisions import sharing  # it loads the secret detector

    local = sharing.LocalEntries(records)
    keys = {id: key for key, id in local.ids().items()}
    leaving = {key for key, event in local.entries.items() if local.may_leave(event)}
    facts, said_openly = set(), set()
    for origin, type, target in local.outcomes.edges:
        if type in citations.RETRACTIONS and keys.get(target) in remote:
            facts.add(fact := sharing.fact_uid(type, keys[target]))
            if keys.get(origin) in leaving:
                said_openly.add(fact)
    fallen = (keys[id] for id in local.outcomes.invalidated if id in keys)
    held = {*keys.values(), *facts, *(sharing.fact_uid("invalidates", key) for key in fallen)}
    return (leaving | (facts - said_openly)) - remote, remote - held
