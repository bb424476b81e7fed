"""Cline's payloads, in the shapes that its CLI sends and that its extension's source gives."""

import json

import pytest

from handrail.harnesses import registry
from handrail.harnesses.events import Verdict
from tests.harnesses.calls import call_hook

CLINE = registry.adapter("cline")
PUSH = "git push --force origin main"


def from_cli(name, root="/repo", **fields):
    who = {"agent_id": "agent_1", "parent_agent_id": None, "taskId": "conv_1"}
    where = {"sessionContext": {"rootSessionId": "s1"}, "workspaceRoots": [str(root)]}
    return {"hookName": name, "iteration": 2} | who | where | fields


def tool_call(tool, given, **fields):
    call = {"tool_call": {"name": tool, "input": given}, "preToolUse": {"toolName": tool}}
    return from_cli("tool_call", **call, **fields)


def from_extension(tool, **parameters):
    as_text = {k: v if isinstance(v, str) else json.dumps(v) for k, v in parameters.items()}
    call = {"toolName": tool, "parameters": as_text}
    return {"hookName": "PreToolUse", "taskId": "s1", "preToolUse": call}


@pytest.mark.parametrize(
    ("given", "line"),
    [
        ({"commands": ["ls"]}, "ls"),
        ({"commands": "ls"}, "ls"),
        ({"commands": '["ls"]'}, "ls"),
        ({"commands": "[ -e a ] && ls"}, "[ -e a ] && ls"),
        ({"commands": [{"command": "rm", "args": ["a b"]}]}, "rm 'a b'"),
        ({"command": "rm", "args": '["a"]'}, "rm a"),
        ({"cmd": "ls"}, "ls"),
        ("ls", "ls"),
        (["cd a # first", "ls"], "(\ncd a # first\n)\n(\nls\n)"),
    ],
)
def test_every_form_of_commands_is_read(given, line):
    event = CLINE.parse("before_tool", tool_call("run_commands", given))
    assert (event.action, event.command, event.session) == ("shell", line, "s1")
    assert not event.subagent


@pytest.mark.parametrize(
    ("more", "content", "replacements"),
    [
        ({}, "b", []),
        ({"old_text": None}, "b", []),
        ({"old_text": "a"}, None, [("a", "b")]),
        ({"insert_line": 3}, None, [("", "b")]),
    ],
)
def test_the_editor_creates_replaces_or_inserts(more, content, replacements):
    given = {"path": "f", "new_text": "b"} | more
    for payload in (tool_call("editor", given), from_extension("editor", **given)):
        (edit,) = CLINE.parse("before_tool", payload).edits
        assert (edit.given, edit.content, edit.replacements) == ("f", content, replacements)


@pytest.mark.parametrize(
    ("results", "code", "failed", "output"),
    [
        ([{"result": "ok", "success": True}], 0, False, "ok"),
        ([{"result": "[Command exited with code 3]\nno", "success": False}], 3, True, "no"),
        ([{"result": "", "error": "timed out", "success": False}], None, True, "timed out"),
        ([{"result": "a", "success": False}, {"result": "b", "success": True}], None, True, "a\nb"),
    ],
)
def test_an_exit_code_is_given_only_for_one_command(results, code, failed, output):
    whole = {"input": {"commands": ["x"] * len(results)}, "output": results}
    call = {"toolName": "run_commands", "success": True}
    event = CLINE.parse("after_tool", from_cli("tool_result", tool_result=whole, postToolUse=call))
    assert (event.exit_code, event.failed, event.output) == (code, failed, output)


@pytest.mark.parametrize(
    ("payload", "ends_the_run"),
    [
        pytest.param(tool_call("run_commands", {"commands": [PUSH]}), False, id="cli"),
        pytest.param(tool_call("disk__delete", {"path": "a"}), True, id="may-run-without-input"),
        pytest.param(from_extension("run_commands", commands=[PUSH]), True, id="extension"),
    ],
)
def test_a_refusal_ends_the_run_only_where_nothing_less_is_sure(payload, ends_the_run):
    reply = CLINE.encode(CLINE.parse("before_tool", payload), Verdict(deny="No."))
    assert (reply.get("cancel", False), "overrideInput" in reply) == (
        ends_the_run,
        not ends_the_run,
    )
    assert "No." in reply.values()


def test_a_submission_is_the_one_stop_of_its_turn():
    given = {"summary": "All is done.", "verified": True}
    stop = CLINE.parse("before_tool", tool_call("submit_and_exit", given))
    assert (stop.kind, stop.message, stop.can_hold) == ("stop", "All is done.", True)
    shown = CLINE.encode(stop, Verdict(notice="1 file"))["overrideInput"]
    assert shown == {"summary": "All is done.\n\n1 file", "verified": True}
    turn = {"outputText": "Submission recorded (verified): All is done."}
    assert CLINE.parse("stop", from_cli("agent_end", turn=turn)) is None
    plain = CLINE.parse("stop", from_cli("agent_end", turn={"outputText": "Done."}))
    assert (plain.message, plain.can_hold) == ("Done.", False)


def test_a_prompt_is_read_from_the_session_once_for_calls_that_begin_a_turn(project, home):
    project.run("init", "--harness", "cline", "--yes")
    said = ['<user_input mode="act">Mend the rate.</user_input>', "[SYSTEM] Submit it."]
    messages = [{"id": one, "role": "user", "content": [{"text": one}]} for one in said]
    (file := home / ".cline/data/sessions/s1/s1.messages.json").parent.mkdir(parents=True)
    file.write_text(json.dumps({"messages": messages}, indent=2))
    first = tool_call("editor", {"path": "a", "new_text": "x"}, root=project.root, iteration=1)

    call_hook(project, "pre-tool-use", "cline", first)
    project.write({"a": "x"})
    call_hook(project, "pre-tool-use", "cline", first)
    project.write({"b": "x"})
    end = from_cli("agent_end", project.root, turn={"outputText": "Mended."})
    call_hook(project, "stop", "cline", end)

    assert len(project.json("rewind")["turns"]) == len(project.records("session_start")) == 1
    log = project.run("recall", "mend").out
    assert "Mend the rate." in log and "Mended." in log and "user_input" not in log
