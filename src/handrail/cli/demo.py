"""`demo`."""

from __future__ import annotations

import os
import shutil
import tempfile
import textwrap
from pathlib import Path

import click

from handrail.cli import common, report
from handrail.setup.demo import ScriptLine, story

_COLOURS = {"you": "blue", "agent": "yellow", "handrail": "green"}
_LABEL = 12


@common.command("demo")
@report.open_option
def demo(show: bool) -> common.Reply:
    """Watch Handrail catch a false claim, take back a turn and hold an agent to a goal."""
    lines = []
    with tempfile.TemporaryDirectory(prefix="handrail-demo-") as folder:
        written = os.path.join(folder, "report.html")
        for line in story(Path(folder).resolve(), written):
            lines.append(vars(line))
            if not common.wants_json():
                click.echo(_render(line))
        with tempfile.NamedTemporaryFile(
            prefix="handrail-demo-", suffix=".html", delete=False
        ) as page:
            page.write(Path(written).read_bytes())
    opened = show and report.open_page(page.name)
    closing = [
        "\nOnly the agent was scripted. In your own repository, run `handrail init`.",
        "To see all this as a page, as `handrail report` makes it, open",
        f"  {Path(page.name).as_uri()}",
    ]
    return common.Reply(
        {"ok": True, "lines": lines, "report": page.name, "opened": opened},
        "\n".join(closing),
        warnings=[report.no_browser(page.name)] if show and not opened else [],
    )


def _render(line: ScriptLine) -> str:
    if line.speaker == "scene":
        return "\n" + click.style(line.text, bold=True)
    width = min(shutil.get_terminal_size((100, 24)).columns, 100) - _LABEL
    wrapper = textwrap.TextWrapper(width, break_on_hyphens=False)
    rows = [row for text in line.text.splitlines() for row in wrapper.wrap(text)]
    label = click.style(f"  {line.speaker}".ljust(_LABEL), fg=_COLOURS[line.speaker])
    return label + f"\n{' ' * _LABEL}".join(rows)
