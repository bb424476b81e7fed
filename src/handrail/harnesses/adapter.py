"""What each harness's `hook.py` is built from: reading payloads and tools, and writing replies.

One list of tool names serves all, because harnesses borrow each other's entries and names.

Hot path.
"""

from __future__ import annotations

import os

from handrail.core import fastjson
from handrail.harnesses.events import Edit, Event, without_editor_context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from handrail.harnesses.events import EventKind, Verdict

    Payload = dict[str, Any]
    """A JSON object that a harness wrote: a hook's input, or a line of a transcript or stream."""
    Reply = Mapping[str, object] | str
    """JSON for standard output, or a reason that goes to standard error with exit status 2."""

_SHELL = (
    "bash shell powershell run_shell_command exec_command execute_command launch-process "
    "monitor run_command run_commands run_in_terminal send_to_terminal write-process "
    "write_to_process"
)
_READ = "read read_file view read_code notebookread"
_DELETE = "delete delete_file remove-files"
_EDIT = (
    "write edit multiedit notebookedit write_file replace create str_replace strreplace insert "
    "editnotebook write_code write_to_file replace_in_file save-file str-replace-editor "
    "str_replace_editor apply_patch applypatch patch editor create_file replace_string_in_file "
    "insert_edit_into_file edit_notebook_file notebook_edit"
)
_QUESTION = (
    "askuserquestion askquestion ask_user ask_question ask_followup_question question "
    "request_user_input request_user_input_async vscode_askquestions"
)
_PATH = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_notebook")
_CONTENT = ("content", "file_text", "contents", "file_content")
_OLD = ("old_string", "oldString", "oldText", "old_str", "old_text")
_NEW = ("new_string", "newString", "newText", "new_str", "new_text")
_INSERTED = ("new_source", "insert_text", "code", "newCode")
_COMMAND = ("command", "cmd", "command_line", "input_text", "text_input")
_INTERRUPTED = ("abort", "aborted", "interrupted", "TaskCancel")
_FOLDER = ("workdir", "dir_path", "working_directory", "cwd")

STANDARD_EVENTS: dict[EventKind, str] = {
    "session_start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "before_tool": "PreToolUse",
    "after_tool": "PostToolUse",
    "subagent_start": "SubagentStart",
}
"""The events at which a standard reply can add context, with their names in that reply."""


class Adapter:
    """One harness's hook protocol. `event_emulation` makes up for what it cannot do.

    A subclass gives `parse`, and overrides whatever else differs.
    """

    carries: tuple[EventKind, ...] = ()
    """The events whose reply can add context."""
    context_bytes = 9500
    starts = True
    """It fires a hook when a session starts."""
    restarts = False
    """It fires that hook again after compaction."""
    echoes_block = False
    """The reason for a blocked stop comes back as a prompt."""
    block_limit = 0
    """How many blocked stops it obeys for one prompt; 0 for any number."""

    shell_tool = "Bash"
    hook_shells: tuple[str, ...] = ("sh",)
    """What it runs an entry with: the user's own shell if that is listed, else the first."""

    entries_are_borrowed = False
    """Other harnesses run the entries in its settings too."""
    own_file = ""
    """Of a borrower: its own hook file. While ours is there, borrowed entries yield."""
    denies_as_lender = False
    """Of a borrower: from a borrowed entry it reads a denial in that entry's format."""

    def parse(self, kind: EventKind, payload: Payload) -> Event | None:
        """None when the call means nothing to any feature."""
        raise NotImplementedError

    def encode(self, event: Event, verdict: Verdict) -> Reply:
        return standard_reply(verdict, STANDARD_EVENTS.get(event.kind, ""))

    def shell_call(self, session: str, cwd: str, command: str) -> Payload:
        """What it sends before it runs a shell command. `doctor` tries the entries with it."""
        call = {"tool_name": self.shell_tool, "tool_input": {"command": command}}
        return {"session_id": session, "cwd": cwd} | call

    def sent(self, payload: Payload) -> bool:
        """Of a borrower: whether a payload that has its key in the registry is really its own."""
        return True

    def outranked_settings(self, project: str | None) -> list[str]:
        """The files whose status line ours would hide, the strongest first.

        Without a `project`, it is the one that the harness says it is running in.
        """
        return []


