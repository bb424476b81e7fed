"""`goal`: making, starting and looking at goals. Other modules add the rest.

Agents call some of these often, so each imports what only it needs inside its own body.
"""

import json
import sys

import click

from handrail.cli import common, goal_owner, goal_run, goal_view, goal_worker
from handrail.core import strings
from handrail.core.repo import find_or_folder, require
from handrail.goals import check_process, drafts, status
from handrail.goals.model import Run, lock_of
from handrail.harnesses import caller
from handrail.testing import report


@common.group("goal")
def goal() -> None:
    """Hold an agent to checks that Handrail runs itself."""


for _command in (*goal_owner.COMMANDS, *goal_worker.COMMANDS, goal_run.run):
    goal.add_command(_command)

_force = click.option("--force", is_flag=True, help="Start even if every check already passes.")


@goal.command("new")
@click.argument("words", nargs=-1, required=True)
@click.option("--id", metavar="ID", help="Default: made from the words.")
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="CMD",
    help="Must exit 0. Default: the test command.",
)
@click.option(
    "--protect", multiple=True, metavar="GLOB", help="No file here may change, go or be added."
)
@click.option(
    "--protect-existing",
    multiple=True,
    metavar="GLOB",
    help="Like --protect, but new files are allowed.",
)
@click.option(
    "--new-tests",
    is_flag=True,
    help="For a feature: a new test must fail on the starting code and pass on the final code.",
)
@click.option("--start", "start_now", is_flag=True, help="Start it at once.")
@_force
@common.session_option
def new(
    words: tuple[str, ...],
    id: str | None,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    protect_existing: tuple[str, ...],
    new_tests: bool,
    start_now: bool,
    force: bool,
    session: str | None,
) -> common.Reply:
    """Write a contract from a few words and the commands that prove them."""
    from handrail.goals import new_goal, starting

    repo = require()
    commands = [new_goal.as_typed(repo, check) for check in checks]
    if start_now and not checks:
        new_goal.refuse_unseen_test_command(repo)
    parsed, covered = new_goal.create(
        repo,
        " ".join(words),
        id=id,
        commands=commands,
        protect=protect,
        protect_existing=protect_existing,
        new_tests=new_tests,
    )
    id = parsed.contract["id"]
    data = {"ok": True, "id": id, "goal": id, "path": parsed.file}
    data |= {
        "status": "draft",
        "protect": parsed.contract["protect"],
        "runnerConfiguration": covered,
    }
    lines = [f"Wrote {parsed.file}"]
    if not checks or commands != list(checks):
        met = "; ".join(criterion["statement"] for criterion in parsed.contract["criteria"])
        lines.append(f"It is met when: {met}")
    if new_tests:
        lines.append("It also needs a new test that fails on the starting code and passes after.")
    if len(parsed.contract["protect_existing"]) > len(protect_existing):
        lines.append("Among the protected tests, new files are allowed.")
    if not (protect or protect_existing):
        lines.append(
            "No file is protected: the agent may add and tidy tests, but those of the start must "
            "pass too. See --protect."
        )
    if covered:
        lines.append(f"Also protected, since they steer the checks: {strings.some(covered, 6)}")
    if not start_now:
        return common.Reply(
            data, "\n".join([*lines, f"Read it, then run `handrail goal start {id}`."])
        )
    with starting.discarding_if_refused(repo, id):
        reply = _start(id, session, force, False)
    reply.data, reply.text = data | reply.data, "\n".join([*lines, reply.text])
    return reply


@goal.command("start")
@click.argument("id")
@_force
@click.option(
    "--acknowledge-supersede", is_flag=True, help="End the open goal that this one supersedes."
)
@common.session_option
def start(id: str, force: bool, acknowledge_supersede: bool, session: str | None) -> common.Reply:
    """Rehearse the checks, lock the contract, and hold the next session to it."""
    return _start(id, session, force, acknowledge_supersede)


def _start(id: str, session: str | None, force: bool, supersede: bool) -> common.Reply:
    from handrail.goals import starting
    from handrail.harnesses import catalogue
    from handrail.setup.parts import agent_hooks

    context = goal_view.context(session)
    held = context.session
    if sys.stderr.isatty():
        click.echo("Running each check once, to see where it stands…", err=True)
    errors: dict[str, str] = {}
    run, warnings = starting.start(
        context, id, session=held, force=force, supersede=supersede, on_red=errors.__setitem__
    )
    hooks = agent_hooks.statuses(context.repo)
    if not (context.repo.is_initialised() or any(one.places for one in hooks)):
        warnings.append(
            "Handrail is not set up here, so no hook will hold an agent. Run `handrail init --yes`."
        )
    warnings += agent_hooks.will_not_fire(context.repo, hooks)
    if "cost" in run["contract"]["budget"]:
        warnings.append(catalogue.where_cost_is_measured())
    now = [_standing(run, criterion) for criterion in run["rehearsal"]]
    lines = [f"Started {id}." + (f" Right now {', '.join(now)}." if now else "")]
    lines += [f"  {criterion}: {strings.one_line(why, 160)}" for criterion, why in errors.items()]
    who = "This session" if caller.is_typed() else f"The session {held}"
    lines.append(f"{who if held else 'The next agent that you prompt here'} is held to it.")
    data = {**status.describe(context.repo, run), "warnings": warnings}
    return common.Reply(data, "\n".join(lines), warnings=warnings)


