"""The git hooks that have gates, and whether this clone runs them. Hot path."""

from __future__ import annotations

from handrail.core import files, paths
from handrail.core.paths import CONFIG, LOCAL_CONFIG
from handrail.core.settings import last_good

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.core.repo import Repo
    from handrail.core.settings import Settings

STAGES = ("pre-commit", "commit-msg", "pre-push")
LAUNCHER = paths.LAUNCHER


def names(settings: Settings, stage: str) -> list[str]:
    gates = settings.gates
    declared = {
        "pre-commit": gates.pre_commit,
        "commit-msg": gates.commit_msg,
        "pre-push": gates.pre_push,
    }
    return list(dict.fromkeys(declared[stage]))


def gated(settings: Settings) -> list[str]:
    """The stages at which something can block."""
    judges_claims = settings.gates.evidence == "block"
    return [s for s in STAGES if names(settings, s) or (s == "commit-msg" and judges_claims)]


def may_claim(message: str) -> bool:
    """False for most commit messages, which spares them the search for a claim."""
    lower = message.lower()
    return any(word in lower for word in ("verified", "pass", "green", "succe"))


def triage(repo: Repo, stage: str, arguments: list[str]) -> tuple[bool, str]:
    """Whether a hook call has anything to judge, and what to tell the user if it has not.

    Settings that cannot be read fail closed: their error is raised where they may declare a gate.
    """
    settings, problem = last_good(repo)
    declared = names(settings, stage)
    if not repo.is_set_up():
        skipped = f"Handrail skipped the {stage} gates. `handrail hooks install` turns them on."
        return False, skipped if declared else ""
    claims = stage == "commit-msg" and may_claim(_text(arguments[0]))
    if not problem:
        return bool(declared or claims), ""
    if declared or (claims and settings.gates.evidence == "block") or _mentions(repo, stage):
        raise problem
    unreadable = f"Handrail cannot read its settings: {problem.message} {problem.hint}"
    return False, unreadable if stage == "pre-commit" else ""


def _mentions(repo: Repo, stage: str) -> bool:
    """Whether a configuration that cannot be read seems to declare gates for this stage."""
    text = _text(repo.path(CONFIG)) + "\n" + _text(repo.path(LOCAL_CONFIG))
    live = "".join([line.partition("#")[0] for line in text.lower().split("\n")])
    bare = "".join([char for char in live if char.isalnum() or char in "[]"])
    key = stage.replace("-", "")
    return key in bare.replace(f"{key}[]", "")


def _text(path: str) -> str:
    return (files.read_bytes(path) or b"").decode(errors="replace")
