"""Augment, from its documents and the source of Auggie 0.36.0."""

from __future__ import annotations

from handrail.harnesses.hook_config import (
    PASCAL_CASE_EVENTS,
    HookConfig,
)
from handrail.harnesses.model import SHARED_SKILLS, Harness, Loader
from handrail.harnesses.readers import AGENTS, IgnoreFile, Reader

_EVENTS = ("SessionStart", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")

HARNESS = Harness(
    "augment",
    "Augment",
    programs=("auggie",),
    marks=(".augment", ".augment-guidelines"),
    user_marks=(".augment",),
    hooks=HookConfig(
        "augment",
        ".augment/settings.json",
        "groups",
        {name: PASCAL_CASE_EVENTS[name] for name in _EVENTS} | {"PromptSubmit": "prompt-submit"},
        local_file=".augment/settings.local.json",
        ticks=1000,
        stop_metadata=("includeConversationData",),  # or the reply is left out
    ),
    user_hooks=".augment/settings.json",
    instructions=Reader("augment", files=(AGENTS, ".augment-guidelines"), observed=False),
    ignore_file=IgnoreFile(".augmentignore", "augment"),
    skills=Loader((".augment/skills", ".claude/skills", SHARED_SKILLS), (".augment/skills",)),
)
