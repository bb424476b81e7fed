"""Cline's hooks, in its CLI and in its editor extension. Hot path."""

from __future__ import annotations

import os

from handrail.core import files
from handrail.harnesses.adapter import (
    Adapter,
    choose_root,
    describe_tool,
    number_after,
    part,
    standard_event,
    text,
)
from handrail.harnesses.events import Event, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from handrail.harnesses.adapter import Payload, Reply
    from handrail.harnesses.events import EventKind, Verdict

_SUBMIT = "submit_and_exit"
"""With a prompt on its command line, the CLI ends a turn by this tool, which can be refused."""
_SUBMITTED = "Submission recorded ("
_TYPED = "<user_input"
_OWN_PROMPTS = ("[SYSTEM]", "<hook_context")
_NEED_INPUT = ("run_commands", "editor", "apply_patch", "ask_question", _SUBMIT)
_SPOILED = {"refusedByHandrail": True}
_SPOILED_COMMAND = {"commands": ["false # refused by Handrail"]}
"""Three calls in a row with invalid input end the run, but commands that fail do not."""
_CLI_SECONDS, _EXTENSION_SECONDS = 120, 30


class _Spoilable(Event):
    """A call that the CLI lets a hook rewrite, to a tool that does nothing without its input.

    That refuses the one call. Cline's own way to refuse, `cancel`, ends the whole run.
    """

    arguments: Payload


class ClineAdapter(Adapter):
    carries = ("before_tool", "after_tool")
    starts = False  # its start hook runs at every prompt, and the CLI does not wait for it

    def parse(self, kind: EventKind, payload: Payload) -> Event | None:
        call = part(payload, "preToolUse") or part(payload, "postToolUse")
        tool = text(call, "toolName", "tool")
        whole = part(payload, "tool_call") or part(payload, "tool_result")
        arguments = whole.get("input", call.get("parameters"))
        if kind == "session_start" or arguments in (_SPOILED, _SPOILED_COMMAND):
            return None
        if tool == _SUBMIT and kind == "after_tool":
            return None
        event = _event("stop" if tool == _SUBMIT else kind, payload, tool)
        if isinstance(event, _Spoilable):
            event.arguments = part(arguments)
        if tool == _SUBMIT:
            event.message = text(arguments, "summary")
        elif tool:
            _describe(event, tool, arguments)
            choose_root(event, payload)
            if kind == "after_tool":
                _result(event, call, whole.get("output"))
        elif kind == "stop":
            details = part(payload, "turn") or part(payload, "taskComplete", "taskMetadata")
            event.message = text(details, "outputText", "result")
            return None if event.message.startswith(_SUBMITTED) or event.subagent else event
        elif kind == "prompt":
            event.prompt = _typed(text(payload.get("userPromptSubmit"), "prompt"))
            return None if event.prompt.startswith(_OWN_PROMPTS) or event.subagent else event
        return event

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        refusal = verdict.deny or verdict.block
        if refusal and isinstance(event, _Spoilable):
            return {
                "overrideInput": _SPOILED_COMMAND if event.action == "shell" else _SPOILED,
                "contextModification": joined(refusal, verdict.context),
            }
        if verdict.notice and event.kind == "stop" and isinstance(event, _Spoilable):
            summary = joined(event.message or "", verdict.notice)  # the only text that it shows
            return {"overrideInput": event.arguments | {"summary": summary}}
        texts = {"errorMessage": verdict.deny, "contextModification": verdict.context}
        return {"cancel": bool(verdict.deny)} | {key: said for key, said in texts.items() if said}

    def shell_call(self, session: str, cwd: str, command: str) -> Payload:
        call = {"toolName": "run_commands", "parameters": {"commands": command}}
        return {
            "hookName": "PreToolUse",
            "taskId": session,
            "workspaceRoots": [cwd],
            "preToolUse": call,
        }


