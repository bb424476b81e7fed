import json
import time

import pytest

from handrail.harnesses import patches, registry, transcripts
from handrail.harnesses.adapter import describe_tool
from handrail.harnesses.catalogue import HOOKS
from handrail.harnesses.events import Event, Verdict
from tests.harnesses.calls import recorded, tool_call


def parse(name, kind, **changes):
    payload = recorded(name) | changes
    named = "claude" if "via-claude" in name else name.split("/")[0]
    return registry.adapter(registry.sender(named, payload)).parse(kind, payload)


def shape(edits):
    return [(edit.given, edit.content, edit.replacements, edit.deletes) for edit in edits]


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records) + '{"to')
    return str(path)


@pytest.mark.parametrize(
    "name",
    [
        "claude/PreToolUse-edit",
        "codex/PreToolUse-patch-update",
        "gemini/BeforeTool-edit",
        "opencode/tool.execute.before-edit",
        "copilot/preToolUse-edit",
    ],
)
def test_an_edit_reads_the_same_everywhere(name):
    event = parse(name, "before_tool")
    (edit,) = event.edits
    assert (event.action, edit.replacements) == ("edit", [("alpha", "gamma")])
    assert edit.given.removeprefix("/repo/") == "a.txt" and event.session


@pytest.mark.parametrize(
    "name",
    [
        "claude/PreToolUse-write",
        "codex/PreToolUse-patch-add",
        "gemini/BeforeTool-write",
        "opencode/tool.execute.before-write",
        "opencode/tool.execute.before-patch",
        "copilot/preToolUse-write",
        "copilot/preToolUse-patch",
        "copilot/PreToolUse-via-claude-settings-write",
    ],
)
def test_a_new_file_reads_the_same_everywhere(name):
    event = parse(name, "before_tool")
    assert event.harness == name.split("/")[0]
    assert event.edits[0].given.endswith("b.txt") and event.edits[0].content in ("beta\n", "x\n")


@pytest.mark.parametrize(
    ("name", "code", "output"),
    [
        ("claude/PostToolUse-shell", 0, "hello"),
        ("claude/PostToolUseFailure-shell", 3, "out\noops"),
        ("claude/PostToolUse-shell-background", None, ""),
        ("claude/PostToolUse-shell-grep-no-match", None, ""),
        ("codex/PostToolUse-shell-failed", None, "out\noops"),
        ("gemini/AfterTool-shell", 0, "hello"),
        ("gemini/AfterTool-shell-failed", 3, "out\noops"),
        ("opencode/tool.execute.after-shell", 0, "hello"),
        ("opencode/tool.execute.after-shell-failed", 3, "out\noops"),
        ("copilot/postToolUse-shell", 0, "hello"),
        ("copilot/postToolUse-shell-failed", 3, "oops\nout"),
        ("copilot/PostToolUse-via-claude-settings-shell", 3, ""),
    ],
)
def test_an_exit_code_is_given_only_where_it_is_shown(name, code, output):
    event = parse(name, "after_tool")
    assert (event.exit_code, event.output.strip(), event.failed) == (code, output, bool(code))


@pytest.mark.parametrize("harness", HOOKS)
def test_every_adapter_reads_its_three_kinds_of_tool(harness):
    def read(action, target):
        payload = tool_call(harness, "/repo", action, target)
        return registry.adapter(harness).parse("before_tool", payload)

    shell = read("shell", "ls")
    assert (shell.session, shell.cwd, shell.command) == ("s1", "/repo", "ls")
    assert [edit.given for edit in read("edit", "a.py").edits] == ["a.py"]
    assert harness == "codex" or read("read", "a.py").read_path == "a.py"