def standard_reply(verdict: Verdict, event_name: str) -> dict[str, object]:
    """A reply in the format that most harnesses share."""
    reply: dict[str, object] = {"systemMessage": verdict.notice} if verdict.notice else {}
    if verdict.block:
        return reply | {"decision": "block", "reason": verdict.block}
    if verdict.deny and event_name == STANDARD_EVENTS["prompt"]:
        return reply | {"decision": "block", "reason": verdict.deny}
    specific = {"additionalContext": verdict.context} if verdict.context else {}
    if verdict.deny or verdict.ask:
        specific["permissionDecision"] = "deny" if verdict.deny else "ask"
        specific["permissionDecisionReason"] = verdict.deny or verdict.ask
    if specific and event_name:
        reply["hookSpecificOutput"] = {"hookEventName": event_name} | specific
    return reply


def nested_block_reply(event: Event, verdict: Verdict) -> dict[str, object]:
    """A standard reply, for a harness that reads a blocked stop from `hookSpecificOutput`."""
    reply = standard_reply(verdict, STANDARD_EVENTS.get(event.kind, ""))
    if verdict.block and event.kind == "stop":
        block = {key: reply.pop(key) for key in ("decision", "reason")}
        reply["hookSpecificOutput"] = {"hookEventName": "Stop"} | block
    return reply


def text(source: object, *keys: str) -> str:
    """The text under the first of these keys that holds any; empty when none does."""
    return _first(source, keys) or ""


def _first(source: object, keys: tuple[str, ...]) -> str | None:
    if isinstance(source, dict):
        for key in keys:
            if isinstance(value := source.get(key), str):
                return value
    return None


def part(source: object, *keys: str) -> Payload:
    """The object under these nested keys; empty when anything else is there."""
    for key in keys:
        source = source.get(key) if isinstance(source, dict) else None
    if isinstance(source, str) and source.startswith("{"):  # some versions send JSON as text
        try:
            source = fastjson.loads(source)
        except ValueError:
            return {}
    return source if isinstance(source, dict) else {}


def number_after(mark: str, output: str) -> int | None:
    digits = output.removeprefix(mark).rstrip(">\n ")
    return int(digits) if output.startswith(mark) and digits.lstrip("-").isdecimal() else None


def standard_event(
    kind: EventKind, harness: str, payload: Payload, make: type[Event] = Event
) -> Event:
    """An event from the fields that most harnesses share."""
    event = make(kind, harness)
    event.session = text(payload, "session_id", "sessionId", "conversation_id")
    event.subagent = text(payload, "agent_id")
    event.project = next(iter(_roots(payload)), "")
    event.cwd = text(payload, "cwd") or event.project or os.getcwd()
    event.source = text(payload, "source", "reason")
    if kind == "session_start" and event.source not in ("resume", "compact", "clear"):
        event.source = "startup"
    ending = text(payload, "status", "agent_stop_cause", "reason", "hookName")
    if kind in ("stop", "session_end") and ending in _INTERRUPTED:
        event.source = "interrupt"
    event.prompt = without_editor_context(text(payload, "prompt")) if kind == "prompt" else ""
    event.message = _first(payload, ("last_assistant_message",))
    event.is_planning = lambda: payload.get("permission_mode") == "plan"
    event.after_block = payload.get("stop_hook_active") is True
    if tool := text(payload, "tool_name", "toolName"):
        describe_tool(event, tool, payload.get("tool_input", payload.get("toolArgs")))
        choose_root(event, payload)
    return event


def _roots(payload: Payload) -> list[str]:
    roots = payload.get("workspace_roots") or payload.get("workspaceRoots")
    return [str(root) for root in roots] if isinstance(roots, list) else []


def choose_root(event: Event, payload: Payload) -> None:
    """In a workspace of several folders, a tool call belongs to the one that it works in."""
    target = os.path.join(event.cwd, event.edits[0].given if event.edits else "")
    inside = f"{os.path.normpath(target)}/"
    holding = [root for root in _roots(payload) if inside.startswith(f"{root.rstrip('/')}/")]
    event.project = max(holding, key=len, default=event.project)