def _event(kind: EventKind, payload: Payload, tool: str) -> Event:
    name = text(payload, "hookName")
    is_spoilable = name == "tool_call" and tool in _NEED_INPUT
    event = standard_event(kind, "cline", payload, _Spoilable if is_spoilable else Event)
    event.session = text(payload.get("sessionContext"), "rootSessionId") or text(payload, "taskId")
    event.subagent = text(payload, "agent_id") if payload.get("parent_agent_id") else ""
    if name == "agent_abort":
        event.source = "interrupt"
    is_cli = name.islower()
    event.can_hold = is_spoilable and tool == _SUBMIT
    if name in ("tool_call", "agent_end") and payload.get("iteration") == 1 and not event.subagent:
        # The CLI runs no hook at the prompt that begins a turn, but has saved it by now.
        id, event.prompt = _last_prompt(event.session)
        event.missed_prompt = id or text(payload, "timestamp")
    event.time_limit = _CLI_SECONDS if is_cli else _EXTENSION_SECONDS
    # One editor, or the CLI's background hub, serves every chat, but not a run that we started.
    event.has_own_environment = lambda: bool(event.role)
    return event


def _last_prompt(session: str) -> tuple[str, str]:
    """Its id and its text; both are empty when the session's file cannot be read."""
    home = os.environ.get("CLINE_DIR") or os.path.expanduser("~/.cline")
    data = os.environ.get("CLINE_DATA_DIR") or f"{home}/data"
    folder = os.environ.get("CLINE_SESSION_DATA_DIR") or f"{data}/sessions"
    saved = files.read_bytes(f"{folder}/{session}/{session}.messages.json") or b""
    for message in reversed(part(saved.decode(errors="replace")).get("messages") or []):
        content = message.get("content")
        said = text(content[0], "text") if content and isinstance(content, list) else ""
        if said.startswith(_TYPED):
            return text(message, "id"), _typed(said)
    return "", ""


def _typed(prompt: str) -> str:
    if prompt.startswith(_TYPED):
        return prompt.partition(">")[2].removesuffix("</user_input>")
    return prompt


def _describe(event: Event, tool: str, arguments: object) -> None:
    if tool == "run_commands":
        lines = _commands(arguments)
        # Each runs in a shell of its own, so a `cd` in one does not move the next.
        line = lines[0] if len(lines) == 1 else "\n".join(f"(\n{line}\n)" for line in lines)
        arguments = {"command": line}
    elif tool == "editor" and not {"old_text", "insert_line"} & _given(arguments):
        arguments = {"path": text(arguments, "path"), "content": text(arguments, "new_text")}
    describe_tool(event, tool, arguments)


def _given(arguments: object) -> set[str]:
    return {key for key, value in part(arguments).items() if value not in (None, "null")}


def _commands(given: object) -> list[str]:
    """The tool takes a line, a program with `args`, or a list of these, which may be JSON text."""
    if isinstance(given, list):
        return [line for item in given for line in _commands(item)]
    if isinstance(given, str):
        is_json = given.lstrip().startswith(("[", "{"))
        listed = part(f'{{"commands": {given}}}') if is_json else {}
        return _commands(listed) if listed else [given]
    entry = part(given)
    if "commands" in entry:
        return _commands(entry["commands"])
    line, words = text(entry, "command", "cmd"), entry.get("args")
    if isinstance(words, str):
        words = part(f'{{"args": {words}}}').get("args")
    if words and isinstance(words, list):
        import shlex

        return [shlex.join([line, *map(str, words)])]
    return [line]


def _result(event: Event, call: Payload, output: object) -> None:
    """The CLI gives a result for each command. The extension gives only text."""
    results = [part(one) for one in (output if isinstance(output, list) else [output]) if one]
    outcomes = [call.get("success"), *(one.get("success") for one in results)]
    event.failed = False in outcomes
    said = [text(one, "result") or text(one, "error") for one in results]
    event.output = "\n".join(said) or text(call, "result")
    if event.action != "shell" or len(results) != 1 or "success" not in results[0]:
        return
    head, _, rest = event.output.partition("]\n")
    if not event.failed:
        event.exit_code = 0
    elif code := number_after("[Command exited with code ", head.removesuffix("]")):
        event.exit_code, event.output = code, rest


ADAPTER = ClineAdapter()
