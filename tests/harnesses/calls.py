"""Hook calls in each harness's own shape, and what its replies mean."""

import json
from pathlib import Path

from handrail.harnesses.catalogue import HOOKS
from tests.support import BIN

PAYLOADS = Path(__file__).with_name("payloads")


def recorded(name, root="/repo"):
    """A payload captured from the real program, moved to `root`."""
    text = (PAYLOADS / f"{name}.json").read_text()
    return json.loads(text.replace('"/repo', json.dumps(str(root))[:-1]))


_TOOLS = {
    "claude": ("Bash", "Write", "Read", "file_path"),
    "codex": ("Bash", "apply_patch", "view_image", "path"),
    "gemini": ("run_shell_command", "write_file", "read_file", "file_path"),
    "opencode": ("bash", "write", "read", "filePath"),
    "copilot": ("bash", "create", "view", "path"),
    "cursor": ("Shell", "Write", "Read", "file_path"),
    "windsurf": ("run_command", "write_code", "read_code", "file_path"),
    "cline": ("execute_command", "write_to_file", "read_file", "path"),
    "augment": ("launch-process", "save-file", "view", "path"),
}


def tool_call(harness, cwd, action, target, when="pre"):
    """`action` is shell, edit or read; `target` is the command or the path."""
    tool = _TOOLS[harness][("shell", "edit", "read").index(action)]
    key = "command_line" if harness == "windsurf" else "command"
    arguments = {key if action == "shell" else _TOOLS[harness][3]: target}
    if tool == "apply_patch":
        arguments = {"command": f"*** Begin Patch\n*** Add File: {target}\n+x\n*** End Patch\n"}
    named, cwd = {"tool_name": tool, "tool_input": arguments}, str(cwd)
    editor = {"conversation_id": "s1", "workspace_roots": [cwd]} | named
    return {
        "opencode": {"cwd": cwd, "input": {"tool": tool, "sessionID": "s1", "args": arguments}},
        "copilot": {"cwd": cwd, "sessionId": "s1", "toolName": tool, "toolArgs": arguments},
        "cursor": editor,
        "augment": editor,
        "windsurf": {
            "agent_action_name": f"{when}_{tool}",
            "trajectory_id": "s1",
            "tool_info": arguments | {"cwd": cwd},
        },
        "cline": {
            "hookName": f"{when.title()}ToolUse",
            "taskId": "s1",
            "workspaceRoots": [cwd],
            f"{when}ToolUse": {"toolName": tool, "parameters": arguments},
        },
    }.get(harness, {"session_id": "s1", "cwd": cwd} | named)


def call_hook(project, event, harness, payload, env=None):
    """The reply, from an entry of `harness`. A handler that failed fails the test."""
    argv = (BIN / "handrail-hook", event, "--harness", harness)
    done = project.execute(*argv, stdin=json.dumps(payload), env=env)
    assert done.err == ""
    return done.json


def installed_line(project, harness, event):
    """The shell line exactly as it stands in the harness's settings."""
    hooks = HOOKS[harness]
    name = next(name for name, ours in hooks.events.items() if ours == event)
    if hooks.form == "scripts":
        return project.read(f"{hooks.file}/{name}")
    listed = json.loads(project.read(hooks.file))["hooks"][name]
    return hooks.line_of(next(hooks.our_entries(listed))[1])


def denial(harness, done):
    """The reason, if this harness would take the answer as a denial that has one."""
    if harness == "windsurf":
        return done.err if done.code == 2 else ""
    assert done.code == 0
    reply = done.json
    decision, value, reason = {
        "gemini": ("decision", "deny", "reason"),
        "cursor": ("permission", "deny", "agent_message"),
        "cline": ("cancel", True, "errorMessage"),
    }.get(harness, ("permissionDecision", "deny", "permissionDecisionReason"))
    if harness in ("claude", "codex", "augment"):
        reply = reply.get("hookSpecificOutput", {})
    return reply[reason] if reply.get(decision) == value else ""
