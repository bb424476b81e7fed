"""The hook from payload to reply, with one feature that records events and answers as told."""

import io
import json
import sys
import time

import pytest

from handrail.harnesses import event_emulation, health, registry
from handrail.harnesses.events import Event, Verdict
from handrail.hook import handlers, main, pipeline
from tests.harnesses.calls import recorded
from tests.support import BIN


@pytest.fixture
def hook(project, monkeypatch, capsys):
    def call(event, harness, payload=None, **answers):
        def handler(event):
            call.seen.append(event)
            print("a stray line")
            return answers.get(event.kind)

        table.update(dict.fromkeys(kinds, handler))
        if isinstance(payload, str):
            payload = recorded(payload, project.root)
        payload = {"session_id": "s1", "cwd": str(project.root)} | (payload or {})
        stdin = io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode()))
        monkeypatch.setattr(sys, "stdin", stdin)
        assert main.main([event, "--harness", harness]) == 0
        out, err = capsys.readouterr()
        assert "skipped" not in err
        return json.loads(out)

    kinds = ("session_start", "prompt", "before_tool", "after_tool", "compact", "stop")
    table, call.seen = {}, []
    monkeypatch.setattr(handlers, "FEATURES", {lambda: table: kinds})
    return call


def context(reply):
    return reply.get("hookSpecificOutput", reply).get("additionalContext", "")


def test_gemini_gets_context_at_the_next_event_that_carries_it_and_once(hook):
    assert hook("session-start", "gemini", session_start=Verdict(context="start")) == {}
    assert context(hook("prompt-submit", "gemini", prompt=Verdict(context="p"))) == "start\n\np"
    assert hook("pre-tool-use", "gemini", before_tool=Verdict(context="rule")) == {}
    assert hook("post-tool-use", "gemini", {"session_id": "other"}) == {}
    assert context(hook("post-tool-use", "gemini")) == "rule"
    assert hook("post-tool-use", "gemini") == {}


def test_context_at_a_stop_rides_on_a_block_or_waits(hook):
    assert hook("stop", "claude", stop=Verdict(block="B", context="C"))["reason"] == "B\n\nC"
    assert hook("stop", "claude", stop=Verdict(context="C", notice="N")) == {"systemMessage": "N"}
    assert context(hook("prompt-submit", "claude")) == "C"


def test_context_past_the_cap_arrives_whole_over_two_events(hook):
    text = "\n".join(f"línea {n}" for n in range(1200))
    first = context(hook("session-start", "codex", session_start=Verdict(context=text)))
    assert len(first.encode()) < 10_000
    assert f"{first}\n{context(hook('prompt-submit', 'codex'))}" == text


@pytest.mark.parametrize("harness", ["gemini", "copilot", "cursor"])
def test_a_blocks_echo_is_not_the_owners_prompt(hook, harness):
    hook("stop", harness, stop=Verdict(block="Handrail: not proven."))
    hook("prompt-submit", harness, {"prompt": "Handrail: not proven."})
    hook("prompt-submit", harness, {"prompt": "Handrail is wrong here"})
    assert [event.synthetic for event in hook.seen[1:]] == [True, False]


def test_copilots_ninth_stop_is_known_not_to_hold(hook):
    for turn in range(9):
        hook("stop", "copilot", {"stop_hook_active": turn > 0}, stop=Verdict(block="Handrail: no"))
    hook("prompt-submit", "copilot", {"prompt": "go on"})
    hook("stop", "copilot")
    holds = [event.can_hold for event in hook.seen if event.kind == "stop"]
    assert holds == [True] * 8 + [False, True]


def test_a_copilot_subagents_prompt_is_mapped_to_its_parent(hook):
    hook("subagent-start", "copilot", "copilot/subagentStart")
    start = recorded("copilot/subagentStart")
    hook("prompt-submit", "copilot", {"session_id": start["agentId"], "prompt": "Look around."})
    (event,) = hook.seen
    assert (event.session, event.subagent) == (start["parentAgentId"], start["agentId"])


