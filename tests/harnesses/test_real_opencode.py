"""The plugin's other ways to hold a stop, with a stand-in hook that logs its calls."""

import json

import pytest

from tests.rig import Rig

pytestmark = [pytest.mark.harness, pytest.mark.thorough]

# It refuses the first stop, and crashes before every tool call.
HOOK = """#!/bin/sh
printf '%s %s\\n' "$1" "$(cat)" >> ../calls
case $1 in
    pre-tool-use) exit 2 ;;
    stop) [ "$(grep -c ^stop ../calls)" = 1 ] && echo '{"block":"Not yet."}' || echo {} ;;
    *) echo {} ;;
esac
"""
SERVED = """opencode serve --port 4096 > ../served &
until grep -q listening ../served; do sleep 0.2; done
opencode run --attach http://127.0.0.1:4096 Work.
until [ "$(grep -c ^stop ../calls)" = 2 ]; do sleep 0.2; done
"""


def run_with_stand_in(project, script, steps):
    project.run("agent-hooks", "install", "--harness", "opencode", "--yes")
    (hook := project.root.parent / "handrail-hook").write_text(HOOK)
    hook.chmod(0o755)
    argv = ["sh", "-c", f'export PATH="{hook.parent}:$PATH"\n{script}']
    run = Rig(project).command(argv, {"opencode": steps})
    lines = [line.split(" ", 1) for line in project.read("../calls").splitlines()]
    return run, [(event, json.loads(payload)) for event, payload in lines]


def test_a_lasting_server_is_held_at_idle_and_a_subagent_is_not(project):
    task = {"description": "look", "prompt": "Look around.", "subagent_type": "general"}
    steps = [
        {"tool": "task", "args": task},
        {"shell": "echo $OPENCODE_SESSION_ID > seen"},
        {"say": "Looked."},
        {"say": "Done."},
        {"say": "Really done."},
    ]

    run, calls = run_with_stand_in(project, SERVED, steps)

    assert "Not yet." in run.requests()[4], run
    assert {payload["session_id"] for _, payload in calls} == {project.read("seen").strip()}
    inner = [event for event, payload in calls if payload["agent_id"]]
    assert inner == ["pre-tool-use", "post-tool-use"]
    assert [event for event, _ in calls].count("prompt-submit") == 1
    stops = [payload for event, payload in calls if event == "stop"]
    assert [stop["last_assistant_message"] for stop in stops] == ["Done.", "Really done."]
    assert stops[-1]["usage"]["tokens"] == 5 * 1250


def test_a_run_that_ends_too_soon_to_see_the_refusal_is_taken_up_again(project):
    late = "s/client.session.prompt/Bun.sleep(500).then(() => &/"
    script = f"sed -i '{late}; /Bun.sleep/s/;$/);/' .opencode/plugins/handrail.js\n"
    steps = [{"say": "Done."}, {"say": "Really done."}]

    run, calls = run_with_stand_in(project, f"{script}opencode run --format json Work.", steps)

    assert "Not yet." in run.requests()[1] and "Really done." in run.out, run
    starts = [payload["source"] for event, payload in calls if event == "session-start"]
    assert starts == ["startup", "resume"]
    assert [event for event, _ in calls].count("session-end") == 1
