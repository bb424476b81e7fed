"""The code index. It lives in the clone's state, so there is nothing of the user's to remove."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.core import progress, strings
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.setup.model import Diagnosis, Fault, Healthy, SetupOptions


def install(plan: Plan, options: SetupOptions) -> None:
    from handrail.code import background

    plan.then(lambda: background.build_soon(plan.repo))


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    from handrail.code import background
    from handrail.code.index import CodeIndex
    from handrail.code.search import Building, Cold

    try:
        with CodeIndex(repo, build=False) as code:
            yield Healthy("index", f"The code index holds {strings.count(code.size(), 'file')}.")
    except Cold as cold:
        if isinstance(cold, Building) or background.is_running(repo):
            yield Healthy("index", "The code index is being built. `handrail index` waits for it.")
        else:
            detail = f"{cold.message} Sessions get no brief."
            yield Fault.new("warning", cold.code, detail, cold.hint, fix=_build)


def _build(plan: Plan) -> None:
    from handrail.orient import file_map

    plan.then(lambda: file_map.refresh(plan.repo, progress.on_terminal))
