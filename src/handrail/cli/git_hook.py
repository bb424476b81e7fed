"""`handrail git-hook STAGE ...`, which git's hooks call. Hot path."""

from __future__ import annotations

import os
import sys

from handrail.core import repo
from handrail.core.errors import explained
from handrail.gates import stages


def answer(arguments: list[str]) -> int | None:
    stage, *given = arguments or [""]
    if stage not in stages.STAGES or (stage == "commit-msg" and not given):
        _say("usage: handrail git-hook pre-commit | commit-msg FILE | pre-push [REMOTE URL]")
        return 2
    sys.stderr.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        here = repo.require()
        here.can_wait = False
        if _runs_elsewhere(here, stage, given):
            return 0
        has_work, notice = stages.triage(here, stage, given)
        if notice:
            _say(notice)
        # A hook manager may keep git's input to itself, and then HEAD is what gets judged.
        updates = sys.stdin.read().strip() if stage == "pre-push" and not os.isatty(0) else ""
        if updates and (refusal := _refused_push(here, "".join(given[:1]), updates)):
            _say(refusal)
            return 1
        return _run(here, stage, given, updates) if has_work else 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        failure = explained(error)
        _say(f"Handrail cannot run the {stage} gates: {failure.message}\n{failure.hint}")
        return failure.exit_code


def _runs_elsewhere(here: repo.Repo, stage: str, given: list[str]) -> bool:
    """Whether a hook manager made this call, and another entry of ours runs the same gates."""
    if os.environ.get("HANDRAIL_GATES_FOLLOW") == f"{stage} {here.root}":
        return True
    if given or not os.environ.get("PRE_COMMIT_REMOTE_NAME") or not here.is_set_up():
        return False
    from handrail.gates.install import routes

    return any(
        r.stage == stage and r.file.endswith(".legacy") and r.active for r in routes.find(here)
    )


def _refused_push(here: repo.Repo, remote: str, updates: str) -> str:
    from handrail.harnesses import registry

    if not (registry.surrounding()[0] and here.is_set_up()):
        return ""
    from handrail.guards import hidden_pushes

    return hidden_pushes.refusal_of(here, remote, updates)


def _run(here: repo.Repo, stage: str, given: list[str], updates: str) -> int:
    from handrail.gates import run
    from handrail.harnesses.identity import Identity
    from handrail.ledger.writer import Ledger

    shown = False

    def progress(outcome: run.Outcome) -> None:
        nonlocal shown
        _say(("" if shown else f"Handrail {stage}\n") + outcome.describe())
        shown = True

    ledger = Ledger.of(here, Identity.of_caller(here).actor)
    report = run.stage(here, ledger, stage, given, updates=updates or None, progress=progress)
    for line in report.closing():
        _say(line)
    return int(not report.ok)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
