"""`report`."""

from __future__ import annotations

import gc
from pathlib import Path

import click

from handrail.cli import common
from handrail.core import repo, strings
from handrail.core.errors import Refused
from handrail.report import page

open_option = click.option("--open", "show", is_flag=True, help="Open the report in your browser.")


@common.command("report")
@open_option
@click.option("--mine", is_flag=True, help="Add prompts, replies and output, for your eyes only.")
@click.option("--level", type=common.LEVELS, help="`team` (the default) or `published`.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False),
    help="Write it here. Default: .handrail/local/report.html, which git ignores.",
)
def report(show: bool, mine: bool, level: str | None, out: str | None) -> common.Reply:
    """Write one HTML page on what is done, what is not and why, and what each session did.

    --out replaces only an earlier report or an empty file. --open uses the browser that BROWSER
    names, else your default one.
    """
    if mine and out is not None:
        raise Refused(
            "private-out",
            "--out is refused with --mine: that page holds prompts and output.",
            hint="Leave out --mine for a page that you can share.",
        )
    gc.disable()  # all that is read is kept to the end, so collecting only costs time

    found, level = repo.require(), level or ("private" if mine else "team")
    ledger = common.ledger(found)
    written = (
        page.write_mine(found, ledger, level) if mine else page.write(found, ledger, level, out)
    )
    path, counts, withheld = written
    opened = show and open_page(path)
    lines = [f"Wrote {path}"]
    if mine:
        lines.append("It holds prompts and output, so keep it to yourself.")
    if withheld:
        lines.append(f"{strings.count(withheld, 'entry', 'entries')} withheld at level {level}.")
    if not show:
        lines.append("Open it in a browser, or add --open.")
    data = {"ok": True, "path": path, "level": level, "opened": opened}
    return common.Reply(
        data | {"counts": counts, "withheld": withheld},
        "\n".join(lines),
        warnings=[no_browser(path)] if show and not opened else [],
    )


def open_page(path: str) -> bool:
    import webbrowser

    return webbrowser.open(Path(path).as_uri())


def no_browser(path: str) -> str:
    return f"No browser could be started. Open {Path(path).as_uri()} yourself."
