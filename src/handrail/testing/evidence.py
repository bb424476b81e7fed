"""Evidence: the check runs that were recorded for one tree."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from handrail.core import settings
from handrail.core.repo import Repo
from handrail.ledger.kinds import check_runs
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.ledger.records import Records
from handrail.ledger.writer import Ledger
from handrail.testing import checks, reach, tool_path, watched


def runs_on(ledger: Ledger, tree: str) -> list[CheckRun]:
    """Every run on this content, newest first."""
    with Records(ledger) as records:
        return check_runs.find(records, tree=tree)


def latest_per_command(runs: list[CheckRun], *, include_observed: bool = True) -> list[CheckRun]:
    """The newest run of each command, so that a later failure outweighs an earlier pass.

    Without `include_observed`, the agent's own passes are left out. Its failures still count.
    """
    latest: dict[tuple[str, str], CheckRun] = {}
    for run in runs:
        if include_observed or not (run.observed and run.passed):
            latest.setdefault(run.key, run)
    return list(latest.values())


def prove(repo: Repo, ledger: Ledger, words: Sequence[str], timeout: float) -> checks.Result:
    """Run a command in the working folder and record it. A single word is a shell line."""
    line = words[0] if len(words) == 1 else shlex.join(words)
    env = tool_path.environment(repo, os.getcwd())
    result = checks.run_on_tree(repo, line, cwd=os.getcwd(), timeout=timeout, env=env, tests=True)
    details: check_runs.RunDetails = {"cwd": folder(repo, os.getcwd())}
    found, configured = reach.follow(line, os.getcwd()), settings.current(repo).test
    reading = watched.read(line, found, "", result.exit, root=repo.root, configured=configured)
    if reading and found.test_runs and not reading.whole:
        details["partial"] = True
    checks.record(ledger, result, "manual", **details)
    return result


def folder(repo: Repo, path: str) -> str:
    """A run's folder as it is recorded: from the root, and empty for the root itself."""
    relative = repo.relative(path)
    return "" if relative in (None, ".") else str(relative)


def invocation(line: str) -> str:
    """What to type to record a shell line. Unquoted, the shell would split one at its `&&`."""
    is_plain = shlex.join(line.split()) == line and "=" not in line.partition(" ")[0]
    return f"handrail evidence run -- {line if is_plain else shlex.quote(line)}"
