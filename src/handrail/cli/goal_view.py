"""What the `goal` subcommands share: their context, and how a run is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from handrail.cli import common
from handrail.core import strings
from handrail.core.repo import Repo, require
from handrail.goals import budget, findings, legacy_runs, next_step, receipts, status, store
from handrail.goals.engine import Context
from handrail.goals.legacy_runs import LegacyRun
from handrail.goals.model import Run, TestFacts
from handrail.goals.status_reply import CriterionRow, StatusReply
from handrail.testing import report

if TYPE_CHECKING:
    from handrail.goals.recheck import RecheckRow

_MARKS = {"pass": ("✓", "green"), "fail": ("✗", "red"), "skipped": ("-", "yellow")}

goal_option = click.option("--goal", "id", metavar="ID", help="Default: the open goal.")


def context(session: str | None = None, *, repo: Repo | None = None) -> Context:
    repo = repo or require()
    return Context(repo, common.last_good_ledger(repo, session))


def criterion_lines(
    row: CriterionRow | RecheckRow, *, by: str | None = None, output: str = ""
) -> list[str]:
    mark, colour = _MARKS.get(row["status"], ("?", "yellow"))
    facts = [] if row["essential"] else ["optional"]
    facts += [by] if by and by != "host" else []
    said = strings.one_line(row["statement"]) + (f" ({', '.join(facts)})" if facts else "")
    lines = [f"  {click.style(mark, fg=colour)} {row['id']}  {said}"]
    more = [] if row["status"] == "pass" else [row["detail"], *output.splitlines()]
    if "tests" in row and (row["status"] == "pass" or row["tests"] or row.get("flaky")):
        more.insert(0, _tests_line(row))
    if (ran := str(row.get("command", ""))) and strings.code(ran) not in row["statement"]:
        more.insert(0, f"$ {strings.one_line(ran)}")
    return lines + [f"        {line}".rstrip() for line in more if line is not None]


def _tests_line(row: CriterionRow | RecheckRow) -> str:
    facts = [report.describe(row["tests"])]
    if mended := row.get("redToGreen"):
        facts.append(f"red to green: {strings.some(mended, 3)}")
    if row.get("flaky"):
        facts.append("flaky: it has failed and passed on the same files")
    return "; ".join(facts)


def _scrutiny_lines(data: StatusReply) -> list[str]:
    lines = [f"Finding: {findings.describe(each)}" for each in data.get("findings", [])]
    lines += [f"You accepted: {findings.describe(each)}" for each in data.get("accepted", [])]
    for changed in data.get("changedAssertions", []) if data.get("findings") else []:
        lines.append(f"Changed assertion at {changed['file']}:{changed['line']}, {changed['test']}")
        lines += [f"  - {changed['before']}", f"  + {changed['after'] or '(gone)'}"]
    lines += [f"Not seen: {note}" for note in data.get("notes", [])]
    return lines


def reply(repo: Repo, run: Run | LegacyRun | None, *, outputs: bool = True) -> common.Reply:
    """With `outputs`, what each failing check printed is shown too."""
    data = status.describe(repo, run)
    if run is None:
        return common.Reply(
            data, 'No goal has been started. Try `handrail goal new "WORDS" --check CMD --start`.'
        )
    head = f"{data['goal']}: {click.style(data['status'].replace('_', ' '), bold=True)}"
    found = len(data.get("findings", []))
    standing = f"passing, {strings.count(found, 'finding')}" if found else "proven"
    lines = [
        f"{head} · {data['proven']} of {data['total']} {standing} · turn {data['turn']}",
        strings.one_line(data["title"]),
    ]
    if data["reason"] and not (data.get("filesChanged") or _is_about_findings(data)):
        lines.append(strings.one_line(str(data["reason"])))
    for row in data["criteria"]:
        output = _output(run, row["id"]) if outputs and row["status"] == "fail" else ""
        lines += criterion_lines(row, by=row["by"], output=output)
    verdict = (data["verdict"]["lines"] or []) if data["verdict"] else []
    lines += [strings.one_line(line) for line in map(str, verdict) if line.startswith("INTEGRITY")]
    lines += _scrutiny_lines(data)
    if data["budget"]["parts"]:
        lines.append(f"Budget: {budget.describe(data['budget']['parts'])}")
    return common.Reply(data, "\n".join(lines + _next_steps(repo, run, data)))


def receipt_reply(repo: Repo, id: str) -> common.Reply | None:
    """For a goal that was completed in another clone; None if it has a run here, or no receipt."""
    if store.load(repo, id) or any(run["slug"] == id for run in legacy_runs.runs(repo)[0]):
        return None
    held = [receipt for receipt in receipts.read_all(repo).values() if receipt["goal"] == id]
    if not held:
        return None
    receipt = max(held, key=lambda receipt: receipt["completedAt"])
    rows: list[CriterionRow] = [
        {
            "id": strings.one_line(row["id"]),
            "statement": row["statement"],
            "status": row["status"],
            "essential": row["essential"],
            "invariant": False,
            "by": row["by"] and strings.one_line(row["by"]),
            "detail": None,
            **_test_facts(row),
        }
        for row in receipt["criteria"]
    ]
    passed = sum(row["status"] == "pass" for row in rows)
    day = strings.one_line(receipt["completedAt"][:10])
    lines = [
        f"{id}: {click.style('receipt', bold=True)} · {passed} of {len(rows)} passed on {day}",
        strings.one_line(receipt["title"]),
    ]
    lines += [line for row in rows for line in criterion_lines(row, by=row["by"])]
    lines += [f"Its owner accepted: {strings.one_line(text)}" for text in receipt["accepted"]]
    lines += [f"Not seen: {strings.one_line(note)}" for note in receipt["notes"]]
    lines.append(f"That is the receipt's word. `handrail goal recheck {id}` runs the checks here.")
    # `proven` stays 0, since this clone has seen nothing pass.
    known = {"goal": id, "runId": receipt["runId"], "title": receipt["title"], "status": "receipt"}
    data = {**status.describe(repo, None), **known, "total": len(rows), "receipt": receipt}
    return common.Reply(data, "\n".join(lines))


def _test_facts(row: receipts.ReceiptCriterion) -> TestFacts:
    if row["kind"] != "command":
        return {}
    mended = [*map(strings.one_line, row.get("redToGreen", []))]
    return {"tests": row.get("tests"), "redToGreen": mended, "flaky": row.get("flaky", False)}


def _is_about_findings(data: StatusReply) -> bool:
    """Whether the reason only repeats the first finding."""
    first = [findings.describe(each).removesuffix(".") for each in data.get("findings", [])[:1]]
    return str(data["reason"]).startswith(tuple(first))


def _output(run: Run | LegacyRun, id: str) -> str:
    return "" if "earlier" in run else run["criteria"][id].get("output", "")


def _proposal(run: Run) -> list[str]:
    if not run["amendments"]:
        return []
    from handrail.goals import amendments

    if (proposal := amendments.open_proposal(run)) is None:
        return []
    why = proposal["rationale"] or "no reason given"
    return [
        f"Proposed amendment: {proposal['change']} ({why}).",
        *(f"  {line}" for line in amendments.changed_lines(run, proposal)),
        "`handrail goal amend --confirm` accepts it, and `--decline` drops it.",
    ]


def _next_steps(repo: Repo, run: Run | LegacyRun, data: StatusReply) -> list[str]:
    if "earlier" in run:
        return [f"Another tool left this run. `handrail goal resume {run['slug']}` takes it over."]
    return [*_proposal(run), *filter(None, [next_step.after(data)])]


def pairs(values: tuple[str, ...], option: str) -> dict[str, str]:
    if bad := [value for value in values if "=" not in value]:
        raise click.UsageError(f"{option} takes NAME=VALUE, not `{bad[0]}`.")
    return {name.strip(): value.strip() for name, _, value in (v.partition("=") for v in values)}
