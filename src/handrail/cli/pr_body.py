"""`pr-body`: a pull request as Markdown, short enough for a forge to accept."""

from __future__ import annotations

import gc

import click

from handrail.cli import common
from handrail.core import repo, strings
from handrail.ledger.kinds.check_runs import Origin
from handrail.report import pull_request
from handrail.report.pull_request import (
    AdrRow,
    CriterionRow,
    DecisionRow,
    GateStatus,
    GoalRow,
    PullRequest,
    RunRow,
)
from handrail.report.verdict import APPROVE, BLOCK, RISK, Assessment, judge
from handrail.review.ci.contracts import ABOUT_A_COMMAND
from handrail.review.ci.wording import inert
from handrail.testing import report

_LISTED = 20
_GOALS_IN_FULL = 5
_MEANINGS = {
    BLOCK: "There is a known failure, or untested code.",
    RISK: "No failure is recorded, and the points below were not checked.",
    APPROVE: "Everything that is declared has passed on this content.",
}
_RUN_BY: dict[Origin, str] = {
    "goal": "Handrail, for a goal",
    "gate": "Handrail, as a gate",
    "manual": "Handrail, on request",
    "observed": "the agent",
}
_GATES: dict[GateStatus, str] = {
    "passed": "passed",
    "failed": "**failed**",
    "skipped": "skipped, since none of its files changed",
    "unrunnable": "cannot run",
    "not-run": "not run on this content",
}
_JUDGES = {"host": "checked by Handrail", "verifier": "judged by a model", "human": "signed off"}
_SCOPE = "Design, and behaviour that no check covers: this verdict rests on records alone."


@common.command("pr-body")
@click.option("--base", metavar="REF", help="Default: origin's default branch, else main.")
@click.option(
    "--level", type=common.LEVELS, default="published", help="`published` (the default) or `team`."
)
def pr_body(base: str | None, level: str) -> common.Reply:
    """Write a pull request's text: goals, evidence, gates, decisions and what was not checked."""
    gc.disable()  # all that is read is kept to the end, so collecting only costs time

    found = repo.require()
    pr, results = pull_request.gather(found, common.ledger(found), base, level)
    judged = judge(pr, results)
    text = _render(pr, judged)
    data = {"ok": True, "verdict": judged.word, "markdown": text}
    reasons = {"failures": judged.failures, "notChecked": judged.unchecked}
    is_partial = pr["withheld"] and level == "published" and not common.wants_json()
    notes = ["Entries were withheld. `--level team` adds your team's."] if is_partial else []
    return common.Reply({**data, **reasons, **pr}, text, warnings=notes)


def _render(pr: PullRequest, verdict: Assessment) -> str:
    sections = {
        "Changes": _changes(pr),
        "Goals": _goals(pr["goals"]),
        "Evidence": _evidence(pr),
        "Gates": [_gates(pr)],
        "Decisions": _decisions(pr),
        "Residual risk": [
            f"**{verdict.word}**. {_MEANINGS[verdict.word]}",
            _list(verdict.failures),
            "Not checked:",
            "\n".join(filter(None, [_list(verdict.unchecked), f"- {_SCOPE}"])),
        ],
    }
    blocks = [b for title, own in sections.items() if own for b in (f"## {title}", *own)]
    text = "\n\n".join(filter(None, blocks)) + "\n"
    return text.encode(errors="replace").decode()  # a file name need not be UTF-8


def _text(words: str) -> str:
    return inert(strings.one_line(words, 160))


def _code(words: str) -> str:
    return strings.code(strings.one_line(words, 200) or "?")


def _list(lines: list[str]) -> str:
    rest = [f"and {len(lines) - _LISTED:,} more"] if lines[_LISTED:] else []
    return "\n".join(f"- {line}" for line in [*lines[:_LISTED], *rest])


def _changes(pr: PullRequest) -> list[str]:
    size = f"{strings.count(len(pr['files']), 'file')} changed"
    if pr["base"]:
        size += f" in {strings.count(len(pr['commits']), 'commit')} since {_code(pr['base'])}"
    slices = [
        f"{_text(row['id'])} {_text(row['title'])} ({_code(row['plan'])})" for row in pr["slices"]
    ]
    return [
        f"{size}.",
        _list([f"{_text(c['subject'])} ({c['sha'][:7]})" for c in pr["commits"]]),
        "Slices:" if slices else "",
        _list(slices),
    ]