PATCH = (
    "*** Begin Patch\n*** Update File: old name.py\n*** Move to: new.py\n@@ def f\n keep\n-a\n+b\n"
    "@@\n *** Add File: only text\n+c\n*** End of File\n*** Delete File: gone.py\n"
    "  *** Add File: made.py\n+x\n*** End Patch\n"
)
PATCHED = [
    ("old name.py", None, [], True),
    (
        "new.py",
        None,
        [("keep\na", "keep\nb"), ("*** Add File: only text", "*** Add File: only text\nc")],
        False,
    ),
    ("gone.py", None, [], True),
    ("made.py", "x\n", [], False),
]


@pytest.mark.parametrize(
    ("tool", "arguments", "edits"),
    [
        ("apply_patch", PATCH, PATCHED),
        ("apply_patch", {"input": PATCH.replace("\n", "\r\n")}, PATCHED),
        ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}EOF"}, PATCHED),
        ("Bash", {"command": f"cat > notes.md <<'EOF'\nUse it so:\n{PATCH}EOF"}, []),
        (
            "MultiEdit",
            {"file_path": "a", "edits": [{"old_string": "1", "new_string": "2"}] * 2},
            [("a", None, [("1", "2")] * 2, False)],
        ),
        (
            "NotebookEdit",
            {"notebook_path": "n.ipynb", "new_source": "x"},
            [("n.ipynb", None, [("", "x")], False)],
        ),
        ("Write", {"file_path": "a", "content": ""}, [("a", "", [], False)]),
        ("create", '{"path": "a", "file_text": "x"}', [("a", "x", [], False)]),
        ("remove-files", {"file_paths": ["a"]}, [("a", None, [], True)]),
        ("str_replace_editor", {"command": "view", "path": "a"}, []),
        (
            "replace_in_file",
            {"path": "a", "diff": "------- SEARCH\n1\n=======\n2\n+++++++ REPLACE\n"},
            [("a", None, [("1\n", "2\n")], False)],
        ),
        ("Write", None, []),
    ],
)
def test_edit_tools(tool, arguments, edits):
    describe_tool(event := Event("before_tool", "any"), tool, arguments)
    assert shape(event.edits) == edits


@pytest.mark.parametrize(
    "tool", ["AskUserQuestion", "ask_user", "request_user_input", "request_user_input_async"]
)
def test_a_tool_that_waits_for_a_person_is_a_question(tool):
    assert parse("codex/PreToolUse-mcp", "before_tool", tool_name=tool).action == "question"


def test_a_patch_through_the_shell_follows_cd():
    edits = patches.through_shell(f'cd "my tests" && apply_patch<<EOF\n{PATCH}EOF')
    assert edits[-1].given == "my tests/made.py"


@pytest.mark.parametrize("key", ["dir_path", "workdir"])
def test_a_shell_call_has_its_own_folder(key):
    arguments = {"command": "ls", key: "sub"}
    event = parse("gemini/BeforeTool-shell", "before_tool", tool_input=arguments)
    assert (event.cwd, event.project) == ("/repo/sub", "/repo")


def test_subagents_belong_to_their_parent_and_stop_once():
    call = parse("copilot/preToolUse-in-subagent", "before_tool")
    assert (call.session[:4], call.subagent[:4]) == ("81e0", "7d14")
    assert parse("copilot/agentStop-in-subagent", "stop") is None
    assert parse("claude/SubagentStop-compaction", "subagent_stop") is None
    assert parse("codex/PreToolUse-in-subagent", "before_tool").subagent


def test_prompts():
    assert parse("claude/UserPromptSubmit-background-task", "prompt").synthetic
    assert not parse("claude/UserPromptSubmit", "prompt").synthetic
    assert parse("opencode/chat.message", "prompt").prompt == "Do the task."


@pytest.mark.parametrize(
    ("harness", "kind", "payload"),
    [
        ("cursor", "stop", {"status": "aborted"}),
        ("augment", "stop", {"agent_stop_cause": "interrupted"}),
        ("cline", "session_end", {"hookName": "TaskCancel"}),
        ("copilot", "session_end", {"reason": "abort"}),
    ],
)
def test_an_interruption_is_named(harness, kind, payload):
    assert registry.adapter(harness).parse(kind, payload).source == "interrupt"


