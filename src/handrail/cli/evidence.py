"""`handrail evidence`."""

import click

from handrail.cli import common
from handrail.core import repo, settings, strings, tree
from handrail.gates import claims, message
from handrail.ledger.kinds.check_runs import CheckRun
from handrail.secrets.redaction import redact
from handrail.testing import report
from handrail.testing.evidence import latest_per_command, prove, runs_on


@common.group("evidence", invoke_without_command=True)
@click.pass_context
def evidence(context: click.Context) -> common.Reply | None:
    """List the check runs recorded for the present content, newest first.

    Staging or committing the same bytes keeps them. Any edit voids them.
    """
    if context.invoked_subcommand:
        return None

    here = repo.require()
    content = tree.current(here)
    ledger = common.ledger(here)
    runs = runs_on(ledger, content)
    latest = {run.id: run for run in latest_per_command(runs)}
    listed = [run.as_json() | {"superseded": run.id not in latest} for run in runs]
    rows = [_row(run) for run in latest.values()]
    text = "No run is recorded for the present content. Try `handrail evidence run -- COMMAND`."
    if rows:
        text = f"The last run of each check on tree {content[:12]}:\n{strings.columns(rows, '  ')}"
    elif (earlier := claims.passes_before_formatting(here, ledger)) and tree.staged(
        here
    ) == content:
        table = strings.columns([*map(_row, earlier)], "  ")
        text += f"\nThese passed before the files were re-formatted, and back no claim:\n{table}"
    return common.Reply({"tree": content, "runs": listed}, text)


def _row(run: CheckRun) -> list[str]:
    return [
        "passed" if run.passed else "met" if run.ok else "FAILED",
        strings.one_line(run.cmd, 60) + (f" (in {run.cwd})" if run.cwd else ""),
        report.describe(run.tests, partial=run.partial),
        run.origin,
        run.time[:16].replace("T", " ") + " UTC",
        strings.one_line(run.summary, 60),
    ]


@evidence.command("run", context_settings={"allow_interspersed_args": False})
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="Default: gates.timeout.",
)
@common.session_option
@click.argument("command", nargs=-1, required=True)
def run(command: tuple[str, ...], timeout: float | None, session: str | None) -> common.Reply:
    """Run a command and record the result for the present content.

    Exits 0 if it passed, else 1. One quoted argument is run as a shell line.
    """
    if not command[0].strip():
        raise click.UsageError("The command is empty.")
    here = repo.require()
    limit = timeout or settings.current(here).gates.timeout
    result = prove(here, common.ledger(here, session), command, limit)
    counts = report.counts(result.tests)
    verdict = "passed" if result.passed else f"FAILED with status {result.exit}"
    verdict += f" ({report.describe(counts)})" if counts or result.passed else ""
    if result.timed_out:
        verdict = f"FAILED by taking more than {limit:g} s (see --timeout)"
    elif result.unstable:
        verdict = "changed files twice running, so it is no pass. Have git ignore what it writes"
    elif result.objection:
        verdict = f"FAILED: it exited with 0, but {redact(result.objection, secrets_only=True)}"
    line, output = (redact(text, secrets_only=True) for text in (result.cmd, result.output))
    entry = {"cmd": line, "exit": result.exit, "passed": result.passed, "tree": result.tree}
    entry |= {"tests": counts}
    data = {"ok": result.passed, "runs": [entry | {"ms": result.ms}]}
    text = f"{output.rstrip()}\n\n`{line}` {verdict}. Recorded for tree {str(result.tree)[:12]}."
    exit_code = int(not result.passed)
    return common.Reply(data | entry | {"output": output}, text.lstrip("\n"), exit_code=exit_code)


@evidence.command("check")
@click.argument("msgfile")
def check(msgfile: str) -> common.Reply:
    """Check a commit message's claim of a passing run against what is staged.

    A claim with no record warns, or exits 1 under `gates.evidence = "block"`.
    """

    here = repo.require()
    verdict = claims.judge(here, common.ledger(here), message.read(here, msgfile))
    data = {"ok": verdict.ok, "backed": verdict.backed} | vars(verdict)
    data["runs"] = [run.as_json() for run in verdict.runs]
    data["claim"] = verdict.claim or None
    if verdict.backed or not verdict.claim:
        return common.Reply(data, verdict.detail)
    warning = f"{'Warning' if verdict.ok else 'Blocked'}: {verdict.detail}\n{verdict.remedy}"
    return common.Reply(data, exit_code=int(not verdict.ok), warnings=[warning])
