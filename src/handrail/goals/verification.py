"""One verification, in order: integrity, the host's checks, the work behind them, the verifier."""

import functools
from contextlib import suppress

from handrail.core import settings, strings, tree
from handrail.core.errors import HandrailError
from handrail.goals import check_kinds, integrity, outcomes, proof, protect, store
from handrail.goals.checker import Checker
from handrail.goals.constants import ACTIVE
from handrail.goals.engine import Context
from handrail.goals.events import Occasion, Verified
from handrail.goals.model import (
    Criterion,
    CriterionResult,
    Run,
    Scrutiny,
    Spending,
    all_criteria,
    judge_of,
)
from handrail.secrets.redaction import redact
from handrail.testing import checks, report

Results = dict[str, CriterionResult]
_TESTS_NAMED = 20


def verify(context: Context, run: Run, occasion: Occasion, calls: int) -> Verified:
    """`run` still has its last verdict."""
    repo = context.repo
    event: Verified = {
        "type": "verified",
        "lock": run["lock"],
        "tree": occasion.tree,
        "content": occasion.content,
        "hosted": occasion.hosted,
        "integrity": integrity.violations(repo, run),
        "results": {},
        "scrutiny": {},
        "spent": {},
        "calls": calls,
    }
    if event["integrity"]:
        return event
    checker = checker_for(context, run, occasion.tree)
    checker.tree_now = occasion.tree_now or checker.tree_now
    results = event["results"] = _host_results(run, checker, occasion.content)
    if checker.tree != occasion.tree:
        event["tree"], event["content"] = checker.tree, tree.content(repo, checker.tree)
    if _all_pass(run, results):
        event["scrutiny"] = _scrutinise(run, checker, results, event["content"])
    if _all_pass(run, results):
        event["spent"] = _add_verifier_results(context, run, event, occasion.message)
        # Minutes may have passed since the checks ended.
        event["tree"] = checker.tree_now()
    event["integrity"] = integrity.violations(repo, run)
    return event


def _all_pass(run: Run, results: Results) -> bool:
    essential = [c["id"] for c in all_criteria(run["contract"]) if c["essential"]]
    return all(results[id]["status"] == "pass" for id in essential if id in results)


def _scrutinise(run: Run, checker: Checker, results: Results, content: str) -> Scrutiny:
    from handrail.goals import scrutiny  # with the grammars, which a failing stop is spared

    examination = scrutiny.Examination(checker.repo, run, checker.reports)
    found = examination.carry_out(content)
    if shown := examination.new_tests:
        result = results[shown.id]
        result["redToGreen"] = _named([*shown.tests, *result.get("redToGreen", [])])
        if shown.fault:
            result["status"], result["detail"] = "fail", shown.fault
    return found


def _named(tests: list[str]) -> list[str]:
    first = list(dict.fromkeys(tests))[:_TESTS_NAMED]
    return [strings.one_line(redact(name, secrets_only=True), 200) for name in first]


def checker_for(context: Context, run: Run, present: str) -> Checker:
    """A checker that compares with the run's baseline, and records each command in the ledger."""

    @functools.cache
    def changed() -> list[str]:
        return list(protect.watched_changes(context.repo, run))

    def record(id: str, result: checks.Result, met: bool) -> None:
        with suppress(OSError):
            checks.record(context.ledger, result, "goal", goal=run["slug"], criterion=id, met=met)

    return Checker(context.repo, present, changed, record)


def _earlier_pass(run: Run, id: str, present: str) -> CriterionResult | None:
    """Only the verifier's word is kept from one stop to the next: it reads nothing but files."""
    state = run["criteria"][id]
    if state["status"] != "pass" or state["tree"] != present or not proof.is_hosted(run["verdict"]):
        return None
    return {
        "status": "pass",
        "by": state["by"],
        "detail": state["detail"],
        "tree": present,
        "seconded": state.get("seconded"),
    }


