"""The small, committable record that completion leaves."""

from __future__ import annotations

import glob
from typing import Any

import msgspec

from handrail.core import clock, state
from handrail.core.repo import Repo
from handrail.goals import contracts
from handrail.goals.run import Run


def path_of(goal_id: str) -> str:
    return f"{contracts.HOME}/{goal_id}/receipt.json"


def write(repo: Repo, run: Run) -> None:
    criteria = [
        {
            "id": item.id,
            "statement": item.statement,
            "essential": item.essential,
            "status": run.status_of(item),
            "by": getattr(run.result(item), "by", None),
            "redAtStart": run.criteria[item.id].red_at_start,
        }
        for item in run.contract.criteria
    ]
    receipt = {"version": 1, "goal": run.id, "title": run.contract.title, "runId": run.run_id}
    receipt |= {"lock": run.lock, "tree": run.tree, "baseCommit": run.base_commit}
    receipt |= {"completedAt": clock.iso(run.updated_at), "criteria": criteria}
    text = msgspec.json.format(msgspec.json.encode(receipt)).decode()
    contracts.write(repo, path_of(run.id), text + "\n")


def all_receipts(repo: Repo) -> list[dict[str, Any]]:
    """The readable receipts. Anyone can write one, so they are claims."""
    paths = sorted(glob.glob(path_of("*"), root_dir=repo.root))
    return [found for path in paths if (found := state.load_cache(repo.path(path)))]
