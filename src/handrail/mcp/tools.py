"""The tools, and the command line that answers each call.

A caller's text only ever becomes the value of a fixed option, an argument after `--`, or standard
input. So no call can add an option such as `--yes`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypedDict

from handrail.core import strings
from handrail.core.errors import Refused

LONGEST_VALUE = 30_000


class Action(NamedTuple):
    command: str
    arguments: tuple[str, ...] = ()
    """In order. A trailing `?` marks one that may be left out."""
    options: tuple[tuple[str, str], ...] = ()
    """The caller's name for each, and its flag."""
    needs_index: bool = False

    @property
    def names(self) -> list[str]:
        return [name.rstrip("?") for name in self.arguments] + [name for name, _ in self.options]

    @property
    def required(self) -> list[str]:
        return [name for name in self.arguments if not name.endswith("?")]


class Tool(NamedTuple):
    description: str
    actions: dict[str, Action]
    """The first is the default."""
    read_only: bool = True


class ListedTool(TypedDict):
    name: str
    description: str
    inputSchema: Mapping[str, object]
    """A JSON Schema."""
    annotations: dict[str, bool]


class Call(NamedTuple):
    arguments: list[str]
    stdin: str
    needs_index: bool


_ID, _QUERY = ("id?",), ("query",)

TOOLS = {
    "brief": Tool(
        "Files, tests and decisions for a task. Use first.",
        {
            "brief": Action("brief", ("task",), needs_index=True),
            "map": Action("map", ("task",), needs_index=True),
        },
    ),
    "why": Tool("What governs PATH or wrote PATH:LINE.", {"why": Action("why", ("path?",))}),
    "recall": Tool("Search past work and decisions.", {"recall": Action("recall", _QUERY)}),
    "resume": Tool("Where earlier work stopped.", {"resume": Action("resume")}),
    "rules": Tool(
        "House rules and their ADRs.",
        {
            "list": Action("rules list"),
            "show": Action("rules show", ("id",)),
            "why": Action("rules why", ("id",)),
        },
    ),
    "skills": Tool(
        "Skills; query is a task or name.",
        {"index": Action("skills index")}
        | {name: Action(f"skills {name}", _QUERY) for name in ("find", "brief", "show", "why")},
    ),
    "plan": Tool(
        "Plan slices; done only previews.",
        {
            "next": Action("plan next", _ID),
            "status": Action("plan status"),
            "done": Action("plan done", ("id", "sha?"), (("test", "--test"),)),
        },
    ),
    "status": Tool(
        "Reports; of is a goal id, base ref or folder.",
        {
            "goal": Action("goal status", ("of?",)),
            "check": Action("check", options=(("of", "--base"),)),
            "doctor": Action("doctor"),
            "pr_body": Action("pr-body", options=(("of", "--base"),)),
            "compare": Action("compare", ("of?",)),
        },
    ),
    "remember": Tool(
        "Tell later sessions a rule.",
        {"remember": Action("remember --as-agent", ("words",), (("path", "--for"),))},
        read_only=False,
    ),
}
INSTRUCTIONS = (
    "Handrail keeps this repository's memory and checks. Call `brief` before you explore, `why` "
    "before you change a file, and `recall` or `resume` for earlier work. Only `remember` writes: "
    "use it for a rule that outlasts the task, with `path` if it is about one file or folder."
)


def listing() -> list[ListedTool]:
    listed: list[ListedTool] = []
    for tool, (description, actions, read_only) in TOOLS.items():
        choice = {"action": {"type": "string", "enum": list(actions)}} if len(actions) > 1 else {}
        texts = {name: {"type": "string"} for one in actions.values() for name in one.names}
        needed = [name for name in texts if all(name in one.required for one in actions.values())]
        schema = {"type": "object", "properties": choice | texts}
        listed.append(
            {
                "name": tool,
                "description": description,
                "inputSchema": schema | ({"required": needed} if needed else {}),
                "annotations": {"readOnlyHint": read_only},
            }
        )
    return listed


def _unknown(what: str, name: object, known: Iterable[str]) -> Refused:
    message = f"There is no {what} `{strings.one_line(str(name), 80)}`."
    return Refused("usage", message, hint=f"Use {', '.join(known) or 'none'}.")


def _texts(given: Mapping[str, object]) -> dict[str, str]:
    """The arguments that are not empty."""
    texts = {}
    for name, value in given.items():
        if value in (None, ""):
            continue
        if not isinstance(value, str) or "\0" in value or len(value) > LONGEST_VALUE:
            message = f"`{strings.one_line(name, 80)}` must be text."
            raise Refused("usage", message, hint=f"Give up to {LONGEST_VALUE} characters.")
        texts[name] = value
    return texts


def call(tool: str, given: Mapping[str, object]) -> Call:
    actions = TOOLS[tool].actions
    values = _texts(given)
    chosen = values.pop("action", next(iter(actions)))
    if chosen not in actions:
        raise _unknown("action", chosen, actions)
    action = actions[chosen]
    if stray := next((name for name in values if name not in action.names), None):
        raise _unknown("argument", stray, action.names)
    for name in action.required:
        if name not in values:
            raise Refused("usage", f"`{chosen}` needs `{name}`.", hint="Call it again with that.")
    words = action.command.split()
    if action.needs_index:  # a task may be any text, even `--help`
        return Call([*words, "-"], values["task"], True)
    options = [f"{flag}={values[name]}" for name, flag in action.options if name in values]
    ordered = [values[name] for name in action.names[: len(action.arguments)] if name in values]
    return Call([*words, *options, "--", *ordered], "", False)
