"""Reading a `goal/v1` contract into plain values with every default filled in, and its faults."""

import graphlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

from handrail.core import clock, globs, strings, yamlio
from handrail.core.errors import Refused
from handrail.core.problems import Level, Problem
from handrail.goals import check_kinds, credentials
from handrail.goals.fields import CODE, Field, dotted
from handrail.goals.model import (
    ID,
    AmendClass,
    Assumption,
    AssumptionStatus,
    Budget,
    Contract,
    Criterion,
    Mode,
    PlanStep,
    Priority,
    essential_commands,
    judge_of,
    lock_of,
)
from handrail.secrets.redaction import redact

SCHEMA = "goal/v1"
_COUNT = re.compile(r"(\d+(?:\.\d+)?) ?([kmb]?)", re.IGNORECASE)
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
_ACTIVITY = re.compile(
    r"(keep|continue|improve|investigate|explore|work on|look into|try to|help|refactor as needed"
    r"|clean up)\b",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"\b(fast(er)?|quick(ly)?|robust|clean(er)?|better|proper(ly)?|nice|good|efficient|scalable"
    r"|intuitive|user-friendly|seamless(ly)?|optimal|optimized|improved|reasonable|appropriate"
    r"|correctly|works)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ValidContract:
    file: str
    text: str
    contract: Contract
    warnings: list[Problem]

    @property
    def lock(self) -> str:
        return lock_of(self.text)


@dataclass(frozen=True)
class ParsedContract:
    file: str
    text: str
    contract: Contract | None
    """As much as could be read; None when the text is not YAML."""
    problems: list[Problem]

    @property
    def ok(self) -> bool:
        return not any(problem.is_error for problem in self.problems)

    def require_valid(self) -> ValidContract:
        if self.contract is None or not self.ok:
            errors = [describe(problem) for problem in self.problems if problem.is_error]
            hint = "Fix the contract; `handrail goal validate` checks it."
            raise Refused(CODE, "\n".join(errors), hint=hint)
        return ValidContract(self.file, self.text, self.contract, self.problems)


def describe(problem: Problem) -> str:
    where = ": ".join(filter(None, [problem.place, problem.level, problem.key]))
    return f"{where}: {problem.detail}. {problem.remedy}".rstrip()


def parse(text: str, file: str, folder: str | None = None) -> ParsedContract:
    """`text` is the file's exact text, and `folder` the name that its id must match.

    This is for a contract that was locked already. `parse_draft` is for one that is yet to be.
    """
    try:
        document = yamlio.load(text.removeprefix("\ufeff"), file)
    except yamlio.BadYaml as error:
        problem = Problem(CODE, "error", file, error.line, error.problem, error.hint)
        return ParsedContract(file, text, None, [_redacted(problem)])
    problems: list[Problem] = []
    top = Field(document, file, problems, (), document.value)
    contract = _contract(top, folder)
    for fault in _faults(contract):
        name, line = fault.name or dotted(fault.path), document.line(fault.path)
        problems.append(Problem(CODE, fault.level, file, line, fault.message, fault.hint, name))
    top.warn_of_misspellings()
    return ParsedContract(file, text, contract, [_redacted(problem) for problem in problems])


def parse_draft(
    text: str, file: str, folder: str | None = None, *, locked: str = ""
) -> ParsedContract:
    """Like `parse`, and a secret is an error unless the `locked` text that this amends holds it."""
    parsed = parse(text, file, folder)
    faults = {
        line: Problem(CODE, "error", file, line, f"holds a secret ({kind})", credentials.REMEDY)
        for line, kind, secret in _secrets(parsed)
        if secret not in locked
    }
    return replace(parsed, problems=[*faults.values(), *parsed.problems])


def _secrets(parsed: ParsedContract) -> Iterator[tuple[int, str, str]]:
    """Each one's line, kind and value. The text shows comments, and the values undo escapes."""
    text = parsed.text
    for match in credentials.find(text):
        yield text.count("\n", 0, match.start) + 1, match.pattern, text[match.start : match.end]
    if parsed.contract is None:
        return
    document = yamlio.load(text.removeprefix("\ufeff"), parsed.file)
    for path, node in document.nodes.items():
        for match in credentials.find(node.value) if isinstance(node.value, str) else []:
            yield document.line(path), match.pattern, node.value[match.start : match.end]


def _redacted(problem: Problem) -> Problem:
    """A fault may quote the value that it is about."""
    return problem._replace(detail=redact(problem.detail, secrets_only=True))


def _contract(top: Field, folder: str | None) -> Contract:
    if top["schema"].text() != SCHEMA:
        top["schema"].fault(f"must be {SCHEMA}", f"Start the file with `schema: {SCHEMA}`.")
    id = top["id"].text("Use the name of the goal's folder.")
    if id and not ID.fullmatch(id):
        top["id"].fault("must be kebab-case and at most 64 characters", "For example: csv-export.")
    elif id and folder not in (None, id):
        top["id"].fault(f"differs from its folder, `{folder}`", "Rename one of them.")
    intent = top["intent"] if isinstance(top["intent"].value, str) else top["intent"]["verbatim"]
    supersedes = top["supersedes"].text()
    if supersedes and not re.fullmatch(rf"{ID.pattern}@[0-9a-f]{{8,64}}", supersedes):
        top["supersedes"].fault("must be ID@LOCK", "Give at least 8 digits of that goal's lock.")
    autonomy, verification, stop = top["autonomy"], top["verification"], top["stop"]
    contract: Contract = {
        "id": id,
        "title": top["title"].text("Name the goal in a few words."),
        "intent": intent.text("Quote the owner's own words."),
        "outcome": top["outcome"].text("Describe the one end state."),
        "why": top["why"].text(),
        "non_goals": top["non_goals"].texts("Name something nearby that is to be left alone."),
        "constraints": top["constraints"].texts(),
        "scope": {"in": top["scope"]["in"].texts(), "out": top["scope"]["out"].texts()},
        "criteria": [_criterion(item, "C") for item in top["criteria"].items()],
        "invariants": [_criterion(item, "I") for item in top["invariants"].items()],
        "protect": top["protect"].texts(),
        "protect_existing": top["protect_existing"].texts(),
        "assumptions": [
            _assumption(item, n) for n, item in enumerate(top["assumptions"].items(), 1)
        ],
        "plan": [_step(item) for item in top["plan"].items()],
        "budget": _budget(top["budget"]),
        "stop": {"when": stop["when"].texts(), "escalate_when": stop["escalate_when"].texts()},
        "autonomy": {
            "questions": autonomy["questions"].choice(("defer", "allow")) or "defer",
            "on_user_message": autonomy["on_user_message"].choice(("steer", "pause")) or "steer",
            "on_interrupt": autonomy["on_interrupt"].choice(("pause", "resume-on-message"))
            or "pause",
            "amend": _amend_classes(autonomy["amend"]),
        },
        "verification": {
            "mode": verification["mode"].choice(get_args(Mode)) or "host+verifier",
            "max_rejections": verification["max_rejections"].integer(3, span=(1, 10)),
            "read": verification["read"].texts(),
        },
        "priority": top["priority"].choice(get_args(Priority)),
        "supersedes": supersedes,
    }
    if top["new_tests"].flag(False):
        contract["new_tests"] = True
        if not essential_commands(contract):
            top["new_tests"].fault(
                "needs a command to run them", "Add an essential `command` check."
            )
    return contract


def _amend_classes(field: Field) -> list[AmendClass]:
    named = [item.choice(get_args(AmendClass)) for item in field.items()]
    return [name for name in named if name]


def _numbered(field: Field, letter: str) -> str:
    id = field.text()
    if not re.fullmatch(rf"{letter}\d+", id):
        field.fault(f"must look like {letter}1", f"Number them {letter}1, {letter}2 and so on.")
    return id


def _criterion(item: Field, letter: str) -> Criterion:
    criterion: Criterion = {
        "id": _numbered(item["id"], letter),
        "statement": item["statement"].text("Say what must be true."),
        "essential": item["essential"].flag(True) or letter == "I",
        "invariant": letter == "I",
        "check": check_kinds.read(item["check"]),
    }
    if letter == "I" and criterion["check"]["kind"] not in (*check_kinds.HOST_KINDS, ""):
        hint = f"Use one of {', '.join(check_kinds.HOST_KINDS)}, or make it a criterion."
        item["check"]["kind"].fault("an invariant needs a check that Handrail runs itself", hint)
    return criterion


def _assumption(item: Field, position: int) -> Assumption:
    if isinstance(item.value, str):
        return {"id": f"A{position}", "text": item.text(), "status": "assumed"}
    return {
        "id": item["id"].text() or f"A{position}",
        "text": item["text"].text("Say what is assumed."),
        "rationale": item["rationale"].text(),
        "reversible": item["reversible"].flag(True),
        "status": item["status"].choice(get_args(AssumptionStatus)) or "assumed",
    }


def _step(item: Field) -> PlanStep:
    return {
        "id": _numbered(item["id"], "S"),
        "title": item["title"].text(),
        "proves": item["proves"].texts(),
        "depends_on": item["depends_on"].texts(),
    }


def _budget(budget: Field) -> Budget:
    wall, tokens = budget["wall"].text(), budget["tokens"].text()
    seconds, count = clock.parse_span(wall[:40]), _COUNT.fullmatch(tokens[:40])
    total = round(float(count[1]) * _MULTIPLES[count[2].lower()]) if count else 0
    if wall and not seconds:
        budget["wall"].fault(f"`{wall}` is not a length of time", "Write it like 90m, 3h or 1h30m.")
    if tokens and not total:
        budget["tokens"].fault(f"`{tokens}` is not a number of tokens", "Write it like 400k or 3M.")
    limits: Budget = {
        "turns": budget["turns"].integer(0),
        "wall": math.ceil((seconds or 0) * 1000),
        "tokens": total,
        "cost": budget["cost_usd"].number(0),
    }
    return {name: limit for name, limit in limits.items() if limit}


class _Fault(NamedTuple):
    """What is wrong with a contract whose fields can each be read."""

    level: Level
    path: yamlio.Path
    message: str
    hint: str
    name: str = ""
    """What to call the place, if not by its path."""


def _faults(contract: Contract) -> Iterator[_Fault]:
    yield from _criteria_faults(contract)
    yield from _plan_faults(contract)
    if len(contract["title"]) > 80:
        yield _Fault("warning", ("title",), "is longer than 80 characters", "Shorten it.")
    if _ACTIVITY.match(contract["outcome"]):
        hint = "Describe the end state instead."
        yield _Fault("warning", ("outcome",), "reads as an activity", hint)
    yield from _vagueness(("outcome",), contract["outcome"])
    for key in ("protect", "protect_existing"):
        for n, glob in enumerate(contract[key]):
            yield from _brace_faults((key, n), glob)
            if stray := next(filter(_is_not_from_root, globs.expand_braces(glob)), None):
                hint = "Write it from the repository's root, with forward slashes."
                yield _Fault("error", (key, n), f"`{stray}` would protect nothing", hint)
    for n, path in enumerate(contract["verification"]["read"]):
        if any(char in path for char in "*?"):
            place = ("verification", "read", n)
            yield _Fault("error", place, "must be a plain path", "Name a folder.")


def _is_not_from_root(glob: str) -> bool:
    return ".." in glob.split("/") or "\\" in glob or glob.startswith(("!", "~"))


def _brace_faults(path: yamlio.Path, glob: str) -> Iterator[_Fault]:
    """Alternatives past the limit are not expanded, so they would silently match nothing."""
    if any(globs.expand_braces(each) != [each] for each in globs.expand_braces(glob)):
        message = f"has more than {globs.MOST_ALTERNATIVES} alternatives"
        yield _Fault("error", path, message, "Split it into several globs.")


def _criteria_faults(contract: Contract) -> Iterator[_Fault]:
    essential = [criterion for criterion in contract["criteria"] if criterion["essential"]]
    place = ("criteria",)
    if not contract["criteria"]:
        yield _Fault("error", place, "needs at least one criterion", "Say how done is checked.")
    elif not essential:
        yield _Fault("error", place, "has no essential criterion", "Make one essential.")
    elif all(judge_of(contract, criterion) != "host" for criterion in essential):
        message = "has no essential criterion that Handrail checks itself"
        yield _Fault("warning", place, message, "Add a command that proves the outcome.")
    seen: set[str] = set()
    for key in ("criteria", "invariants"):
        for n, criterion in enumerate(contract[key]):
            yield from _duplicate((key, n, "id"), criterion["id"], seen)
            yield from _vagueness((key, n, "statement"), criterion["statement"])
            check = criterion["check"]
            if check["kind"] == "command" and "\n" in check["run"]:
                hint = "Only the last line's status counts; join the lines with &&."
                yield _Fault("warning", (key, n, "check", "run"), "spans several lines", hint)
            if check["kind"] == "command" and (hint := strings.typeset(check["run"])):
                yield _Fault("warning", (key, n, "check", "run"), "may not run as it reads", hint)
            if check["kind"] == "diff" or check["kind"] == "absent":
                for glob in check["paths"]:
                    yield from _brace_faults((key, n, "check", "paths"), glob)
    for n, step in enumerate(contract["plan"]):
        yield from _duplicate(("plan", n, "id"), step["id"], seen)


def _duplicate(path: yamlio.Path, id: str, seen: set[str]) -> Iterator[_Fault]:
    if id and id in seen:
        yield _Fault("error", path, f"duplicate id {id}", "Renumber it.")
    seen.add(id)


def _plan_faults(contract: Contract) -> Iterator[_Fault]:
    steps = {step["id"]: step["depends_on"] for step in contract["plan"]}
    criteria = [criterion["id"] for criterion in contract["criteria"]]
    for n, step in enumerate(contract["plan"]):
        for key in ("proves", "depends_on"):
            known = criteria if key == "proves" else list(steps)
            for id in (id for id in step[key] if id not in known):
                name, hint = f"plan.{step['id']}.{key}", f"Use one of {', '.join(known)}."
                yield _Fault("error", ("plan", n, key), f"unknown id {id}", hint, name)
    try:
        graphlib.TopologicalSorter(steps).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        yield _Fault("error", ("plan",), f"has a cycle, {cycle}", "Remove one dependency.")


def _vagueness(path: yamlio.Path, text: str) -> Iterator[_Fault]:
    if (found := _VAGUE.search(text)) and not re.search(r"\d", text):
        hint = "Give a number or an exact behaviour."
        yield _Fault("warning", path, f"`{found[0]}` is vague", hint)
