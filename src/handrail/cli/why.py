"""`why`, and how its answer reads."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TypeGuard

import click

from handrail.cli import common
from handrail.core import clock, repo, strings
from handrail.ledger.writer import ENTRY_KINDS
from handrail.orient.why import answer
from handrail.orient.why.answer import Answer, Item, ShownLine
from handrail.orient.why.governed_by import EntryItem
from handrail.orient.why.items import CheckItem, ProofItem, TurnItem

_LABEL = 12
_GOVERNS = ("adr", "rule", "skill", "lesson", "gate")


@common.command("why")
@click.argument("target", required=False, metavar="[PATH[:LINE]]")
def why(target: str | None) -> common.Reply:
    """What governs a path and, for a line, the prompt, goal, check and commit behind it.

    Without a path, lists what ADRs say they affect where no such file exists.
    """
    if target is not None:
        found = answer.about(repo.require(), target, os.getcwd())
        return common.Reply(found, render(found))
    unresolved = answer.unresolved(repo.require())
    rows = [_row(item["id"], item["detail"], item["source"]) for item in unresolved["items"]]
    usage = "`handrail why PATH[:LINE]` tells what governs a file, and what put a line there."
    lines = [*(rows or ["Everything that the ADRs affect exists."]), "", usage]
    return common.Reply(unresolved, "\n".join(lines))


def render(found: Answer) -> str:
    items = found["items"]
    general = [
        item
        for item in items
        if item["kind"] == "rule" and item["source"] == "built-in" and not item["scope"]
    ]
    ordered = [item for kind in _GOVERNS for item in items if item["kind"] == kind]
    governs = [row for item in ordered if item not in general for row in _governing(item)]
    names = ", ".join(item["id"] for item in general)
    recorded = [row for item in items for row in _recorded(item)]
    turns = [_turn(item) for item in items if item["kind"] == "turn"]
    sections = {
        "": list(_story(found["line"], items)) if found["line"] else [],
        "Governed by": governs + ([_row("Everywhere", names, "built-in rules")] if names else []),
        "On record": recorded,
        "Changed by agents": turns,
    }
    blocks = [_heading(found)]
    for title, rows in sections.items():
        if rows:
            blocks.append("\n".join([click.style(title, bold=True), *rows] if title else rows))
    if not (governs or recorded or found["line"] or turns):
        blocks.append("No decision, lesson or agent's change is recorded for this path.")
    return "\n\n".join(blocks)


def _heading(found: Answer) -> str:
    line = found["line"]
    name = strings.one_line(found["path"]) + (f":{line['number']}" if line else "")
    notes = [] if found["exists"] else ["no such path yet"]
    if found["earlierNames"]:
        notes.append(f"was {strings.one_line(', '.join(found['earlierNames']))}")
    heading = click.style(name, bold=True) + (_dim(f"  ({'; '.join(notes)})") if notes else "")
    return (
        f"{heading}\n  {click.style(line['text'], fg='cyan')}" if line and line["text"] else heading
    )


def _story(line: ShownLine, items: list[Item]) -> Iterator[str]:
    for item in items:
        if item["kind"] == "prompt":
            yield _row("Asked", f"“{item['detail']}”" if item["recorded"] else item["detail"])
        elif item["kind"] == "session" and "time" in item:
            said = f"{item['detail']}, {_when(item['time'])}"
            said += ", and re-formatted since" if item.get("reformatted") else ""
            yield _row("Written by", said, f"session {item['id']}" if item["id"] else "shared")
        elif item["kind"] == "session":
            yield _row("Written by", item["detail"], colour="yellow")
            for one in item.get("candidates", ()):
                yield _row("  perhaps", one["detail"], f"session {one['id']}")
        elif item["kind"] == "goal":
            yield _row("For goal", item["detail"], f"{item['id']}, {item['status']}")
        elif item["kind"] == "proof":
            yield _proof(item)
    if line["status"] == "receipt":
        yield _row("Written by", f"not known: {line['reason']}")
    checks = [item for item in items if item["kind"] == "check"]
    yield from map(_check, checks)
    is_stated = any(item["kind"] == "proof" for item in items)
    if not (checks or is_stated) and line["status"] == "recorded":
        yield _row("Check", "none is recorded for content with this line", colour="yellow")
    commits = [item for item in items if item["kind"] == "commit"]
    for commit in commits:
        shallow = "; this clone is shallow, so the line may be older" if commit["shallow"] else ""
        note = f"{commit['author']}, {_when(commit['time'])}{shallow}"
        yield _row("Commit", f"{commit['id'][:8]} {commit['detail']}", note)
    if not commits:
        yield _row("Commit", "not committed yet")


def _check(check: CheckItem) -> str:
    who = {
        "goal": f"goal check {check['criterion'] or ''}",
        "gate": f"gate {check['gate'] or ''}",
        "observed": "run by the agent",
        "manual": "run by Handrail",
    }
    note = f"{who[check['origin']].strip()}, {_when(check['time'])}"
    if not check["passed"]:
        return _row("Check", check["detail"], note, "red")
    passed = check["tests"]["passed"] if check["tests"] else 0
    caveats = [
        *([] if passed else ["exit status only"]),
        *(["a part of the suite"] if check["partial"] else []),
        *(["before the code was re-formatted"] if check["beforeFormatting"] else []),
    ]
    facts = [strings.count(passed, "test")] if passed else []
    return _row(
        "Check",
        check["detail"],
        "; ".join([*facts, *caveats, note]),
        _colour(bool(caveats)) or "green",
    )


def _proof(proof: ProofItem) -> str:
    passed = proof["tests"]["passed"] if proof["tests"] else 0
    ran = strings.count(passed, "test") if passed else "exit status only"
    judges = {"host": ran, "human": "approved by its owner"}
    facts = [judges.get(proof["by"], "judged by a model")]
    if proof.get("sameContent") is False:
        facts.append("on other content than this commit's")
    says = "its receipt" if proof["source"] == "receipt" else "a shared record"
    note = "; ".join([*facts, f"says {says}, {_when(proof['time'])}"])
    said = f"{proof['id']} {'passed' if proof['passed'] else 'failed'}: {proof['detail']}"
    return _row("Proof", said, note, None if proof["passed"] else "red")


def _governing(item: Item) -> Iterator[str]:
    if item["kind"] == "gate":
        yield _row("Gate", f"{item['id']}: {item['detail']}", item["status"], _colour(item["mark"]))
    elif item["kind"] == "rule":
        source = item["id"] if item["source"] == "built-in" else item["source"]
        yield _row("Rule", item["detail"], f"{item['status']}, {source}")
    elif item["kind"] == "skill":
        source = item["id"] if item["source"] in (None, "built-in") else str(item["source"])
        yield _row("Skill", item["detail"], source)
    elif item["kind"] == "adr" or item["kind"] == "lesson":
        is_marked = item["standing"] != "in force"
        status = "" if is_marked or item["status"] == "unknown" else item["status"]
        note = ", ".join(filter(None, [status, item["source"]]))
        label = item["id"] if item["kind"] == "adr" else "Lesson"
        yield _row(label, item["summary"], note, _colour(is_marked))


def _recorded(item: Item) -> Iterator[str]:
    if item["kind"] == "more":
        yield _row("", item["detail"])
    elif item["kind"] == "work":
        yield _row("Work", item["summary"], item["source"], _colour(item["mark"]))
    elif _is_entry(item):
        note = f"{_when(item['time'])}, {item['id']}"
        yield _row(item["kind"].capitalize(), item["summary"], note, _colour(item["mark"]))
        if item["live"] and item["rationale"]:
            yield _row("  because", item["rationale"])
        if item["live"]:
            yield from (_row("  not", text) for text in item["rejected"][:3])


def _is_entry(item: Item) -> TypeGuard[EntryItem]:
    return item["kind"] in ENTRY_KINDS


def _turn(item: TurnItem) -> str:
    notes = [item["mark"], item["goal"] and f"goal {item['goal']}", f"session {item['id']}"]
    note = ", ".join(filter(None, notes))
    return _row(_when(item["time"]), item["detail"], note, _colour(item["mark"]))


def _colour(mark: str | bool) -> str | None:
    return "yellow" if mark else None


def _when(time: str) -> str:
    seconds = (clock.now_ms() - (clock.parse_iso(time) or 0)) / 1000
    if not -60 < seconds < 14 * 86400:
        return time[:10]
    return "just now" if seconds < 60 else f"{clock.span(seconds)} ago"


def _dim(text: str) -> str:
    return click.style(text, dim=True)


def _row(label: str, text: str, note: str = "", colour: str | None = None) -> str:
    """A label, its text and a fainter note. On a terminal, long text wraps under itself."""
    indent = " " * (_LABEL + 2)
    width = (
        max(30, min(shutil.get_terminal_size().columns, 110) - len(indent))
        if sys.stdout.isatty()
        else 10_000
    )
    plain = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]
    lines = [click.style(line, fg=colour) if colour else line for line in plain]
    if note := strings.one_line(note):
        if len(plain[-1]) + len(note) + 4 <= width:
            lines[-1] += _dim(f"  ({note})")
        else:
            lines.append(_dim(f"({note})"))
    return f"  {label:{_LABEL - 1}} " + f"\n{indent}".join(lines)
