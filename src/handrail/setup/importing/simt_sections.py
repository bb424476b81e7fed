"""simt's `plans`, `local` and exempt files, whose shapes are not those of our sections. Pure."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from handrail.core import patterns
from handrail.core.errors import Refused

RESEARCH = "docs/research"
"""simt looks for trackers here too, unless it is told its folders."""

_TEXT_FILES = ("**/*.md", "**/*.txt", "docs/**")
_FOLDERS = {"plans": "folder", "reviews": "reviews"}
_COLUMNS = {"state": "state", "depends": "dependencies", "title": "title", "evidence": "evidence"}
_STATES = {
    "queued": "Queued",
    "in-progress": "In progress",
    "complete": "Complete",
    "accepted": "Accepted",
}
_ROLES = {"chat": ("endpoint", "model"), "embed": ("embed_endpoint", "embed_model")}


@dataclass
class Converted:
    values: dict[str, Any] = field(default_factory=dict)
    """By dotted key of `handrail.toml`."""
    left: list[str] = field(default_factory=list)
    """simt's keys that have no counterpart."""

    def rest(self, name: str, value: Any, *handled: str) -> dict[str, Any]:
        """A table, with its keys that are not handled noted as left."""
        if value is not None and not isinstance(value, dict):
            self.left.append(name)
        self.left += [f"{name}.{key}" for key in table(value) if key not in handled]
        return table(value)


def convert(manifest: dict[str, Any], *, has_research: bool) -> Converted:
    found = Converted()
    handled = ("$comment", "name", "directories", "id", "columns", "states", "ready")
    plans = found.rest("plans", manifest.get("plans"), *handled)
    _folders(found, plans.get("directories"))
    if has_research and not plans.get("directories"):
        found.values["plans.more_folders"] = [RESEARCH]
    ids = found.rest("plans.id", plans.get("id"), "headers", "pattern")
    try:
        patterns.compile_user(str(ids.get("pattern") or ""))
        found.values["plans.id_pattern"] = ids.get("pattern")
    except Refused:
        found.left.append("plans.id.pattern")
    columns = found.rest("plans.columns", plans.get("columns"), *_COLUMNS)
    found.values["plans.columns.id"] = ids.get("headers")
    found.values |= {f"plans.columns.{new}": columns.get(old) for old, new in _COLUMNS.items()}
    _states(found, plans.get("states"), plans.get("ready") or "queued")
    _local(found, manifest.get("local"))
    limits = table(table(manifest.get("limits")).get("fileLines"))
    exempt = [*texts(limits.get("generated")), *texts(limits.get("exclude"))]
    exempt += _TEXT_FILES if limits.get("excludeTextFiles") else ()
    found.values["limits.file_lines.generated"] = exempt
    return found


def _folders(found: Converted, directories: Any) -> None:
    """A folder of another kind takes the place that is still free."""
    free = dict(_FOLDERS)
    listed = [table(entry) for entry in _items(directories)]
    for entry in sorted(listed, key=lambda entry: str(entry.get("kind")) not in _FOLDERS):
        if free:
            key = free.pop(str(entry.get("kind")), "") or free.pop(next(iter(free)))
            found.values[f"plans.{key}"] = entry.get("path")
        else:
            found.values.setdefault("plans.more_folders", []).append(entry.get("path"))


def _states(found: Converted, states: Any, ready: Any) -> None:
    """Its states are known by the part they play, since their ids can be anything."""
    unblocks: list[str] = []
    for state in map(table, _items(states)):
        if state.get("id") == ready:
            ours = "Queued"
        elif state.get("role") == "started":
            ours = "In progress"
        elif state.get("satisfies"):
            ours = "Accepted" if unblocks or state.get("id") == "accepted" else "Complete"
        else:
            ours = _STATES.get(str(state.get("id")), "")
        if not ours or f"plans.states.{ours}" in found.values:
            found.left.append(f"the plan state {state.get('id')}")
            continue
        words = texts([state.get("write"), *_items(state.get("read")), state.get("id")])
        found.values[f"plans.states.{ours}"] = [*dict.fromkeys(words)]
        if state.get("satisfies"):
            unblocks.append(ours)
    found.values["plans.unblocks"] = unblocks


def _local(found: Converted, local: Any) -> None:
    """A key stays behind, in a URL too: `handrail.toml` is committed."""
    roles = found.rest("local", local, *_ROLES)
    for role, (endpoint, model) in _ROLES.items():
        server = found.rest(f"local.{role}", roles.get(role), "url", "model")
        url = str(server.get("url") or "").strip().rstrip("/")
        if re.search(r"//[^/]*@|\?", url):
            found.left.append(f"local.{role}.url")
        elif url:
            found.values[f"local.{endpoint}"] = url.removesuffix("/v1") + "/v1"
            found.values[f"local.{model}"] = server.get("model")


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def texts(value: Any) -> list[str]:
    return [item for item in _items(value) if isinstance(item, str)]


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
