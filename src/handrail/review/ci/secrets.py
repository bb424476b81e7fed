"""Secrets in a change's commits, by the base's list of files to pass over."""

from __future__ import annotations

from handrail.core import strings
from handrail.core.problems import Level
from handrail.gates import declared, secret_scan
from handrail.review.ci.findings import Code, Results, Step
from handrail.review.ci.proposal import Proposal

STEP = "secret scan"
_REMEDY = (
    "Replace the secret, and take it out of the commits. For a false alarm, amend that commit "
    f"with `{secret_scan.ALLOW}` in a comment on the line."
)


def scan(proposal: Proposal, results: Results) -> None:
    """It runs even undeclared, but then a mere guess at a secret is only shown."""
    stages = declared.BUILTINS["secret-scan"]
    gates = [gate for stage in stages for gate in declared.of_stage(proposal.judge, stage)]
    scans = [gate for gate in gates if (gate.kind, gate.command) == ("builtin", "secret-scan")]

    def covers(path: str) -> bool:
        return not scans or any(gate.covers(path) for gate in scans)

    found = secret_scan.in_commits(proposal.judge, proposal.revisions, covers)
    failed = False
    for secret in found.findings:
        level: Level = "warning" if secret.is_guess and not scans else "error"
        failed |= level == "error"
        detail = f"A commit adds what looks like a secret ({secret.pattern})."
        results.add(Code.SECRET.at(level, secret.file, detail, _REMEDY, secret.line))
    for secret in found.allowed:
        detail = f"A comment excuses what looks like a secret ({secret.pattern})."
        remedy = "See that it is none."
        results.add(Code.SECRET_ALLOWED.at("warning", secret.file, detail, remedy, secret.line))
    if found.unread:
        detail = f"Not scanned for secrets: {strings.some(list(dict.fromkeys(found.unread)))}."
        results.add(Code.NOT_JUDGED.at("info", "", detail, "See that they hold none."))
    about = f"{strings.count(found.lines, 'line')} added since {proposal.base}"
    results.ran(Step(STEP, about, "failed" if failed else "passed"))
