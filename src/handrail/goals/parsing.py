"""From the text of `goal.yaml` to a contract, or to everything that is wrong with it."""

from __future__ import annotations

import graphlib
import posixpath
import re

from handrail.core import clock, yamlio
from handrail.core.errors import Refused
from handrail.goals import contract as model
from handrail.goals.contract import Check, Contract, Criterion
from handrail.goals.fields import Fields, Issue, either

ID = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
TOP_FIELDS = (
    *("schema", "id", "title", "intent", "outcome", "why", "non_goals", "constraints", "scope"),
    *("criteria", "invariants", "protect", "protect_existing", "assumptions", "plan", "budget"),
    *("stop", "autonomy", "verification", "execution", "priority", "supersedes", "meta"),
)
CHECK_FIELDS = {
    "command": ("run", "expect", "timeout", "runs", "live"),
    "file": ("path", "exists"),
    "contains": ("path", "text", "regex"),
    "absent": ("pattern", "paths"),
    "diff": ("paths",),
    "verifier": ("ask",),
    "human": ("ask",),
}
_ACTIVITY = re.compile(
    r"(keep|continue|improve|investigate|explore|work on|look into|try to|help"
    r"|refactor as needed|clean up)\b",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"\b(fast|faster|quick|quickly|robust|clean|cleaner|better|proper|properly|nice|good|efficient"
    r"|scalable|intuitive|user-friendly|seamless|seamlessly|optimal|optimized|improved|reasonable"
    r"|appropriate|correctly|works)\b",
    re.IGNORECASE,
)


def parse(text: str, file: str, folder: str | None = None) -> tuple[Contract | None, list[Issue]]:
    """The contract, unless an issue is an error. `folder` is the name that its id must have."""
    try:
        document = yamlio.load(text.removeprefix("\ufeff"), file)
    except yamlio.BadYaml as error:
        return None, [Issue("error", "", f"{error.problem}.", error.hint, file, error.line)]
    issues: list[Issue] = []
    top = Fields(document, file, issues)
    if not top.is_mapping:
        top.error("", "A contract is a mapping of fields.", "`handrail goal new` writes one.")
        return None, issues
    contract = _contract(top, folder)
    issues.sort(key=lambda issue: (issue.level, issue.line))
    return (None if any(issue.level == "error" for issue in issues) else contract), issues


def require(text: str, file: str, folder: str | None = None) -> Contract:
    contract, issues = parse(text, file, folder)
    if contract is None:
        errors = "\n".join(str(issue) for issue in issues if issue.level == "error")
        raise Refused("goal-invalid", errors, hint="Correct the contract, then try again.")
    return contract


def _contract(top: Fields, folder: str | None) -> Contract:
    top.only(*TOP_FIELDS)
    if top.text("schema") != model.SCHEMA:
        top.error("schema", f"The schema must be `{model.SCHEMA}`.", "Write `schema: goal/v1`.")
    title = top.text("title", "Name the goal in a few words.")
    if len(title) > 80:
        top.warn("title", "The title is longer than 80 characters.", "Shorten it.")
    outcome = top.text("outcome", "Describe the one end state.")
    if _ACTIVITY.match(outcome):
        top.warn("outcome", "The outcome is an activity.", "Say what is true once it is done.")
    _warn_if_vague(top, "outcome", outcome)
    criteria = _criteria(top)
    scope = top.section("scope", "in", "out")
    stop = top.section("stop", "when", "escalate_when")
    supersedes = top.text("supersedes")
    if supersedes and not re.fullmatch(rf"{ID.pattern}@[0-9a-f]{{8,64}}", supersedes):
        hint = "Write the goal's id, `@`, and at least 8 digits of its lock."
        top.error("supersedes", f"`{supersedes}` does not name a locked goal.", hint)
    return Contract(
        id=_id(top, folder),
        title=title,
        intent=_intent(top),
        outcome=outcome,
        criteria=criteria,
        non_goals=top.texts("non_goals", "Name the most tempting change that is not wanted."),
        why=top.text("why"),
        constraints=top.texts("constraints"),
        scope_in=scope.texts("in"),
        scope_out=scope.texts("out"),
        protect=_inside(top, "protect", top.texts("protect")),
        protect_existing=_inside(top, "protect_existing", top.texts("protect_existing")),
        assumptions=_assumptions(top),
        plan=_plan(top, {item.id for item in criteria if not item.invariant}),
        budget=_budget(top.section("budget", "turns", "wall", "tokens", "cost_usd")),
        stop_when=stop.texts("when"),
        escalate_when=stop.texts("escalate_when"),
        autonomy=_autonomy(top),
        verification=_verification(top.section("verification", "mode", "max_rejections", "read")),
        agent=top.section("execution", "agent").text("agent"),
        priority=top.choice("priority", model.PRIORITIES, ""),
        supersedes=supersedes,
    )