def _goals(goals: list[GoalRow]) -> list[str]:
    blocks = []
    for goal in goals[:_GOALS_IN_FULL]:
        content = "this content" if goal["current"] else "earlier content"
        content = "this content, before it was re-formatted" if goal["reformatted"] else content
        said = "Proven on" if goal["recorded"] else "Its receipt states that it was completed on"
        blocks += [
            f"**{_text(goal['title'] or goal['id'])}**. {said} {content}."
            f" Repeat it with {_code('handrail goal recheck ' + goal['id'])}.",
            _list([_criterion(criterion) for criterion in goal["criteria"]]),
        ]
    rest = [_text(goal["title"]) for goal in goals[_GOALS_IN_FULL:]]
    return [*blocks, f"Also: {strings.some(rest, _LISTED)}."] if rest else blocks


def _criterion(criterion: CriterionRow) -> str:
    result = "**not met**" if criterion["status"] == "fail" else "**not judged**"
    if criterion["status"] == "pass":
        notes = [
            _JUDGES.get(criterion["by"], ""),
            "failed at the start" if criterion["redAtStart"] else "",
        ]
        result = ", ".join(filter(None, ["passed", *notes]))
    said = _text(criterion["statement"])
    if generated := ABOUT_A_COMMAND.fullmatch(criterion["statement"]):
        said = f"{_code(generated[1])} exits 0"
    return f"{_text(criterion['id'])} {said}: {result}"


def _evidence(pr: PullRequest) -> list[str]:
    content = f"this content (tree `{pr['tree'][:12]}`)"
    if not pr["evidence"]:
        return [f"No run is recorded on {content}."]
    failed_first = sorted(pr["evidence"], key=lambda run: run["passed"])
    return [f"The last run of each command on {content}:", _list([*map(_run, failed_first)])]


def _run(run: RunRow) -> str:
    folder = f" in {_code(run['cwd'])}" if run["cwd"] else ""
    status = "" if run["exit"] is None else f" with exit status {run['exit']}"
    result = run["outcome"] if run["passed"] else f"**failed**{status}"
    result += (
        "" if run["builtin"] else f" ({report.describe(run['tests'], partial=run['partial'])})"
    )
    return f"{_code(run['cmd'])}{folder} {result}. Run by {_RUN_BY[run['origin']]}."


def _gates(pr: PullRequest) -> str:
    lines = [f"{_code(g['name'])} ({g['stage']}): {_GATES[g['status']]}" for g in pr["gates"]]
    state = "not run"
    if check := pr["check"]:
        counts = [
            strings.count(check["errors"], "error"),
            strings.count(check["warnings"], "warning"),
        ]
        state = f"{'passed' if check['ok'] else '**failed**'}, with {' and '.join(counts)}"
    return _list([f"`handrail check`: {state}", *(lines or ["No git gates are declared."])])


def _decisions(pr: PullRequest) -> list[str]:
    lines = [*map(_adr, pr["adrs"]), *map(_entry, pr["decisions"])]
    withheld = strings.count(pr["withheld"], "entry", "entries")
    blocks = [_list(lines) or "None to show for the changed files."]
    if pr["withheld"]:
        blocks.append(
            f"{withheld} withheld at level `{pr['level']}` on these files"
            f" ({pr['withheldInAll']} in the whole ledger)."
        )
    if pr["decisions"]:
        command = f"```sh\n{pr['digestCommand']}\n```"
        blocks += ["To add the digest to this pull request:", command]
    return blocks


def _adr(record: AdrRow) -> str:
    how = "changed here" if record["changed"] else "governs these files"
    about = f"{_text(record['status'])}, {how}; {_code(record['path'])}"
    return f"**{record['id']} {_text(record['title'])}** ({about})"


def _entry(entry: DecisionRow) -> str:
    said = f"**{_text(entry['title'])}**"
    said += f" → {_text(entry['chosen'])}" if entry["chosen"] else ""
    stale = "its code has changed since" if entry["stale"] else ""
    notes = [entry["kind"], entry["by"] and f"from {_text(entry['by'])}", entry["standing"], stale]
    about = strings.some([_code(path) for path in entry["paths"]], 2)
    why = f"\n  Why: {_text(entry['rationale'])}" if entry["rationale"] else ""
    conflicts = "".join(
        f"\n  CONFLICT: {_text(rival['by'])} chose {_text(rival['chosen'])} ({_code(rival['id'])})"
        for rival in entry["conflictsWith"]
    )
    return f"{said} ({', '.join(filter(None, notes))}; {about}){why}{conflicts}"
