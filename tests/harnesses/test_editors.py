"""The harnesses that no test can run, with payloads as their makers describe them."""

import json

import pytest

from handrail.harnesses import registry
from handrail.harnesses.events import Verdict
from tests.harnesses.calls import call_hook, tool_call

PUSH = "git push --force origin main"
TRANSCRIPT = "/storage/GitHub.copilot-chat/transcripts/s1.jsonl"


def from_vs_code(event, cwd="/repo", **fields):
    common = {"timestamp": "2026-01-01T00:00:00Z", "session_id": "s1", "cwd": str(cwd)}
    return common | {"hook_event_name": event, "transcript_path": TRANSCRIPT} | fields


def parse(named, kind, payload):
    return registry.adapter(registry.sender(named, payload)).parse(kind, payload)


@pytest.mark.parametrize("installed", [["claude"], ["copilot"], ["claude", "copilot"]])
def test_vs_code_is_refused_once_through_whichever_entries_there_are(project, installed):
    project.run("agent-hooks", "install", *(f"--harness={one}" for one in installed), "--yes")
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "git commit --no-verify"}}
    payload = from_vs_code("PreToolUse", project.root, **call)

    replies = [call_hook(project, "pre-tool-use", one, payload) for one in installed]

    (reply,) = filter(None, replies)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert len(project.records("denial")) == 1


@pytest.mark.parametrize(
    ("tool", "given", "edits"),
    [
        ("create_file", {"filePath": "a", "content": "x"}, [("a", "x", [])]),
        ("insert_edit_into_file", {"filePath": "a", "code": "x"}, [("a", None, [("", "x")])]),
        ("edit_notebook_file", {"filePath": "a", "newCode": "x"}, [("a", None, [("", "x")])]),
        (
            "replace_string_in_file",
            {"filePath": "a", "oldString": "1", "newString": "2"},
            [("a", None, [("1", "2")])],
        ),
        (
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": f, "oldString": "1", "newString": "2"} for f in "ab"]},
            [("a", None, [("1", "2")]), ("b", None, [("1", "2")])],
        ),
    ],
)
def test_vs_code_edits(tool, given, edits):
    payload = from_vs_code("PreToolUse", tool_name=tool, tool_input=given)
    event = parse("copilot", "before_tool", payload)
    assert [(edit.given, edit.content, edit.replacements) for edit in event.edits] == edits


def test_vs_code_reads_a_held_stop_from_its_own_place():
    stop = parse("claude", "stop", from_vs_code("Stop"))
    held = {"hookEventName": "Stop", "decision": "block", "reason": "R"}
    reply = registry.adapter(stop.harness).encode(stop, Verdict(block="R"))
    assert reply == {"hookSpecificOutput": held}


def test_devin_is_refused_through_claudes_entries_in_its_own_words(project):
    project.run("agent-hooks", "install", "--harness", "claude", "--yes")
    payload = {"session_id": "s1", "tool_name": "exec", "tool_input": {"command": PUSH}}
    env = {"DEVIN_PROJECT_DIR": str(project.root)}

    reply = call_hook(project, "pre-tool-use", "claude", payload, env)

    assert reply["decision"] == "block" and "Handrail" in reply["reason"]


def test_a_claude_that_devin_started_is_still_claude(monkeypatch):
    monkeypatch.setenv("DEVIN_PROJECT_DIR", "/repo")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    assert registry.sender("claude", {"session_id": "s1"}) == "claude"


@pytest.mark.parametrize("action", ["edit", "shell"])
def test_a_second_root_is_guarded_by_its_own_policies(project, tmp_path, action):
    project.run("agent-hooks", "install", "--harness", "cursor", "--yes")
    project.git("init", "-q", first := tmp_path / "first")
    target = project.root / ".cursor/hooks.json" if action == "edit" else PUSH
    payload = tool_call("cursor", first, action, str(target))
    payload["workspace_roots"].append(str(project.root))
    if action == "shell":
        payload["tool_input"]["working_directory"] = str(project.root)

    reply = call_hook(project, "pre-tool-use", "cursor", payload)

    assert reply["permission"] == "deny" and project.records("denial")


def test_cursor_is_never_told_to_allow(project):
    payload = tool_call("cursor", project.root, "shell", "ls")
    assert call_hook(project, "pre-tool-use", "cursor", payload) == {}


@pytest.mark.parametrize(("last", "reply"), [("assistant", "Done."), ("user", None)])
def test_cursors_reply_is_the_end_of_its_transcript(tmp_path, last, reply):
    def said(role, words):
        return {"role": role, "message": {"content": [{"type": "text", "text": words}]}}

    records = [said("assistant", "Old."), said(last, "Done.\n\n[REDACTED]"), {"type": "turn_ended"}]
    (path := tmp_path / "t.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    assert parse("cursor", "stop", {"transcript_path": str(path)}).message == reply


def test_augment_gives_prompts_numbered_edits_and_exit_codes():
    assert parse("augment", "prompt", {"user_prompt": "Mend it."}).prompt == "Mend it."
    given = {"path": "a", "old_str_1": "1", "new_str_1": "2", "old_str_2": "3", "new_str_2": ""}
    edit = parse("augment", "before_tool", {"tool_name": "str-replace-editor", "tool_input": given})
    assert edit.edits[0].replacements == [("1", "2"), ("3", "")]
    typed = {"tool_name": "write-process", "tool_input": {"input_text": PUSH}}
    assert parse("augment", "before_tool", typed).command == PUSH
    result = "Here.\n<return-code>\n3\n</return-code>\n<output>\n<return-code>0\n</output>"
    ran = parse("augment", "after_tool", {"tool_name": "launch-process", "tool_error": result})
    assert (ran.exit_code, ran.output) == (3, "<return-code>0\n")


def test_augment_is_asked_for_its_replies_in_an_earlier_releases_entry_too(project):
    project.run("agent-hooks", "install", "--harness", "augment", "--yes")
    settings = json.loads(wanted := project.read(".augment/settings.json"))
    assert settings["hooks"]["Stop"][0].pop("metadata") == {"includeConversationData": True}
    project.write({".augment/settings.json": json.dumps(settings)})

    project.run("agent-hooks", "install", "--harness", "augment", "--yes")

    assert json.loads(project.read(".augment/settings.json")) == json.loads(wanted)


def test_windsurfs_entries_go_in_the_file_that_it_reads(project):
    def installed_in():
        return project.json("agent-hooks", "status", code=None)["harnesses"][0]["files"]

    project.run("init", "--harness", "windsurf", "--yes")
    assert installed_in() == [".windsurf/hooks.json"] and ".devin/hooks.json" not in project.files()

    project.write({".devin/hooks.json": (own := '{"hooks": {}}\n')})
    assert installed_in() == []
    project.run("init", "--yes")
    assert installed_in() == [".devin/hooks.json"]

    project.run("uninstall", "--yes")
    assert project.read(".devin/hooks.json") == own
    assert ".windsurf/hooks.json" not in project.files()
