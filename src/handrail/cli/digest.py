"""`digest`."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

import click

from handrail.cli import common
from handrail.cli.decisions import Strict, open_ledger, workspace_option
from handrail.core import repo, strings
from handrail.core.paths import DECISIONS
from handrail.memory.decisions import digest_check
from handrail.memory.decisions.digest import destination, refuse_other_file, render, write


@click.command("digest", cls=Strict)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[--check PATH...]")
@click.option(
    "--level", type=common.LEVELS, help="The most closed class to show. Default: published."
)
@click.option("--out", type=click.Path(dir_okay=True), help="Write it here, not to stdout.")
@click.option("--check", is_flag=True, help="Check the digests under docs/decisions, or PATH.")
@workspace_option
def digest(
    paths: tuple[Path, ...], level: str | None, out: str | None, check: bool, workspace: str
) -> common.Reply:
    """Render decisions as Markdown, or check that committed digests are whole.

    Invalidated entries come first, then the hardest to reverse, then those with a blast radius. An
    entry that rests on `model_knowledge` alone is flagged.

    --out replaces only a digest or an empty file. It is refused with --level private, and inside a
    ledger's segments.

    CI has no ledger, so render the digest before you commit. --check fails on one that is empty,
    cut short, appended to or in conflict, but cannot tell whether it is up to date. An empty .md
    file counts as an emptied digest, unless it is named like an ADR.
    """
    if check and (out or level):
        raise click.UsageError("--check renders nothing, so it takes neither --out nor --level.")
    if check:
        return _check(list(paths))
    if paths:
        raise click.UsageError(f"To write {paths[0]}, put --out before it; to check it, --check.")
    if out == "":
        raise click.UsageError("--out needs a value.")
    level = level or "published"
    target = destination(out, level) if out else None
    if out and target:
        refuse_other_file(target, out, "digest", partial(digest_check.is_digest, ""))
    text, shown, withheld = render(open_ledger(workspace), level)
    if target:
        write(target, text)
    total = sum(withheld.values())
    data = {"ok": True, "level": level, "entries": shown, "withheld": total}
    classes = ", ".join(f"{count} {name}" for name, count in withheld.items())
    note = f"{strings.count(total, 'entry', 'entries')} withheld at level {level} ({classes})."
    if "team" in withheld:
        note += " `--level team` shows the team's."
    return common.Reply(
        data | ({"out": out} if out else {"markdown": text}),
        f"wrote {out}" if out else text,
        warnings=[note] if total else [],
    )


def _check(paths: list[Path]) -> common.Reply:
    usual = Path(repo.find_or_folder().path(DECISIONS))
    found = digest_check.check(paths or ([usual] if usual.is_dir() else []))
    results = [(os.path.relpath(path), problem) for path, problem in found]
    lines = [f"DAMAGED  {path}: {why}" if why else f"whole    {path}" for path, why in results]
    if damaged := any(problem for _, problem in results):
        lines.append("Render it again with `handrail digest --out PATH`, where the ledger is.")
    elif results:
        lines.append("This checks integrity only: a digest may be older than the ledger.")
    else:
        lines.append(f"No digest found in {', '.join(map(str, paths)) or DECISIONS}.")
    data = {
        "ok": not damaged,
        "digests": [{"path": path, "ok": not why, "problem": why} for path, why in results],
    }
    return common.Reply(data, "\n".join(lines), exit_code=int(damaged))