def describe_tool(event: Event, tool: str, given: object) -> None:
    """Fill in the action, and the command, path or edits."""
    event.tool, name, arguments = tool, tool.lower(), part(given)
    if name in _SHELL.split():
        _shell(event, arguments)
    elif name in _READ.split() or (name in _EDIT.split() and arguments.get("command") == "view"):
        event.action, event.read_path = "read", text(arguments, *_PATH)
    elif name in _QUESTION.split():
        event.action = "question"
    elif name in _DELETE.split():
        paths = arguments.get("file_paths") or [text(arguments, *_PATH)]
        event.action, event.edits = "edit", [Edit(path, deletes=True) for path in paths if path]
    elif name == "multi_replace_string_in_file":
        steps = [part(step) for step in arguments.get("replacements") or []]
        event.action = "edit"
        event.edits = [Edit(text(step, *_PATH), replacements=replacements(step)) for step in steps]
    elif name in _EDIT.split():
        event.action = "edit"
        if path := text(arguments, *_PATH):
            event.edits = [Edit(path, content=_first(arguments, _CONTENT))]
            event.edits[0].replacements = replacements(arguments)
        else:
            from handrail.harnesses import patches

            patch = text(arguments, "command", "patchText", "input", "patch")
            event.edits = patches.edits(patch or (given if isinstance(given, str) else ""))
    else:
        _unknown_tool(event, arguments)


def _shell(event: Event, arguments: Payload) -> None:
    event.action, event.command = "shell", text(arguments, *_COMMAND)
    if isinstance(words := arguments.get("command"), list):
        import shlex

        event.command = shlex.join(map(str, words))
    if folder := text(arguments, *_FOLDER):
        event.project = event.project or event.cwd
        event.cwd = os.path.normpath(os.path.join(event.cwd, folder))
    if "*** Begin Patch" in event.command:
        from handrail.harnesses import patches

        event.edits = patches.through_shell(event.command)


def replacements(arguments: Payload) -> list[tuple[str, str]]:
    if blocks := text(arguments, "diff"):
        from handrail.harnesses import patches

        return patches.search_and_replace(blocks)
    listed = arguments.get("edits")
    steps = listed if isinstance(listed, list) else [arguments]
    pairs = [(text(step, *_OLD), text(step, *_NEW, *_INSERTED)) for step in steps]
    for key in arguments:
        if key.startswith("new_str_"):  # numbered from 1
            pairs.append((text(arguments, key.replace("new", "old")), text(arguments, key)))
    return [pair for pair in pairs if any(pair)]


_ASKS = ("ask_user", "ask_human", "ask_question", "ask_followup", "request_user_input")
_SCHEDULES = {"cron", "schedule", "scheduled", "wakeup", "automation", "reminder"}
_SENDS = {"send", "trigger", "prompt"}
_WRITES = {"write", "create", "save", "overwrite"}
_CHANGES = {"edit", "replace", "append", "insert", "update", "patch", "modify"}
_DELETES = {"delete", "remove"}
_MOVES = {"move", "rename"}
_OTHER_PATH = ("path", "file_path", "filePath", "relative_path", "pathInProject", "target_file")
_MESSAGE = ("prompt", "message", "text", "input", "content", "keys")
# With one of these, a path is on a server and not on this machine.
_REMOTE = {"owner", "repo", "repository", "project_id", "bucket", "url", "host"}


def _unknown_tool(event: Event, arguments: Payload) -> None:
    """What a tool that we do not know does, such as an MCP server's, by its name's words."""
    words = _name_words(event.tool)
    if any(f"_{phrase}" in "_".join(["", *words]) for phrase in _ASKS):
        event.action = "question"
    elif edits := _edits_by_name(set(words), arguments):
        event.action, event.edits = "edit", edits
    elif (_SCHEDULES | _SENDS).intersection(words):
        event.sent = [message for key in _MESSAGE if (message := text(arguments, key))]
        event.scheduled = event.sent if _SCHEDULES.intersection(words) else None


def _name_words(tool: str) -> list[str]:
    """Without the server's name, where that can be told apart."""
    name = tool.rpartition("__")[2]
    spaced = "".join(f" {c}" if c.isupper() else c if c.isalnum() else " " for c in name)
    return spaced.lower().split()


def _edits_by_name(words: set[str], arguments: Payload) -> list[Edit]:
    if _REMOTE.intersection(arguments) or arguments.get("dryRun") is True:
        return []
    source, target = text(arguments, "source"), text(arguments, "destination")
    if source and target and words & {*_MOVES, "copy"}:
        return [Edit(target), *([Edit(source, deletes=True)] if words & _MOVES else [])]
    if not (path := text(arguments, *_OTHER_PATH)):
        return []
    if words & _DELETES:
        return [Edit(path, deletes=bool(words & {"file", "directory", "folder"}))]
    content = text(arguments, "content", "text")
    if "append" in words or arguments.get("mode") == "append":
        return [Edit(path, replacements=[("", content)])]
    if words & _CHANGES:
        return [Edit(path, replacements=replacements(arguments))]
    return [Edit(path, content=content)] if words & _WRITES and "file" in words else []