def _host_results(run: Run, checker: Checker, content: str) -> Results:
    """If a later command changes the tree, what came before it is checked once more."""
    contract = run["contract"]
    criteria = [c for c in all_criteria(contract) if judge_of(contract, c) == "host"]
    results: Results = {}
    pending = criteria
    for _ in range(2):
        for criterion in pending:
            results[criterion["id"]] = _host_result(run, checker, criterion, content)
        passed = [c for c in criteria if results[c["id"]]["status"] == "pass"]
        pending = [c for c in passed if results[c["id"]]["tree"] != checker.tree]
    for criterion in pending:
        result = results[criterion["id"]]
        result["status"], result["detail"] = "fail", "the files kept changing while the checks ran"
    return results


def _host_result(run: Run, checker: Checker, criterion: Criterion, content: str) -> CriterionResult:
    id, check = criterion["id"], criterion["check"]
    found = check_kinds.run(checker, criterion)
    has_failed = content in run.get("failedOn", {}).get(id, [])
    is_flaky = found.passed and has_failed and check["kind"] == "command" and not check["live"]
    if is_flaky:
        found = check_kinds.run(checker, criterion)
    result: CriterionResult = {
        "status": "pass" if found.passed else "fail",
        "by": "host",
        "detail": found.detail,
        "tree": found.tree,
        "output": found.output,
    }
    if check["kind"] == "command":
        tests = checker.reports[id]
        result["tests"], result["flaky"] = report.counts(tests), is_flaky
        if tests and "startedOn" in run:
            before = store.starting_point(checker.repo, run)["tests"].get(check["run"])
            result["redToGreen"] = _named(outcomes.red_to_green(before, tests))
    return result


def _add_verifier_results(context: Context, run: Run, event: Verified, message: str) -> Spending:
    """Returns what the verifier spent. It is not started when nothing needs it."""
    contract, results, present, asked = run["contract"], event["results"], event["tree"], []
    strict = contract["verification"]["mode"] == "strict"
    for criterion in all_criteria(contract):
        id, judge = criterion["id"], judge_of(contract, criterion)
        state, earlier = run["criteria"][id], _earlier_pass(run, id, present)
        if judge == "verifier" and not (state["by"] == "human" and state["status"] == "pass"):
            if earlier:
                results[id] = earlier
            else:
                asked.append(criterion)
        elif judge == "host" and criterion["essential"] and strict:
            results[id]["seconded"] = bool(earlier and earlier["seconded"])
            if not results[id]["seconded"]:
                asked.append(criterion)
    for criterion in [c for c in asked if _is_out_of_tries(run, c["id"])]:
        asked.remove(criterion)
        state = run["criteria"][criterion["id"]]
        detail = state["detail"] if state["by"] not in ("host", None) else "rejected too often"
        results[criterion["id"]] = _rejection(detail, present)
    if not asked:
        return {}
    answers, spent = _ask(context, run, asked, event, message)
    for id, answer in answers.items():
        if id in results and answer["status"] == "pass":
            results[id]["seconded"] = True
        else:
            results[id] = answer
    return spent


def _rejection(detail: str | None, present: str) -> CriterionResult:
    return {"status": "fail", "by": "verifier", "detail": detail, "tree": present}


def _is_out_of_tries(run: Run, id: str) -> bool:
    """An agent may not ask until the verifier happens to agree. The owner may ask again."""
    most = run["contract"]["verification"]["max_rejections"]
    return run["status"] in ACTIVE and run["criteria"][id]["rejections"] >= most


def _ask(
    context: Context, run: Run, asked: list[Criterion], event: Verified, message: str
) -> tuple[Results, Spending]:
    from handrail.goals import dossier, verifier

    present = event["tree"]
    evidence = dossier.compile(context.repo, run, event["scrutiny"].get("findings", []), message)
    options = settings.last_good(context.repo)[0].goals
    try:
        agent = context.agent(options.verifier or run["harness"] or "")
        answers, outcome = verifier.ask(
            context.repo, agent, run["contract"], asked, present, options.verifier_timeout, evidence
        )
    except HandrailError as error:
        detail = f"no verifier could run: {error.message} {error.hint}"
        return {c["id"]: _rejection(detail, present) for c in asked}, {}
    if tree.current(context.repo) != present:
        detail = "the files changed while the verifier was reading them"
        answers = {c["id"]: _rejection(detail, present) for c in asked}
    return answers, {"tokens": outcome.usage.tokens, "cost": outcome.usage.cost}
