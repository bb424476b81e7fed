"""Checking what a caller typed for an entry or an observation, and making its data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from handrail.core.errors import Refused
from handrail.ledger.writer import ANCHOR_CLASSES, HOST_KINDS

OBSERVATION_FIELDS = {
    "session_start": ("harness", "cwd", "branch"),
    "session_end": ("reason",),
    "turn_end": ("turn",),
    "tool_call": ("tool", "input", "callId"),
    "tool_result": ("tool", "callId", "summary"),
    "tool_failure": ("tool", "callId", "error"),
    "permission": ("tool", "decision"),
    "subagent_start": ("agentId", "purpose"),
    "subagent_stop": ("agentId", "status"),
    "compact": ("reason",),
    "heartbeat": (),
    "environment": ("interpreter", "version", "platform", "packageManager", "flags"),
    "path_claim": ("checkout", "worktree", "branch", "ttlSeconds"),
}
OBSERVATIONS = (*OBSERVATION_FIELDS, "void", *HOST_KINDS)
REPEATABLE = ("rejected", "evidence", "premise")
CHOICES = {
    ("decision", "reversibility"): ("trivial", "moderate", "hard", "one-way"),
    ("finding", "scope"): ("machine", "workspace", "general"),
    ("assumption", "checked"): ("yes", "no"),
    ("constraint", "enforcement"): ("advisory", "blocking"),
}
INFLUENCE_TYPES = (
    "url",
    "journal",
    "model_knowledge",
    "document",
    "ticket",
    "conversation",
    "tool_result",
    "codebase",
    "person",
)
ROLES = ("decisive", "supporting", "considered", "contradicted")

TypedFields = Mapping[str, str | Sequence[str] | None]
"""What a caller gave for each field."""


def fields_of(
    kind: str, known: Mapping[str, Sequence[str]], typed: TypedFields
) -> dict[str, str | list[str]]:
    """The values given, in the kind's order. A blank value counts as not given."""
    given: dict[str, str | list[str]] = {}
    for name, value in typed.items():
        if isinstance(value, str):
            given[name] = value.strip()
        else:
            given[name] = [item.strip() for item in value or () if item.strip()]
    own = known.get(kind, ())
    if foreign := ", ".join(
        f"--{name}" for name in sorted(given) if given[name] and name not in own
    ):
        if kind not in known:
            raise Refused(
                "unknown-kind",
                f"{kind!r} is not a known kind, so {foreign} would be lost.",
                hint=f"Use one of {', '.join(known)}.",
            )
        raise Refused(
            "wrong-field",
            f"{foreign}: not a field of kind {kind!r}.",
            hint=f"It takes {', '.join(f'--{name}' for name in own) or 'no fields'}.",
        )
    data = {name: given[name] for name in own if given.get(name)}
    for name, value in data.items():
        if choices := CHOICES.get((kind, name)):
            _require(str(value), choices, f"--{name}")
    if kind == "constraint" and "statement" not in data:
        raise Refused(
            "no-statement",
            "--statement is required for --kind constraint.",
            hint='Say what must hold, as in --statement "no card numbers in logs".',
        )
    return data


def anchor(text: str) -> dict[str, str]:
    type, ref, *_ = [*(part.strip() for part in text.split(":", 1)), ""]
    _require(type, ANCHOR_CLASSES, "An anchor's class")
    if not ref:
        raise Refused(
            "bad-citation",
            f"The anchor {text!r} has no ref.",
            hint="Write --anchor CLASS:REF, as in file:src/money.py:12.",
        )
    return {"type": type, "ref": ref}


def influence(text: str) -> dict[str, str]:
    type, role, ref, *_ = [*(part.strip() for part in text.split(":", 2)), "", ""]
    _require(type, INFLUENCE_TYPES, "An influence's type")
    _require(role, ROLES, "An influence's role")
    if not ref and type != "model_knowledge":
        raise Refused(
            "bad-citation",
            f"The influence {text!r} has no ref, which only model_knowledge may omit.",
            hint="Write --influence TYPE:ROLE:REF, as in ticket:decisive:BILL-204.",
        )
    return {"type": type, "role": role} | ({"ref": ref} if ref else {})


def _require(value: str, choices: Sequence[str], what: str) -> None:
    if value not in choices:
        raise Refused(
            "bad-value",
            f"{what} must be one of {', '.join(choices)}, not {value!r:.80}.",
            hint="Nothing was written. Correct it and run the command again.",
        )
