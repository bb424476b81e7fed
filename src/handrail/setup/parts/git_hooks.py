"""The git hooks. Installing them declares no gate."""

from __future__ import annotations

from collections.abc import Iterator

from handrail.core import strings
from handrail.core.repo import Repo
from handrail.edits.changes import Plan
from handrail.gates import configured_commands, hook_status
from handrail.gates.install import routes
from handrail.setup.model import Diagnosis, Fault, Healthy, SetupOptions, StatusSections


def install(plan: Plan, options: SetupOptions) -> None:
    routes.install(plan, local=options.local)
    configured_commands.offer(plan)


def remove(plan: Plan) -> None:
    routes.remove(plan)


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    def rewire(plan: Plan) -> None:
        routes.install(plan, local=True)

    found = hook_status.of(repo)
    is_fresh = not found["installed"] and not all(stage["active"] for stage in found["stages"])
    if is_fresh:  # turning gates on is the owner's choice, never a repair
        detail = "Git hooks are off in this clone, so no gate runs."
        yield Fault.new("warning", "git-hook-off", detail, "Run `handrail hooks install --yes`.")
    for stage in found["stages"]:
        if not (stage["active"] or is_fresh):
            is_safe = ".git/hooks/" in stage["file"]
            yield Fault.new(
                "error" if stage["gates"] else "warning",
                "git-hook-off",
                f"The {stage['stage']} hook does not reach Handrail, so its gates do not run.",
                stage["remedy"],
                stage["file"],
                rewire if is_safe else None,
            )
        for gate in stage["gates"]:
            if gate["problem"]:
                detail = (
                    f"The {stage['stage']} gate `{gate['name']}` cannot run: {gate['problem']}."
                )
                yield Fault.new("error", "gate-unrunnable", detail, gate["remedy"])
    for detail in hook_status.idle_globs(repo, found):
        remedy = "Correct it in handrail.toml. Globs start at the repository's root."
        yield Fault.new("warning", "gate-glob-unmatched", detail, remedy)
    if all(stage["active"] for stage in found["stages"]):
        yield Healthy("git-hooks", f"Git hooks are on, with {_gates(found)}.")


def status(repo: Repo) -> tuple[StatusSections, list[str]]:
    found = hook_status.of(repo)
    off = [stage["stage"] for stage in found["stages"] if not stage["active"]]
    line = f"Git hooks: on, with {_gates(found)}"
    if off:
        line = f"Git hooks: off for {', '.join(off)}; see `handrail hooks status`"
    return {"gitHooks": found}, [line]


def _gates(found: hook_status.HooksStatus) -> str:
    names = [gate["name"] for stage in found["stages"] for gate in stage["gates"]]
    return f"{strings.count(len(names), 'gate')} ({strings.some(names)})" if names else "no gates"
