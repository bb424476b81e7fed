"""`demo`."""

from __future__ import annotations

import shutil
import tempfile
import textwrap
from pathlib import Path

import click

from handrail.cli import kit
from handrail.setup import demo as scenario

_COLOURS = {"you": "blue", "agent": "yellow", "handrail": "green"}
_LABEL = 12


@kit.command("demo")
def demo() -> kit.Reply:
    """Watch Handrail hold a scripted agent to a goal, in a scratch repository."""
    lines = []
    with tempfile.TemporaryDirectory(prefix="handrail-demo-") as folder:
        for line in scenario.story(Path(folder).resolve()):
            lines.append(vars(line))
            if not kit.wants_json():
                click.echo(_render(line))
    closing = "\nOnly the agent was scripted. In your own repository, run `handrail init`."
    return kit.Reply({"schemaVersion": 1, "ok": True, "lines": lines}, closing)


def _render(line: scenario.Line) -> str:
    if line.speaker == "scene":
        return "\n" + click.style(line.text, bold=True)
    width = min(shutil.get_terminal_size((100, 24)).columns, 100) - _LABEL
    rows = [row for text in line.text.splitlines() for row in textwrap.wrap(text, width)]
    label = click.style(f"  {line.speaker}".ljust(_LABEL), fg=_COLOURS[line.speaker])
    return label + f"\n{' ' * _LABEL}".join(rows)
