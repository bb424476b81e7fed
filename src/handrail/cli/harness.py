"""`harness` and `tokens`."""

from __future__ import annotations

import os
from typing import TypedDict

import click

from handrail.cli import common
from handrail.core import strings
from handrail.core.repo import Repo, at, find, find_or_folder
from handrail.harnesses import presence, transcript_usage
from handrail.harnesses.catalogue import LOADERS, READERS
from handrail.harnesses.identity import Identity
from handrail.ledger.kinds import session_events
from handrail.ledger.records import Records
from handrail.orient.startup_context import Item, StartupContext, loaded
from handrail.workspace import members


class _Here(TypedDict):
    start: str
    harnesses: list[StartupContext]


harness_option = click.option(
    "--harness",
    "harnesses",
    multiple=True,
    type=click.Choice([*LOADERS, "all"]),
    metavar="ID",
    help=f"{', '.join(LOADERS)} or all. Default: those in use here.",
)


def _loaded(repo: Repo, asked: tuple[str, ...], start: str = ".") -> list[StartupContext]:
    observed = [name for name in LOADERS if READERS[name].observed]
    names = LOADERS if "all" in asked else asked or presence.in_use(repo) or observed
    return [loaded(repo, READERS[name], LOADERS[name], start) for name in names]


def _here(asked: tuple[str, ...]) -> _Here:
    repo = find_or_folder()
    start = repo.relative(os.getcwd()) or "."
    return {"start": start, "harnesses": _loaded(repo, asked, start)}


def _totals(found: list[StartupContext]) -> str:
    rows = [["HARNESS", "INSTRUCTIONS", "SKILLS", "AGENTS", "BYTES", "≈TOKENS", ""]]
    for one in found:
        sizes = [
            sum(item["loadedBytes"] for item in one["items"] if item["kind"] == kind)
            for kind in ("instructions", "skill", "agent")
        ]
        remarks = [f"{one['cutBytes']:,} bytes are cut off"] if one["cutBytes"] else []
        if not one["observed"]:
            remarks.append("from its documentation")
        figures = (f"{n:,}" for n in (*sizes, one["bytes"], one["estimatedTokens"]))
        rows.append([one["id"], *figures, "; ".join(remarks)])
    return strings.columns(rows)


@common.group("harness")
def harness() -> None:
    """Which agents are set up, and what they read."""


@harness.command("detect")
@click.option("--user", is_flag=True, help="Look in your home folder too.")
def detect(user: bool) -> common.Reply:
    """The harnesses that are set up in this repository or are on PATH."""
    found = presence.of_all(find_or_folder(), user=user)
    rows = []
    for one in found:
        signs = [*one["repository"], *(one["user"] or []), *(["on PATH"] if one["program"] else [])]
        if signs or one["configured"]:
            rows.append([one["id"], one["title"], ", ".join(signs) or "named in handrail.toml"])
    detected = [row[0] for row in rows]
    others = ", ".join(one["id"] for one in found if one["id"] not in detected)
    text = [strings.columns(rows), f"Not found: {others}." if others else ""]
    data = {"detected": detected, "harnesses": found}
    return common.Reply(data, "\n\n".join(filter(None, text)))


@harness.command("loaders")
@harness_option
@click.option("--table", is_flag=True, help="One row for each harness.")
def loaders(harnesses: tuple[str, ...], table: bool) -> common.Reply:
    """What each harness loads when it is started here, in order, and where it cuts."""
    data = _here(harnesses)
    blocks = []
    for one in data["harnesses"]:
        cap = f", cuts project instructions at {one['cap']:,}" if one["cap"] else ""
        source = "" if one["observed"] else " (from its documentation)"
        rows = [
            [f"{i['loadedBytes']:7,}", strings.one_line(i["path"]), _remark(i)]
            for i in one["items"]
        ]
        title = f"{click.style(one['id'], bold=True)}: {one['bytes']:,} bytes{cap}{source}"
        blocks.append(f"{title}\n{strings.columns(rows, '  ')}".rstrip())
    return common.Reply(data, _totals(data["harnesses"]) if table else "\n\n".join(blocks))


def _remark(item: Item) -> str:
    if item["cutAtLine"]:
        return (
            f"CUT at line {item['cutAtLine']}: {item['bytes'] - item['loadedBytes']:,} bytes lost"
        )
    if item["importedBy"]:
        return strings.one_line(f"imported by {item['importedBy']}")
    return "" if item["kind"] == "instructions" else "its line in the list"


@common.command("tokens")
@harness_option
@click.option(
    "--repos",
    "folder",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Each repository under DIR. Default: those beside this one.",
)
@click.option(
    "--session",
    is_flag=False,
    flag_value="",
    metavar="[ID|FILE]",
    help="Break down a transcript. Default: this session, else the latest.",
)
def tokens(harnesses: tuple[str, ...], folder: str | None, session: str | None) -> common.Reply:
    """The bytes that your files add to each session's start, or what filled one session."""
    if session is not None:
        return _session(session)
    if folder is not None:
        return _repositories(folder, harnesses)
    data = _here(harnesses)
    return common.Reply(
        data, f"{_totals(data['harnesses'])}\n\n`handrail harness loaders` lists the files."
    )


def _repositories(folder: str, asked: tuple[str, ...]) -> common.Reply:
    here = find()
    top = os.path.realpath(folder or (os.path.dirname(here.root) if here else "."))
    if not os.path.isdir(top):
        raise click.UsageError(f"--repos {folder} is not a folder.")
    inside = filter(None, (at(member.root) for member in members.under(top)))
    by_root = {repo.root: _loaded(repo, asked) for repo in inside}
    found = [{"path": root, "harnesses": contexts} for root, contexts in by_root.items()]
    blocks = [
        f"{strings.one_line(root)}\n{_totals(contexts)}" for root, contexts in by_root.items()
    ]
    text = "\n\n".join(blocks) or f"There is no repository in {top}."
    return common.Reply({"repositories": found}, text)


def _current_session() -> str:
    """The caller's session, or else the latest here."""
    repo = find_or_folder()
    if session := Identity.of_caller(repo).session:
        return session
    with Records(common.ledger(repo)) as records:
        starts = session_events.find(records, "session_start", limit=1)
    if not starts:
        raise click.UsageError("No session is on record here. Name one, or its file.")
    return starts[0].session


def _session(session: str) -> common.Reply:
    data = transcript_usage.of_session(session or _current_session())
    rows = [
        [part["kind"], f"{part['bytes']:11,} bytes", f"{part['bytes'] / data['bytes']:4.0%}"]
        for part in data["parts"]
    ]
    spent = "unknown" if data["reportedTokens"] is None else f"{data['reportedTokens']:,}"
    lines = [data["transcript"], strings.columns(rows, "  "), f"Tokens over all requests: {spent}."]
    return common.Reply(data, "\n".join(lines))
