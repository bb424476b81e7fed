"""`mcp`."""

from __future__ import annotations

import click

from handrail.cli import common
from handrail.core import extras, strings
from handrail.mcp import tools


@common.command("mcp")
@click.option("--list", "only_list", is_flag=True, help="Print the tools instead of serving them.")
def mcp(only_list: bool) -> common.Reply | None:
    """Serve tools over MCP, on standard input and output. All but `remember` only read."""
    if only_list:
        rows = [
            [name, ", ".join(action.command for action in tool.actions.values())]
            for name, tool in tools.TOOLS.items()
        ]
        text = strings.columns([["TOOL", "ANSWERS AS"], *rows])
        return common.Reply({"tools": tools.listing()}, text)
    extras.require("mcp", "mcp")
    from handrail.mcp import server  # needs the extra

    server.serve()
    return None
