"""Serving the tools over standard input and output.

Each call runs the command itself in a process of its own. Its answer is then the command line's
by construction, it sees the files as they are now, and a cancelled call really stops.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from handrail.code.index import CodeIndex
from handrail.core import repo, strings
from handrail.core.errors import HandrailError
from handrail.core.version import VERSION
from handrail.mcp import tools


def _require_warm_index() -> None:
    with CodeIndex(repo.require(), build=False):
        pass


async def _answer(tool: str, given: Mapping[str, object], session: object) -> Mapping[str, object]:
    """The command's JSON, which is passed on unread."""
    call = tools.call(tool, given)
    if call.needs_index:
        await anyio.to_thread.run_sync(_require_warm_index)
    # A harness may name the session in each call, and not in the environment.
    named = {"HANDRAIL_SESSION": session} if isinstance(session, str) else {}
    # -P keeps the project's own modules from standing in for ours.
    command = [sys.executable, "-P", "-m", "handrail", "--json", *call.arguments]
    stdin = call.stdin.encode(errors="replace") or b"\n"
    done = await anyio.run_process(command, input=stdin, check=False, env=named | os.environ)
    try:
        return dict(json.loads(done.stdout))
    except ValueError:
        said = done.stderr.decode(errors="replace")[-500:].strip() or f"exit {done.returncode}"
        message = f"`{tool}` gave no answer: {said}"
        raise HandrailError("unexpected", message, hint="Run `handrail doctor`.") from None


async def _call(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
    if params.name not in tools.TOOLS:
        name, known = strings.one_line(params.name, 80), ", ".join(tools.TOOLS)
        raise MCPError(types.INVALID_PARAMS, f"There is no tool `{name}`. Use {known}.")
    try:
        session = dict(params.meta or {}).get("sessionId")
        data = await _answer(params.name, params.arguments or {}, session)
    except HandrailError as error:
        data = error.as_json()
    # A check that has findings is an answer, and not an error.
    return types.CallToolResult(
        content=[types.TextContent(text=json.dumps(data, separators=(",", ":")))],
        structured_content=dict(data),
        is_error="error" in data and "exitCode" in data,
    )


async def _list(_context: object, _params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(t) for t in tools.listing()])


def serve() -> None:
    server = Server(
        "handrail",
        version=VERSION,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=_list,
        on_call_tool=_call,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
