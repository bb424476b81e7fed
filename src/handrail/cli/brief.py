"""`brief`, `map` and `index`."""

from __future__ import annotations

import sys

import click

from handrail.cli import brief_plain, common
from handrail.core import progress, repo, strings
from handrail.orient import file_map
from handrail.orient.brief import render
from handrail.orient.file_map import DetailedFile, OutlinedFile

_MOST_READ = 1024 * 1024


def _task(words: tuple[str, ...]) -> str:
    if words == ("-",):
        return sys.stdin.buffer.read(_MOST_READ).decode("utf-8-sig", "replace")
    return " ".join(words).encode(errors="surrogateescape").decode(errors="replace")


# A task may start with a dash, as in "--force is ignored".
@common.command(
    "brief", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("task", nargs=-1, required=True)
@click.option("--budget", type=click.IntRange(256, 65536), metavar="BYTES", help="Default: 2048.")
def brief(task: tuple[str, ...], budget: int | None) -> common.Reply:
    """How to test, which files to open, and what governs them. A TASK of - is read from stdin."""
    _refuse_stray_options(task)
    packet = brief_plain.packet_for(_task(task), budget)
    return common.Reply(packet, render(packet), warnings=packet.get("warnings"))


def _refuse_stray_options(words: tuple[str, ...]) -> None:
    if "-h" in words:
        click.echo((context := click.get_current_context()).get_help())
        context.exit()
    for word in words:
        if word.startswith("-") and word != "-" and len(word.split()) == 1:
            raise click.NoSuchOption(word, ctx=click.get_current_context())


@common.command("map")
@click.argument("words", nargs=-1, metavar="[TASK]...")
@click.option("--task", help="What is to be done; - reads it from stdin.")
@click.option("--limit", type=click.IntRange(1, 500), default=20, show_default=True)
@click.option(
    "--level",
    type=click.Choice(["outline", "names", "signatures"]),
    default="outline",
    show_default=True,
    help="Paths only, or with each file's symbols, importers and tests.",
)
def map_(words: tuple[str, ...], task: str | None, limit: int, level: str) -> common.Reply:
    """Rank the files by how likely a task is to change them."""
    text = _task((task, *words) if task else words)
    found = file_map.ranking(
        repo.require(), text, limit=limit, level=level, progress=progress.on_terminal
    )
    rows = [[strings.one_line(f["path"]), ", ".join(f["reasons"])] for f in found["files"]]
    lines = []
    for number, (line, file) in enumerate(
        zip(strings.columns(rows).splitlines(), found["files"], strict=True), 1
    ):
        lines += [
            f"{number:3}  {line}",
            *(f"       {strings.one_line(text)}" for text in _details(file)),
        ]
    text = "\n".join(lines) or "No file matches this task."
    return common.Reply(found, text, warnings=found.get("warnings"))


def _details(file: OutlinedFile | DetailedFile) -> list[str]:
    if "symbols" not in file:
        return []
    symbols = file["symbols"]
    lines = [f"{s['line']}: {s['signature']}" for s in symbols if "signature" in s]
    lines = lines or [", ".join(f"{s['name']}:{s['line']}" for s in symbols)]
    if more := file["symbolCount"] - len(symbols):
        lines[-1] += f" (and {more} more)"
    if file["importers"]:
        others = file["importerCount"] - len(shown := file["importers"][:3])
        lines.append(f"imported by {', '.join(shown)}" + (f" and {others} more" if others else ""))
    if file["tests"]:
        lines.append(f"tested by {', '.join(file['tests'][:3])}")
    return [line for line in lines if line]


@common.command("index")
@click.option("--embed", is_flag=True, help="Also embed the source files with a local model.")
@click.option("--allow-remote", is_flag=True, help="Accept an endpoint that is not loopback.")
def index(embed: bool, allow_remote: bool) -> common.Reply:
    """Bring the code index up to date. `brief` and `map` do this for themselves."""
    found = file_map.refresh(repo.require(), progress.on_terminal)
    held = (
        f"{strings.count(found['files'], 'file')} and {strings.count(found['commits'], 'commit')}"
    )
    read = (
        f"{strings.count(found['read'], 'file')} had to be read"
        if found["read"]
        else "it was current"
    )
    lines = [f"The index holds {held}; {read}."]
    for why, names in found["leftOut"].items():
        lines.append(f"  left out as {why}: {strings.one_line(strings.some(names, 3))}")
    more = {}
    if embed:
        from handrail.code.ranking import meaning  # it loads an HTTP client

        made = meaning.embed(repo.require(), allow_remote, progress.on_terminal)
        more["embeddings"] = made
        lines.append(meaning.describe(made))
    unsaved = "The index could not be saved, because .git is read-only here."
    return common.Reply(
        {**found, **more}, "\n".join(lines), warnings=[] if found["saved"] else [unsaved]
    )
