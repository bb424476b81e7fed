"""`recall`'s answer for people, with times by the local clock."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from handrail.core import clock, strings
from handrail.orient.recall import past_session
from handrail.orient.recall.answer import Recalled
from handrail.orient.recall.items import Check, Item

_INDENT = "    "


def render(recalled: Recalled, dim: Callable[[str], str]) -> str:
    found = recalled["items"]
    if not found:
        about = "" if recalled["byDay"] else f' about "{strings.one_line(recalled["query"], 100)}"'
        when = f" since {clock.local(recalled['since'])}" if recalled["since"] else ""
        is_a_date = recalled["byDay"] and recalled["query"].strip()
        return f"Nothing recorded{about}{' for that time' if is_a_date else when}."
    if not recalled["byDay"]:
        return "\n".join([_block(item, dim) for item in found])
    days = [
        "\n".join([f"## {day}", *(_block(item, dim) for item in of_day)])
        for day, of_day in groupby(found, lambda item: clock.local(item["time"] or "")[:10])
    ]
    more = ["There is more: raise --limit, or shorten --since."] if recalled["more"] else []
    return "\n\n".join(days + more)


def _block(item: Item, dim: Callable[[str], str]) -> str:
    lines = [past_session.line(message) for message in item.get("messages", [])[1:]]
    files, checks = item.get("files", []), item.get("checks", [])
    if files and item["kind"] != "change":
        more = f" and {item['fileCount'] - 5} more" if files[5:] else ""
        lines.append(f"Changed: {', '.join(files[:5])}{more}")
    if checks or files:
        said = "; ".join(map(_outcome, sorted(checks, key=lambda check: check["passed"])[:3]))
        lines.append(f"Checks then: {said or 'none is known on that content'}")
    if gone := item.get("takenBack"):
        is_all = set(files) <= set(gone) and files[1:]
        lines.append(f"Rewound since: {'each of those' if is_all else strings.some(gone, 5)}")
    when = clock.local(item["time"] or "")
    harness, branch = item.get("harness"), item.get("branch")
    facts = [
        item["kind"],
        when[:10] if item["standing"] else when,
        None if harness == "other" else harness,
        branch and f"on {branch}",
        item["source"],
    ]
    source = dim(strings.one_line(" · ".join(filter(None, facts))))
    return f"\n{_INDENT}".join([item["detail"], *map(strings.one_line, lines), source])


def _outcome(check: Check) -> str:
    command, tests = strings.code(strings.one_line(check["cmd"], 80)), check["tests"]
    counts = [(tests["failed"], "failed"), (tests["passed"], "passed")] if tests else []
    counted = ", ".join(f"{number} {word}" for number, word in counts if number)
    return f"{command} {'passed' if check['passed'] else 'failed'}" + f" ({counted})" * bool(
        counted
    )