def test_claude_asks_only_where_someone_can_answer(monkeypatch):
    name = "claude/PreToolUse-shell"
    assert parse(name, "before_tool").can_ask
    assert not parse(name, "before_tool", permission_mode="bypassPermissions").can_ask
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert not parse(name, "before_tool").can_ask


def test_claude_counts_a_message_once_and_adds_subagents(tmp_path):
    def message(name):
        usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 5}
        return {"type": "assistant", "message": {"id": name, "usage": usage}}

    path = write_lines(tmp_path / "s.jsonl", message("a"), message("a"), message("b"))
    write_lines(tmp_path / "s/subagents/agent-1.jsonl", message("c"))
    assert parse("claude/Stop", "stop", transcript_path=path).measure_usage().tokens == 375


@pytest.mark.parametrize(
    "name", ["claude/Stop", "codex/Stop", "gemini/AfterAgent", "copilot/agentStop"]
)
def test_usage_without_a_transcript_is_unknown(name):
    usage = parse(name, "stop").measure_usage()
    assert (usage.tokens, usage.cost) == (None, None)


@pytest.mark.parametrize("last_hook", ["postToolUse", "agentStop"])
def test_copilots_reply_is_read_though_it_is_written_after_the_stop(
    tmp_path, monkeypatch, last_hook
):
    def said(words, hook, at):
        start = {"hookType": hook, "input": {"timestamp": at}}
        reply = {"type": "assistant.message", "data": {"content": words}}
        return [reply, {"type": "hook.start", "data": start}]

    file, earlier = tmp_path / "events.jsonl", said("Earlier.", last_hook, 1)
    stop = {"transcriptPath": write_lines(file, *earlier), "timestamp": 2}
    later = said("All tests pass.", "agentStop", 2)
    monkeypatch.setattr(time, "sleep", lambda _: write_lines(file, *earlier, *later))
    assert parse("copilot/agentStop", "stop", **stop).message == "All tests pass."

    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("It has nothing to wait for."))
    assert parse("copilot/agentStop", "stop", **stop).message == "All tests pass."


def test_codex_finds_the_exit_code_and_the_project_in_its_transcript(tmp_path):
    item = {"payload": {"item": {"id": "call-1", "exit_code": 3}}}
    path = write_lines(tmp_path / "t.jsonl", {"payload": {"cwd": "/shop"}}, item)
    changes = {"transcript_path": path, "tool_use_id": "call-1"}
    event = parse("codex/PostToolUse-shell-failed", "after_tool", **changes)
    assert (event.exit_code, event.project) == (3, "/shop")


@pytest.mark.parametrize(("latest", "compacted"), [(9000, False), (2000, True)])
def test_gemini_compaction_is_told_from_an_ordinary_turn(tmp_path, latest, compacted):
    sizes = [("a", 8000), ("b", latest), ("b", latest)]
    path = write_lines(tmp_path / "t", *({"id": i, "tokens": {"input": n}} for i, n in sizes))
    assert bool(parse("gemini/PreCompress", "compact", transcript_path=path)) is compacted


def test_reading_backwards_crosses_long_lines(tmp_path):
    records = [{"n": n, "pad": "é" * 30_000 * n} for n in range(5)]
    path = write_lines(tmp_path / "t", *records)
    assert list(transcripts.newest_first(path, '"n"')) == records[::-1]


@pytest.mark.parametrize(
    ("harness", "reply"),
    [
        *[(name, {"decision": "block", "reason": "R"}) for name in ("claude", "codex", "gemini")],
        ("copilot", {"decision": "block", "reason": "R"}),
        ("cursor", {"followup_message": "R"}),
        (
            "augment",
            {"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": "R"}},
        ),
    ],
)
def test_a_blocked_stop_has_no_key_too_many(harness, reply):
    assert registry.adapter(harness).encode(Event("stop", harness), Verdict(block="R")) == reply
