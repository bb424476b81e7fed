"""The verdict on a pull request. Reasons are Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from handrail.core import strings
from handrail.core.strings import code
from handrail.report.pull_request import PullRequest
from handrail.review.ci.findings import Code, Results
from handrail.review.ci.wording import inert, markdown, prose

BLOCK, RISK, APPROVE = "BLOCK", "APPROVE WITH RESIDUAL RISK", "APPROVE"


class Assessment(NamedTuple):
    failures: list[str]
    unchecked: list[str]

    @property
    def word(self) -> str:
        """A known failure is never a residual risk."""
        return BLOCK if self.failures else RISK if self.unchecked else APPROVE


def judge(pr: PullRequest, results: Results) -> Assessment:
    errors = [
        f"{markdown(each)} {prose(each.remedy)}".rstrip() for each in results.of_level("error")
    ]
    gaps = [line for gap in (_about_runs, _about_goals, _about_decisions) for line in gap(pr)]
    # What an owner accepted is said with its goal, which may be one that the change does not bring.
    flagged = (
        each for each in results.of_level("warning") if each.code != Code.OWNER_ACCEPTED.label
    )
    return Assessment([*errors, *_failures(pr)], [*map(markdown, flagged), *gaps])


def _names(names: list[str]) -> str:
    return strings.some([code(strings.one_line(name, 80)) for name in dict.fromkeys(names)])


def _failures(pr: PullRequest) -> Iterator[str]:
    for run in pr["evidence"]:
        if not run["passed"]:
            yield f"{code(strings.one_line(run['cmd'], 200))} failed on this content."
    if (goal := pr["openGoal"]) and goal["failing"]:
        yield f"The goal {code(goal['id'])} fails {_names(goal['failing'])} on this content."


def _about_runs(pr: PullRequest) -> Iterator[str]:
    if not pr["base"]:
        yield "No base branch was found, so only uncommitted changes were looked at. Pass `--base`."
    if not pr["committed"]:
        yield "The commits by themselves: this describes content with uncommitted changes."
    runs = [run for run in pr["evidence"] if not run["builtin"]]
    if not runs:
        yield "No test or other check has been recorded on this content."
    if watched := [run["cmd"] for run in runs if run["origin"] == "observed" and run["passed"]]:
        yield f"Handrail did not run {_names(watched)} itself: it saw the agent's run pass."
    if idle := [g["name"] for g in pr["gates"] if g["status"] in ("not-run", "unrunnable")]:
        yield f"Gates without a run on this content: {_names(idle)}."
    if not pr["check"]:
        yield "Nothing is committed yet, so the repository's rules were not checked."


def _about_goals(pr: PullRequest) -> Iterator[str]:
    if unfinished := pr["openGoal"]:
        name, status = code(unfinished["id"]), code(unfinished["status"])
        yield f"The goal {name} is not complete: it is {status}."
    for goal in pr["goals"]:
        name = code(goal["id"])
        if not goal["recorded"]:
            yield f"No run on this machine backs the receipt of {name}."
        elif not (goal["current"] or goal["reformatted"]):
            yield f"The files have changed since {name} was proven."
        if unmet := [c["id"] for c in goal["criteria"] if c["status"] != "pass"]:
            yield f"{name} was completed without {_names(unmet)}."
        if flaky := [c["id"] for c in goal["criteria"] if c["flaky"]]:
            yield f"In {name}, {_names(flaky)} both failed and passed on the same files."
        for finding in goal["accepted"]:
            yield f"The owner accepted a finding in {name}: {inert(strings.one_line(finding, 300))}"


def _about_decisions(pr: PullRequest) -> Iterator[str]:
    in_force = [entry for entry in pr["decisions"] if not entry["standing"]]
    if stale := [entry["title"] for entry in in_force if entry["stale"]]:
        yield f"Whether these still hold, now that their code has changed: {_quoted(stale)}."
    if disputed := [entry["title"] for entry in in_force if entry["conflictsWith"]]:
        yield f"Which holds of these decisions, which are in conflict: {_quoted(disputed)}."
    if binding := [entry["title"] for entry in in_force if entry["blocking"]]:
        yield f"Whether the change keeps to these blocking constraints: {_quoted(binding)}."


def _quoted(titles: list[str]) -> str:
    return strings.some([f"“{inert(strings.one_line(title, 80))}”" for title in titles])
