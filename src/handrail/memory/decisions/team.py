"""Sharing entries through one git ref on the team's remote.

The ref's tree holds a file per entry, and a push only adds files. So there is nothing to merge:
whoever loses a race builds again on the winner's commit. Other files may ride along, named by their
content. Except for reaffirmations, they are read from the fetched ref, and never enter a ledger.
"""

from __future__ import annotations

import io
import json
import os
import random
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from handrail.core import files, git, settings, state
from handrail.core.errors import HandrailError, Refused
from handrail.core.repo import Repo
from handrail.ledger.kinds import reaffirmations
from handrail.ledger.records import Records
from handrail.ledger.schema import Record
from handrail.ledger.writer import Ledger
from handrail.memory.decisions import (
    damage,
    recording,
    reminders,
    sharing,
    team_ids,
    team_news,
    team_reaffirmations,
)
from handrail.memory.decisions.team_news import ENTRY_FILE, FETCHED, LOCK

FORMAT = 1
_MARKER = "handrail-team.json"
_OUTGOING = "refs/handrail/local/outgoing"
_ATTEMPTS = 40
_ENTRY_BYTES = 512 * 1024


@dataclass
class Exchange:
    remote: str
    ref: str
    moved: list[Record] = field(default_factory=list)
    """What was sent or received, bare retractions included."""
    withheld: int = 0
    warnings: list[str] = field(default_factory=list)
    reaffirmations: int = 0
    others: int = 0
    """How many files of other kinds were sent, or are new here."""


class _Ref:
    """The team's ref, as last fetched."""

    def __init__(self, repo: Repo, remote: str | None) -> None:
        configured = settings.current(repo).team
        self.repo, self.remote, self.name = repo, remote or configured.remote, configured.ref
        # Only a name: an address in a cloned handrail.toml must not decide where entries go.
        if self.remote not in (remotes := git.text(repo, "remote").split("\n")):
            others = f"Choose one of {', '.join(remotes)} with --remote."
            raise Refused(
                "no-remote",
                f"This repository has no remote named {self.remote!r}.",
                hint=others if any(remotes) else "Add one with `git remote add origin URL`.",
            )
        self.tip = ""
        self.entries: sharing.Shared = {}
        self.unusable: set[str] = set()
        self.others: set[str] = set()

    def fetch(self) -> None:
        self.tip = ""
        if not self.on_remote():
            return
        quiet = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
        git.run(self.repo, "fetch", "-q", *quiet, "--", self.remote, f"+{self.name}:{FETCHED}")
        self.tip = git.commit(self.repo, FETCHED) or ""
        rows = (row.partition("\t") for row in git.fields(self.repo, "ls-tree", "-rlz", self.tip))
        listed = {path: about.split() for about, _, path in rows}
        self._require_our_format(_MARKER in listed)
        wanted, self.entries, self.unusable = {}, {}, set()
        self.others = _others(listed)
        for path, (_, type, blob, size) in listed.items():
            if found := ENTRY_FILE.fullmatch(path):
                if type == "blob" and int(size) <= _ENTRY_BYTES:
                    wanted[found[1]] = blob
                else:
                    self.unusable.add(found[1])
        asked = "".join(f"{blob}\n" for blob in wanted.values()).encode()
        stream = io.BytesIO(git.run(self.repo, "cat-file", "--batch", stdin=asked))
        for key in wanted:
            if event := sharing.accept(stream.read(int(stream.readline().split()[2]) + 1)):
                self.entries[key] = event
            else:
                self.unusable.add(key)

    def on_remote(self) -> str:
        rows = git.text(self.repo, "ls-remote", "--", self.remote, self.name).split("\n")
        return next((row.split()[0] for row in rows if row.endswith(f"\t{self.name}")), "")

    def add(self, entries: sharing.Shared, others: Mapping[str, object]) -> str | None:
        """Push one commit on top of the tip. Gives git's complaint if that fails."""
        contents: dict[str, object] = {
            f"entries/{key[:2]}/{key}.json": event for key, event in entries.items()
        }
        contents |= others
        # Git's default identity would carry the user's and the host's names.
        script = [f"commit {_OUTGOING}", f"committer Handrail <> {int(time.time())} +0000"]
        script += _data(f"Share {len(entries)} entries")
        if self.tip:
            script.append(f"from {self.tip}")
        else:
            contents[_MARKER] = {"version": FORMAT}
        for path, value in contents.items():
            script += [f"M 100644 inline {path}", *_data(json.dumps(value) + "\n")]
        git.run(self.repo, "fast-import", "--quiet", "--force", stdin="\n".join(script).encode())
        alone = ("--no-follow-tags", "--recurse-submodules=no")
        target = (self.remote, f"{_OUTGOING}:{self.name}")
        done = git.call(self.repo, "push", "-q", *alone, "--", *target, env={"LC_ALL": "C"})
        if not done.returncode:
            git.run(self.repo, "update-ref", FETCHED, _OUTGOING)
        git.run(self.repo, "update-ref", "-d", _OUTGOING)
        return os.fsdecode(done.stderr).strip()[-600:] if done.returncode else None

    def warnings(self) -> list[str]:
        skipped = f"WARNING: {len(self.unusable)} file(s) on {self.name} are not usable entries"
        return [skipped] if self.unusable else []

    def _require_our_format(self, has_marker: bool) -> None:
        text = git.text(self.repo, "cat-file", "-p", f"{self.tip}:{_MARKER}") if has_marker else ""
        if not (version := re.search(r'"version":\s*(\d+)', text)):
            raise HandrailError(
                "not-a-team-ref",
                f"{self.name} on {self.remote} holds something other than shared entries.",
                hint="Name another ref under [team] in handrail.toml.",
            )
        state.refuse_newer(f"{self.name} on {self.remote}", int(version[1]), FORMAT)


