"""A day's use of Handrail, as pairs of a command line and its input."""

import click

from handrail.cli.app import root
from handrail.cli.commands import MODULES
from tests.robustness.forked import hook, run

FILES = {
    "src/prix é.py": "def price(cents):\n    return cents // 100\n",
    "tests/test_price.py": "def test_price():\n    pass\n",
    "AGENTS.md": "# Café\n\nOur own notes.\n",
    ".claude/settings.json": '{\n  // ours\n  "model": "opus"\n}\n',
}
_SHELL = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
_EDIT = {"tool_name": "Write", "tool_input": {"file_path": "src/prix é.py", "content": ""}}
FORBIDDEN = hook("pre-tool-use", tool_name="Bash", tool_input={"command": "git commit -n"})

WRITERS = [
    ("init --harness claude --yes", ""),
    ("record --kind decision --subject 'src/prix é.py' --question où --chosen cents", ""),
    ("work new 'Café prices'", ""),
    ("work entry status --title Début", "## Current State\nBegun.\n\n## Next Steps\nRound.\n"),
    ("decide 'Use cents' --affects src --yes", ""),
    ("plan new Rounding --slice First --slice Second --yes", ""),
    ("ignore '*.pem' --yes", ""),
    ("lease src --session s1 --yes", ""),
    ("allow push", ""),
    ("evidence run -- true", ""),
    ("check", ""),
    ("goal new round --id round --check 'test -f done' --protect tests/ --start", ""),
]
HOOKS = [
    hook("session-start", source="startup"),
    hook("prompt-submit", prompt="Fix the price in café"),
    hook("pre-tool-use", **_EDIT),
    hook("post-tool-use", **_EDIT, tool_response={}),
    hook("pre-tool-use", **_SHELL),
    hook("post-tool-failure", **_SHELL, error="Exit code 1\nAssertionError: 1 != 2"),
    hook("pre-compact"),
    hook("stop", last_assistant_message="Done."),
]
READERS = [
    (line, "")
    for line in (
        "status",
        "resume",
        "recall cents",
        "why 'src/prix é.py:1'",
        "brief price",
        "show",
        "goal status",
        "evidence",
        "lease",
        "undo",
        "uninstall",
    )
]


def play(folder, steps):
    """Run steps that must all succeed, the hook's without a word of complaint."""
    for line, stdin in steps:
        done = run(folder, line, stdin)
        assert done.code == 0, (line, done)
        assert not (line.startswith("agent-hook") and done.err), (line, done)


def is_guarded(folder, fault=None):
    return "no-verify" in run(folder, *FORBIDDEN, fault).out


def troubles(folder, fault=None):
    """What `doctor` finds: each code with its remedy."""
    findings = run(folder, "doctor --json", fault=fault).json["findings"]
    return {finding["code"]: finding["remedy"] for finding in findings}


def every_command():
    """Each command that needs no argument. Those that wait or start other programs are left out."""

    def below(command, words):
        if not any(parameter.required for parameter in command.params):
            yield " ".join(words)
        for name, inner in getattr(command, "commands", {}).items():
            yield from below(inner, [*words, name])

    for name in MODULES:
        if name not in ("demo", "mcp", "local", "review", "distill", "bench"):
            yield from below(root.get_command(click.Context(root), name), [name])
