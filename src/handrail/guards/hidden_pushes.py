"""The `push` and `rewrite` policies in git's pre-push hook, for a push by an agent's script."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.core import files, git, settings
from handrail.core.repo import Repo
from handrail.guards import policies, push_notes, push_origin, push_targets, refusal
from handrail.guards.breach import Breach
from handrail.harnesses import registry
from handrail.ledger.writer import Actor, Ledger

_REMEDY = "Run the `git push` as a command of its own, so that it can be put to the owner."


def refusal_of(repo: Repo, remote: str, updates: str) -> str:
    """Why git must not go on; empty when it may. `updates` is what git gives the hook."""
    harness, session = registry.surrounding()
    if not _is_guarded(repo, harness):
        return ""
    config = settings.last_good(repo)[0]
    # The script could have set a lifting variable itself, so only the session's note speaks for it.
    modes = policies.in_force(repo, config, push_notes.read(repo, session))
    found = _breaches(repo, remote, updates, every_branch=modes["push"] != "default-branch")
    held = [breach for breach in found if modes[breach.policy] != "off"]
    if not held or push_origin.is_spelt_out(registry.HARNESSES[harness].shell):
        return ""
    ledger = Ledger(config.workspace, Actor(session, harness), repo)
    return refusal.recorded(repo, ledger, "git pre-push", held, asked=False)


def _is_guarded(repo: Repo, harness: str) -> bool:
    """Without our hooks in the harness, no push of its agent could ever be approved."""
    hooks = registry.config(harness).hooks if harness else None
    return bool(hooks and any("handrail" in files.read_if_small(repo.path(f)) for f in hooks.files))


def _breaches(repo: Repo, remote: str, updates: str, *, every_branch: bool) -> Iterator[Breach]:
    for line in updates.splitlines():
        match line.split()[-3:]:
            case [new, ref, old] if ref.startswith(("refs/heads/", "refs/tags/")):
                name = ref.removeprefix("refs/heads/")
                is_forced = bool(old.strip("0")) and not _adds_to(repo, old, new)
                if is_forced:
                    yield Breach("rewrite", f"this push overwrites or deletes {name}", _REMEDY)
                is_tag = name == ref
                if every_branch or is_forced or is_tag or _is_default(repo, remote, name):
                    yield Breach("push", f"an agent's script pushes to {name}", _REMEDY)


def _adds_to(repo: Repo, old: str, new: str) -> bool:
    return git.maybe(repo, "merge-base", "--is-ancestor", old, new) is not None


def _is_default(repo: Repo, remote: str, branch: str) -> bool:
    return branch in push_targets.default_branches(repo.root, remote)