def push_entries(
    repo: Repo, ledger: Ledger, remote: str | None, others: Mapping[str, object], *, apply: bool
) -> Exchange:
    """`others` holds more JSON documents to share, by their path."""
    ref, name = _Ref(repo, remote), team_ids.own_name(repo)
    with Records(ledger) as records:
        damage.refuse_if_any(records, "push")
        local = sharing.LocalEntries(records)
        renewed = team_reaffirmations.outgoing(records, local)
    with files.Lock(repo.clone_state(LOCK)):
        for attempt in range(1, _ATTEMPTS + 1):
            ref.fetch()
            leaving = sharing.outgoing(local, ref.entries, name)
            leaving = {key: event for key, event in leaving.items() if key not in ref.unusable}
            riding = {p: value for p, value in {**others, **renewed}.items() if p not in ref.others}
            if not (apply and (leaving or riding)):
                break
            if (complaint := ref.add(leaving, riding)) is None:
                break
            lost_race = "cannot lock ref" in complaint or ref.on_remote() != ref.tip
            if not lost_race or attempt == _ATTEMPTS:
                raise HandrailError(
                    "push-failed",
                    f"git push failed: {complaint}",
                    hint="Nothing is lost. Fix what git reports, then push again.",
                )
            time.sleep(random.uniform(0, min(1, 0.1 * attempt)))
        team_news.note_fetch(repo, ref.unusable, 0)
    kept = [e for e in local.entries.values() if not (local.may_leave(e) or sharing.is_bare(e))]
    result = Exchange(ref.remote, ref.name, [*leaving.values()], len(kept), ref.warnings())
    result.reaffirmations = len(riding.keys() & renewed.keys())
    result.others = len(riding) - result.reaffirmations
    if leaving and not name:
        result.warnings.append("Git has no user.name here, so these do not say who shared them.")
    for key, id in local.ids().items():
        if key in ref.entries and id in local.outcomes.erased and key not in local.forgotten:
            result.warnings.append(f"WARNING: {id} is tombstoned here, but is already shared")
        elif key in leaving and leaving[key]["id"] != id:
            result.warnings.append(f"{id} is shared as {leaving[key]['id']}.")
    return result


def pull_entries(
    repo: Repo, ledger: Ledger, remote: str | None = None, *, apply: bool = True
) -> Exchange:
    ref = _Ref(repo, remote)
    with files.Lock(repo.clone_state(LOCK)):
        before = git.commit(repo, FETCHED)
        ref.fetch()
    new = ref.others - _others(git.paths_in(repo, before) if before else [])
    with recording.claiming_ids(ledger):
        with Records(ledger) as records:
            local = sharing.LocalEntries(records)
            arriving = sharing.incoming(local, ref.entries, ledger.workspace)
            ids = {team_ids.uid(e): e["id"] for e in (*local.entries.values(), *arriving)}
            renewed = team_reaffirmations.incoming(repo, records, local, ref.others, ids)
        if apply:
            for event in arriving:
                ledger.store(event, durable=False)  # the next pull brings whatever a crash loses
            for one in renewed:
                reaffirmations.add(ledger, ids[one.entry], one.code)
    if apply and arriving:
        reminders.refresh(ledger)
    team_news.note_fetch(repo, ref.unusable, len(arriving) if apply else 0)
    result = Exchange(ref.remote, ref.name, arriving, warnings=ref.warnings())
    result.reaffirmations = len(renewed)
    result.others = sum(not path.startswith(team_reaffirmations.FOLDER) for path in new)
    return result


def _others(paths: Iterable[str]) -> set[str]:
    return {path for path in paths if path != _MARKER and not ENTRY_FILE.fullmatch(path)}


def _data(text: str) -> list[str]:
    return [f"data {len(text.encode())}", text]
