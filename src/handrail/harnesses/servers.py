"""Where each harness reads a project's MCP servers, and our entry there."""

from __future__ import annotations

from typing import Any, NamedTuple

NAME = "handrail"
_PLAIN = {"command": "handrail", "args": ["mcp"]}


class Registry(NamedTuple):
    files: tuple[str, ...]
    """The first that exists is used, else the last."""
    key: str
    entry: dict[str, Any]


_SHARED = Registry((".mcp.json",), "mcpServers", _PLAIN)
REGISTRIES = {
    "claude": _SHARED,
    "copilot": _SHARED,
    # Unattended, Codex cancels a call that is not approved in advance. Our tools only read.
    # It also drops, without a word, a server that is slow to start on a busy machine.
    "codex": Registry(
        (".codex/config.toml",),
        "mcp_servers",
        _PLAIN | {"default_tools_approval_mode": "approve", "startup_timeout_sec": 60},
    ),
    "gemini": Registry((".gemini/settings.json",), "mcpServers", _PLAIN),
    "opencode": Registry(
        ("opencode.jsonc", "opencode.json"),
        "mcp",
        {"type": "local", "command": ["handrail", "mcp"]},
    ),
    "cursor": Registry((".cursor/mcp.json",), "mcpServers", _PLAIN),
}


def is_ours(entry: object) -> bool:
    """Whether it starts our server, whatever else the user has set in it."""
    if not isinstance(entry, dict):
        return False
    started = (entry.get("command"), entry.get("args"))
    return started in (("handrail", ["mcp"]), (["handrail", "mcp"], None))