@pytest.mark.parametrize("harness", ["gemini", "copilot"])
def test_compaction_is_followed_by_one_session_start(hook, harness):
    again = Verdict(context="again")
    hook("pre-compact", harness, {"trigger": "manual"})
    assert context(hook("post-tool-use", harness, session_start=again)) == "again"
    assert hook.seen[1].source == "compact"
    assert hook("post-tool-use", harness, session_start=again) == {}


def test_ask_denies_where_nobody_can_be_asked(hook):
    assert hook("pre-tool-use", "gemini", before_tool=Verdict(ask="Q"))["decision"] == "deny"


@pytest.mark.parametrize(
    ("harness", "payload"),
    [
        ("copilot", "copilot/PreToolUse-via-claude-settings-shell"),
        ("cursor", {"cursor_version": "3", "tool_name": "Shell", "tool_input": {"command": "ls"}}),
    ],
)
def test_claudes_entry_serves_another_harness_only_while_that_has_none(
    hook, project, harness, payload
):
    assert "deny" in json.dumps(
        hook("pre-tool-use", "claude", payload, before_tool=Verdict(deny="no"))
    )
    project.run("agent-hooks", "install", "--harness", harness, "--yes")
    assert hook("pre-tool-use", "claude", payload, before_tool=Verdict(deny="no")) == {}
    assert [(event.harness, event.action) for event in hook.seen] == [(harness, "shell")]


def test_the_stop_deadline_follows_a_lowered_time_out(hook, project):
    project.run("agent-hooks", "install", "--harness", "gemini", "--yes")
    hook("stop", "gemini")
    settings = project.read(".gemini/settings.json").replace("600000", "10000 /* quick */")
    project.write({".gemini/settings.json": settings})
    hook("stop", "gemini")
    left = [event.deadline - time.monotonic() for event in hook.seen]
    assert 500 < left[0] < 600 and left[1] <= 5


def test_one_features_failure_does_not_silence_the_others(project, monkeypatch):
    def unloadable():
        raise ImportError("gone")

    def faulty():
        return {"before_tool": lambda event: 1 / 0}

    def guard():
        return {"before_tool": lambda event: Verdict(deny="no")}

    features = dict.fromkeys((unloadable, faulty, guard), ("before_tool",))
    monkeypatch.setattr(handlers, "FEATURES", features)
    event = Event("before_tool", "claude")
    event.repo = project.repo
    assert pipeline.run(event, registry.adapter("claude")).deny == "no"
    failed = [failure["doing"] for failure in health.failures(project.repo)]
    assert failed == ["unloadable before_tool", "faulty before_tool"]


def test_waiting_context_can_be_erased(hook, project):
    hook("session-start", "gemini", session_start=Verdict(context="private"))
    event_emulation.drop_waiting_context(project.repo)
    assert hook("prompt-submit", "gemini") == {}


def test_a_verifier_is_guarded_and_leaves_no_session(project):
    verifier = {"env": {"HANDRAIL_ROLE": "verifier"}}
    assert project.start(**verifier).context == ""
    assert project.before_shell("git commit --no-verify", **verifier).deny
    assert project.records("session_start") == []


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ("stop --harness claude", ""),
        ("stop --harness gemini", "not json"),
        ("pre-tool-use --harness copilot", "[1]"),
        ("pre-tool-use --harness codex", '{"tool_name": "Bash", "tool_input": 7, "cwd": "/gone"}'),
        ("pre-tool-use --harness nobody", "{}"),
        ("nothing --harness claude", "{}"),
        ("--harness", "{}"),
        ("", "{}"),
    ],
)
def test_bad_input_never_blocks(project, arguments, stdin):
    assert project.execute(BIN / "handrail-hook", *arguments.split(), stdin=stdin).json == {}


@pytest.mark.slow
def test_a_failure_shows_in_doctor_until_it_is_cleared(project):
    project.run("init", "--harness", "claude", "--yes")
    project.execute(BIN / "handrail-hook", "stop", "--harness", "claude", stdin="[1]")
    assert "not a JSON object" in project.run("doctor", code=None).out
    project.run("doctor", "--fix", "--yes", code=None)
    assert "not a JSON object" not in project.run("doctor", code=None).out
