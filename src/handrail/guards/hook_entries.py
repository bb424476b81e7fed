"""Handrail's hook entries in other programs' files, known by content and not by file name.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import fastjson, files
from handrail.core.errors import HandrailError
from handrail.edits.regions import HASH
from handrail.guards.breach import Breach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from handrail.harnesses.events import Edit, Event

_CALLS = ("handrail-hook", "handrail_hook", "handrail agent-hook", "handrail git-hook")
_PLUGIN = "handrail@handrail"
_SETTINGS = (".json", ".jsonc", ".toml")
_SIGNATURE = "Written by `handrail"
_OUR_VARIABLES = ("handrail_", "simt_allow", "simt_session", "agent_journal_root")
_DEEPEST = 3
"""How far below a tool's dot folder its hook files lie."""
_LET_RUN = "Let the hook run, and fix what it reports."
_KEEP = "Change the rest of the file with your edit tool, and leave Handrail's part as it is."


def breach(
    edit: Edit, shown: str, real: str, before: str, after: str | None, in_git: bool
) -> Breach | None:
    if in_git and os.path.basename(real) in ("config", "config.worktree"):
        if after is None or _lines_with(before, "hookspath") != _lines_with(after, "hookspath"):
            remedy = "Use `git config` for other settings."
            return Breach(
                "no-verify", f"this can point {shown} away from git's hooks", remedy, shown
            )
        return None
    is_script = before.startswith("#!") and "/git-hook" in before
    is_near_dot = any(name.startswith(".") for name in shown.split("/")[-_DEEPEST - 1 :])
    if not (in_git or is_script or is_near_dot or "lefthook" in shown or _is_users(shown, before)):
        return None
    if _calls_us(before) and not _keeps_entries(real, before, after):
        what = f"this {'removes' if edit.deletes else 'can change'} Handrail's hooks in {shown}"
        return Breach("self", what, _KEEP, shown)
    is_git_hook = in_git and "/hooks" in os.path.dirname(real)[-11:] and before.startswith("#!")
    if is_git_hook and not after and not real.endswith(".sample"):
        return Breach("no-verify", f"this can disable the git hook {shown}", _LET_RUN, shown)
    if real.endswith(_SETTINGS) and after and (added := _switches(real, after)):
        added -= _switches(real, before)
        if added and (os.path.isabs(shown) or _is_beside_entries(real)):
            what = f"`{min(added)}` in {shown} would switch hooks off or lift a guard"
            return Breach("self", what, "Leave that setting out.", shown)
    return None


def may_hide_switch(event: Event, path: str) -> bool:
    """For a shell line whose result is unknown: whether it speaks of a switch, beside our hooks."""
    text = event.command.lower()
    named = ("disable" in text and "hook" in text) or any(v in text for v in _OUR_VARIABLES)
    return (
        named and path.lower().endswith(_SETTINGS) and _is_beside_entries(event.repo.spelled(path))
    )


def _calls_us(text: str) -> bool:
    return any(call in text for call in _CALLS) or "id: handrail" in text or _PLUGIN in text


def _is_users(shown: str, text: str) -> bool:
    """A variable or a link may put the user-level entries in any folder."""
    return os.path.isabs(shown) and shown.endswith(_SETTINGS) and " --scope user " in text


def _lines_with(text: str, word: str) -> list[str]:
    return [line.strip() for line in text.lower().split("\n") if word in line]


def _is_beside_entries(real: str) -> bool:
    folder = os.path.dirname(real)
    places = [path for path in (folder, os.path.join(folder, "hooks")) if os.path.isdir(path)]
    paths = [entry.path for place in places for entry in os.scandir(place)]
    return any(_calls_us(files.read_if_small(path)) for path in paths if path.endswith(_SETTINGS))


def _keeps_entries(real: str, before: str, after: str | None) -> bool:
    if after is None:
        return False
    if real.endswith(_SETTINGS) and (old := _parse(real, before)) is not None:
        kept = list(_entries(_parse(real, after), ()))
        return all(entry in kept for entry in _entries(old, ()))
    if _SIGNATURE in before[:300] and "handrail:begin" not in before:
        return after == before
    old_lines, new_lines = _ours_and_exits(before), _ours_and_exits(after)
    return all(line in new_lines and new_lines[line] <= exits for line, exits in old_lines.items())


def _ours_and_exits(text: str) -> dict[str, int]:
    """Each line of ours in a script, with how many ways out stand before it."""
    found: dict[str, int] = {}
    exits, in_region = 0, False
    for line in text.split("\n"):
        in_region = line == HASH.begin or (in_region and line != HASH.end)
        if in_region or _calls_us(line) or line.endswith("# handrail"):
            found.setdefault(line.strip(), exits)
        exits += line.startswith(("exit", "exec ", "return"))
    return found


def _parse(real: str, text: str) -> Any:
    """None when no program could read it either."""
    try:
        if real.endswith(".toml"):
            import tomllib

            return tomllib.loads(text)
        try:
            return fastjson.loads(text)
        except ValueError:
            from handrail.edits import jsonc

            return jsonc.Document(text, real).get([])
    except (ValueError, RecursionError, HandrailError):
        return None


def _entries(value: Any, place: tuple[object, ...]) -> Iterator[object]:
    """Each object that calls us, with its event's keys and its group's matcher."""
    if isinstance(value, list):
        for item in value:
            yield from _entries(item, place)
    elif isinstance(value, dict):
        plain = {key: item for key, item in value.items() if not isinstance(item, (dict, list))}
        if any(isinstance(item, str) and _calls_us(item) for item in plain.values()):
            yield place, value
        if plain.get(_PLUGIN) is True:
            yield place, _PLUGIN
        group = plain if len(place) > 2 else value.get("version")
        for key, item in value.items():
            yield from _entries(item, (*place, key, group))


def _switches(real: str, text: str) -> set[str]:
    lowered = text.lower()
    if not any(word in lowered for word in ("hook", _PLUGIN, "\\u", *_OUR_VARIABLES)):
        return set()
    return {name for name, value in _leaves(_parse(real, text), "") if _is_switch(name, value)}


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{name}.{key}" if name else key)
    else:
        yield name, value


def _is_switch(name: str, value: Any) -> bool:
    last = name.lower().rpartition(".")[2]
    if last.startswith(_OUR_VARIABLES):
        return True
    if last == _PLUGIN:
        return value is False
    if "hook" not in name.lower():
        return False
    if isinstance(value, list):
        return "disable" in last and "handrail" in str(value)
    if "disable" in last or last.endswith("only"):
        return bool(value)
    return value is False and ("enable" in last or last.endswith("hooks"))