def _id(top: Fields, folder: str | None) -> str:
    goal_id = top.text("id", "Use the name of the goal's folder.")
    if goal_id and not ID.fullmatch(goal_id):
        hint = "Use at most 64 lower-case letters, digits and hyphens."
        top.error("id", f"`{goal_id}` is not a kebab-case id.", hint)
    elif goal_id and folder and goal_id != folder:
        top.error("id", f"The id differs from its folder, `{folder}`.", "Make them the same.")
    return goal_id


def _intent(top: Fields) -> str:
    hint = "Quote the owner's own words."
    if isinstance(top.values.get("intent"), str):
        return top.text("intent", hint)
    return top.section("intent", "verbatim").text("verbatim", hint)


def _warn_if_vague(fields: Fields, key: str, text: str) -> None:
    if (word := _VAGUE.search(text)) and not any(char.isdigit() for char in text):
        fields.warn(key, f"`{word[0]}` is vague.", "Give a number or something observable.")


def _inside(fields: Fields, key: str, paths: tuple[str, ...]) -> tuple[str, ...]:
    for path in paths:
        if path.startswith("/") or ".." in path.split("/"):
            hint = "Give a path from the project's root, without `..`."
            fields.error(key, f"`{path}` is not a path inside the project.", hint)
    return paths


def _numbered(item: Fields, letter: str, seen: set[str], default: str = "") -> str:
    hint = f"Number it {letter}1, {letter}2 and so on."
    found = item.text("id", "" if default else hint) or default
    if found and not re.fullmatch(rf"{letter}[0-9]+", found):
        item.error("id", f"`{found}` is not of the form {letter}<n>.", hint)
    elif found and found in seen:
        item.error("id", f"`{found}` is a duplicate id.", "Give each its own number.")
    seen.add(found)
    return found


def _criteria(top: Fields) -> tuple[Criterion, ...]:
    found: list[Criterion] = []
    seen: set[str] = set()
    for key, letter in (("criteria", "C"), ("invariants", "I")):
        for item in top.items(key, f"{{id: {letter}1, statement: ..., check: ...}}"):
            item.only("id", "statement", "essential", "check")
            statement = item.text("statement", "Say what must be true, so that it is yes or no.")
            _warn_if_vague(item, "statement", statement)
            invariant = letter == "I"
            essential = invariant or item.flag("essential", True)
            name, check = _numbered(item, letter, seen), _check(item, invariant)
            found.append(Criterion(name, statement, check, essential, invariant))
    own = [item for item in found if not item.invariant]
    if not own:
        top.error("criteria", "There is no criterion.", "Add one with a check that fails today.")
    elif not any(item.essential for item in own):
        top.error("criteria", "No criterion is essential.", "Remove one `essential: false`.")
    elif not any(item.essential and item.check.kind not in ("verifier", "human") for item in own):
        message = "No essential criterion has a host check."
        top.warn("criteria", message, "Add a command, which Handrail can run for itself.")
    return tuple(found)


def _check(item: Fields, invariant: bool) -> Check:
    given = item.values.get("check")
    kind = given.get("kind") if isinstance(given, dict) else None
    kind = kind.strip() if isinstance(kind, str) else ""
    known = CHECK_FIELDS.get(kind) or dict.fromkeys(sum(CHECK_FIELDS.values(), ()))
    check = item.section("check", "kind", *known)
    if kind not in model.KINDS:
        message = f"`{kind}` is not a kind of check." if kind else "The check has no kind."
        check.error("kind", message, f"Use {either(model.KINDS)}.")
        return Check(kind)
    if kind == "command":
        return _command(check)
    if kind in ("verifier", "human"):
        if invariant:
            hint = f"Use {either(model.HOST_KINDS)}, or make it a criterion."
            check.error("kind", "An invariant needs a host check.", hint)
        return Check(kind, ask=check.text("ask", "Write the question to be answered."))
    if kind in ("absent", "diff"):
        required = "List the globs that must not change." if kind == "diff" else ""
        paths = _inside(check, "paths", check.texts("paths", required))
        if kind == "diff":
            return Check(kind, paths=paths)
        return Check(kind, paths=paths, pattern=check.regex("pattern", "Give the regex to seek."))
    (path,) = _inside(check, "path", (check.text("path", "Name the file."),))
    if kind == "file":
        return Check(kind, path=path, exists=check.flag("exists", True))
    text, regex = check.text("text"), check.regex("regex")
    if not text and not regex:
        check.error("text", "`text` or `regex` is missing.", "Say what the file must hold.")
    return Check(kind, path=path, text=text, regex=regex)