def _standing(run: Run, id: str) -> str:
    said, state = f"{id} {'passes' if run['rehearsal'][id] else 'fails'}", run["criteria"][id]
    return f"{said} ({report.describe(state['tests'])})" if "tests" in state else said


@goal.command("validate")
@click.argument("name", metavar="ID|PATH")
def validate(name: str) -> common.Reply:
    """Check a contract, and name each fault with its line."""
    from handrail.goals import contracts

    parsed = drafts.read_any(find_or_folder(), name)
    data = {"ok": parsed.ok, "file": parsed.file, "lock": lock_of(parsed.text)}
    lines = [contracts.describe(problem) for problem in parsed.problems]
    lines += [f"{parsed.file} is valid."] if parsed.ok else []
    issues = [
        {"level": p.level, "path": p.key, "message": p.detail, "line": p.line, "hint": p.remedy}
        for p in parsed.problems
    ]
    return common.Reply(data | {"issues": issues}, "\n".join(lines), exit_code=int(not parsed.ok))


@goal.command("status")
@click.argument("id", required=False)
@click.option("--wait", is_flag=True, help="Wait for running checks to end.")
def status_(id: str | None, wait: bool) -> common.Reply:
    """Where the goal stands: each criterion, the last verdict and the budget."""
    repo = find_or_folder()
    if id:
        from handrail.goals import homes

        repo = homes.home_of(repo, id)
    if wait:
        check_process.wait(repo, None)
    if id and (received := goal_view.receipt_reply(repo, id)):
        return received
    run, warnings = status.find(repo, id)
    reply = goal_view.reply(repo, run)
    reply.warnings = warnings
    return reply


@goal.command("list")
@click.argument("scope", type=click.Choice(["all"]), required=False, metavar="")
@click.option(
    "--all", "everywhere", is_flag=True, help="Also the goals of this clone's other worktrees."
)
def list_(scope: str | None, everywhere: bool) -> common.Reply:
    """Every goal, by priority and then by recency."""
    repo = find_or_folder()
    goals, problems = status.listing(repo, everywhere=everywhere or bool(scope))

    def cells(row: status.ListedGoal) -> list[str]:
        proven = "" if row["total"] is None else f"{row['proven']}/{row['total']}"
        place = "" if row["worktree"] == repo.root else row["worktree"]
        return [
            strings.one_line(text)
            for text in (row["id"], row["status"], proven, row["title"], place)
        ]

    text = strings.columns([*map(cells, goals)]) or "No goals. `handrail goal new` makes one."
    return common.Reply({"goals": goals}, text, warnings=problems)


@goal.command("verify")
@click.argument("id", required=False)
@common.session_option
def verify(id: str | None, session: str | None) -> common.Reply:
    """Run the checks now. Exits 1 unless every essential criterion is proven."""
    from handrail.goals import lifecycle

    context = goal_view.context(session)
    with common.outside_sandbox("End your turn: the stop hook runs the checks."):
        run, proven = lifecycle.verify(context, id)
    reply = goal_view.reply(context.repo, run)
    reply.exit_code = int(not proven)
    return reply


@goal.command("recheck")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--base", metavar="REF", help="Judge `diff` checks and protected paths against this.")
def recheck_(ids: tuple[str, ...], base: str | None) -> common.Reply:
    """Repeat the host checks on this checkout, trusting no receipt. Default: all with one."""
    from handrail.goals import recheck

    repo = require()
    results = [recheck.run(repo, id, base) for id in ids or recheck.with_receipts(repo)]
    lines = []
    for result in results:
        ran = any(row["status"] != "skipped" for row in result["criteria"])
        outcome = "its host checks pass" if ran else "skipped"
        lines.append(f"{result['goal']}: {outcome if result['ok'] else 'FAILED'}")
        for row in result["criteria"]:
            lines += goal_view.criterion_lines(row, output=row.get("output", ""))
        lines += [f"  {text}" for text in (*result["problems"], *result["notes"])]
    ok = all(result["ok"] for result in results)
    data = {"ok": ok, "goals": results}
    return common.Reply(data, "\n".join(lines) or "No goal has a receipt.", exit_code=int(not ok))


@goal.command("schema")
def schema() -> common.Reply:
    """Print the JSON Schema of goal.yaml, for editors."""
    text = drafts.json_schema()
    return common.Reply(json.loads(text), text, versioned=False)