def _command(check: Fields) -> Check:
    run = check.text("run", "Give the shell command, such as `pytest -q`.")
    if "\n" in run:
        hint = "Only the last line's exit status counts. Join the lines with `&&`."
        check.warn("run", "The command spans lines.", hint)
    expect = check.section("expect", "exit", "stdout_contains", "stdout_regex")
    runs = check.whole("runs", 0, 10**6)
    if runs is not None and not 1 <= runs <= 10:
        check.warn("runs", f"{runs} runs is outside 1 to 10.", "The nearest of those is used.")
    return Check(
        "command",
        run=run,
        exit=expect.whole("exit", 0, 255) or 0,
        stdout_contains=expect.text("stdout_contains"),
        stdout_regex=expect.regex("stdout_regex"),
        timeout=check.positive("timeout", "Give the seconds, such as 300.") or 300.0,
        runs=min(max(runs or 1, 1), 10),
        live=check.flag("live", False),
    )


def _assumptions(top: Fields) -> tuple[model.Assumption, ...]:
    found = []
    seen: set[str] = set()
    for position, item in enumerate(top.items("assumptions", "{id: A1, text: ...}"), 1):
        item.only("id", "text", "rationale", "reversible", "status")
        found.append(
            model.Assumption(
                _numbered(item, "A", seen, f"A{position}"),
                item.text("text", "Say what is assumed."),
                item.text("rationale"),
                item.flag("reversible", True),
                item.choice("status", ("assumed", "confirmed", "vetoed")),
            )
        )
    return tuple(found)


def _plan(top: Fields, criteria: set[str]) -> tuple[model.Step, ...]:
    items = top.items("plan", "{id: S1, title: ..., proves: [C1]}")
    seen: set[str] = set()
    steps = []
    for item in items:
        item.only("id", "title", "proves", "depends_on")
        name, title = _numbered(item, "S", seen), item.text("title", "Say what the step does.")
        steps.append(model.Step(name, title, item.texts("proves"), item.texts("depends_on")))
    for item, step in zip(items, steps, strict=True):
        for key, known, noun in (("proves", criteria, "criterion"), ("depends_on", seen, "step")):
            for name in getattr(step, key):
                if name not in known:
                    message = f"There is an unknown {noun} here, `{name}`."
                    hint = f"Use one of {', '.join(sorted(known))}."
                    item.error(key, message, hint, name=f"plan.{step.id}.{key}")
    try:
        graphlib.TopologicalSorter({step.id: step.depends_on for step in steps}).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        top.error("plan", f"The steps form a cycle: {cycle}.", "Remove one `depends_on`.")
    return tuple(steps)


def _tokens(text: str) -> int:
    size = {"k": 10**3, "m": 10**6, "b": 10**9}.get(text[-1].lower())
    return round(min(float(text[:-1] if size else text) * (size or 1), 1e15))


def _budget(budget: Fields) -> model.Budget:
    wall = budget.positive("wall", "Write it like `90m`, `3h` or `1h30m`.", clock.parse_span)
    tokens = budget.positive("tokens", "Write it like `400k` or `3M`.", _tokens)
    return model.Budget(
        budget.whole("turns", 1, 10**6),
        max(1, round(wall * 1000)) if wall else None,
        round(tokens) if tokens else None,
        budget.positive("cost_usd", "Give US dollars as a bare number, such as 5."),
    )


def _autonomy(top: Fields) -> model.Autonomy:
    autonomy = top.section("autonomy", "questions", "on_user_message", "on_interrupt", "amend")
    amend = autonomy.texts("amend")
    for name in amend:
        if name not in model.AMEND_CLASSES:
            message = f"`{name}` is not the agent's to amend."
            autonomy.error("amend", message, f"Use {either(model.AMEND_CLASSES)}.")
    return model.Autonomy(
        autonomy.choice("questions", ("defer", "allow")),
        autonomy.choice("on_user_message", ("steer", "pause")),
        autonomy.choice("on_interrupt", ("pause", "resume-on-message")),
        amend,
    )


def _verification(verification: Fields) -> model.Verification:
    read = verification.texts("read")
    for path in read:
        if path.startswith(("/", "~")) or re.search(r"[*?\[]", path):
            hint = "Give it from the project's root, without wildcards, such as `../specs`."
            verification.error("read", f"`{path}` is not a plain relative path.", hint)
    return model.Verification(
        verification.choice("mode", model.MODES),
        verification.whole("max_rejections", 1, 10) or 3,
        tuple(map(posixpath.normpath, read)),
    )
