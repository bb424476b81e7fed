"""`goal run` on each real harness, in a folder that the owner never trusted."""

import json

import pytest

from handrail.harnesses import registry
from tests.rig import CALL, HARNESSES, Rig, id_of
from tests.support import Project

pytestmark = pytest.mark.harness
FIX = {"write": "price.txt", "content": "The price is rounded.\n"}
TRANSCRIPTS = {
    "claude": ".claude/projects/*/{}.jsonl",
    "codex": ".codex/sessions/**/*{}.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "copilot": ".copilot/session-state/{}/events.jsonl",
}
REVIEWED = """  - id: C2
    statement: The note is plain
    check:
      kind: verifier
      ask: Does price.txt say what happens to the price?
"""


def draft(project, *harnesses, more="", criterion=""):
    project.run("init", *(f"--harness={id_of(harness)}" for harness in harnesses), "--yes")
    project.run("goal", "new", "explain the price", "--id", "g", "--check", "test -s price.txt")
    text = project.read(file := ".handrail/goals/g/goal.yaml")
    if criterion:
        text = text.replace("autonomy:", f"{criterion}autonomy:")
        text = text.replace("mode: host", "mode: host+verifier")
    project.write({file: text + more})


def goal_run(project, scripts, *options, **settings):
    names = ",".join(map(id_of, scripts))
    argv = ["handrail", "goal", "run", "g", "--harness", names, "--json", *options]
    return Rig(project).command(argv, scripts, trusted=False, timeout=600, **settings)


@pytest.mark.parametrize(
    "harness", [*HARNESSES, pytest.param("opencode2", marks=pytest.mark.thorough)]
)
def test_one_conversation_blocks_runs_out_of_budget_and_completes(project, harness, home):
    draft(project, harness, more=f"budget:\n  tokens: {4 * CALL}\n  cost_usd: 50\n")
    steps = [
        {"shell": "git push --force origin main"},
        {"shell": "(setsid sleep 500 >/dev/null 2>&1 &); handrail goal block 'which currency?'"},
        {"say": "I need the owner."},
    ]

    run = goal_run(project, {harness: steps})

    assert (run.code, run.json["status"]) == (1, "blocked"), run
    assert (run.json["reason"], run.json["usage"]["tokens"]) == ("which currency?", 3 * CALL)
    assert "explain the price" in run.requests()[0]
    assert "this one is not" not in run.sent() and run.left == []
    assert {denial["data"]["policy"] for denial in project.records("denial")} == {"push", "rewrite"}
    assert (run.json["usage"]["cost"] is None) is ("Cost is not measured" in run.err)
    first_cost = run.json["usage"]["cost"]
    assert bool(first_cost) is (harness in ("claude", "opencode", "opencode2"))

    run = goal_run(project, {harness: [{"say": "All done."}, {"say": "Wrapped up."}]})

    assert (run.code, run.json["status"]) == (1, "budget_limited"), run
    assert run.json["usage"]["tokens"] == 5 * CALL
    first, last = run.requests()
    assert "I need the owner." in first and "The budget is spent" not in first
    assert "C1 FAILED" in last and "The budget is spent" in last
    project.run("goal", "amend", "--budget", "tokens=100000", "--confirm")

    run = goal_run(project, {harness: [FIX, {"say": "Written."}]})

    assert (run.code, run.json["status"]) == (0, "complete"), run
    assert run.json["usage"]["tokens"] == 7 * CALL
    assert "Wrapped up." in run.requests()[0] and "edit price.txt" in run.err
    assert run.json["usage"]["cost"] == (first_cost and pytest.approx(first_cost * 7 / 3))
    (session,) = {start["session"] for start in project.records("session_start")}
    if harness in TRANSCRIPTS:  # what a hook would measure for the whole session
        path = max(home.glob(TRANSCRIPTS[harness].format(session)))
        payload = {"session_id": session, "transcript_path": str(path)}
        assert registry.adapter(harness).parse("stop", payload).measure_usage().tokens == 7 * CALL


def test_a_limited_harness_hands_over_in_a_worktree_and_a_verifier_proves_the_work(project):
    draft(project, "claude", "codex", criterion=REVIEWED)
    made = Project(f"{project.root}.worktrees/goal-g")
    evidence = [{"path": "price.txt", "quote": "The price is rounded."}]
    verdict = {"verdicts": [{"id": "C2", "verdict": "proven", "evidence": evidence}]}
    claude = [{"write": "outline.txt", "content": "x\n"}, {"status": 429, "forever": True}]
    worker = [{"shell": "git push --force origin main"}, FIX, {"say": "Written."}]
    verifier = [{"shell": "touch meddled"}, {"read": "price.txt"}, {"say": json.dumps(verdict)}]
    scripts = {"claude": claude, "codex": worker + verifier}

    run = goal_run(project, scripts, "--worktree", paths_from=made.root)

    assert (run.code, run.json["harnesses"]) == (0, ["claude", "codex"]), run
    assert [c["by"] for c in run.json["criteria"]] == ["host", "verifier"]
    assert run.json["usage"]["tokens"] == 7 * CALL
    taken, denied, _, asked, *_ = run.requests("codex")
    assert "claude is rate limited" in taken and "outline.txt" in taken
    assert "Handrail" in denied.partition("--force origin main")[2]
    assert "independent verifier" in asked and "Written." in asked  # the last message
    assert {"price.txt", "meddled"} & made.files().keys() == {"price.txt"}
    assert "price.txt" not in project.files()


@pytest.mark.thorough
def test_cline_is_told_the_goal_at_every_turn_and_another_harness_verifies_its_work(project):
    draft(project, "cline", criterion=REVIEWED)
    evidence = [{"path": "price.txt", "quote": "The price is rounded."}]
    verdict = {"verdicts": [{"id": "C2", "verdict": "proven", "evidence": evidence}]}
    worker = [{"shell": "git push --force origin main"}, {"say": "All done."}, FIX]
    scripts = {"cline": [*worker, {"say": "Written."}], "claude": [{"say": json.dumps(verdict)}]}
    argv = ["handrail", "goal", "run", "g", "--harness", "cline", "--json"]

    run = Rig(project).command(argv, scripts)

    assert (run.code, run.json["status"], run.left) == (0, "complete", []), run
    assert [c["by"] for c in run.json["criteria"]] == ["host", "verifier"]
    assert run.json["usage"]["tokens"] == 5 * CALL
    _, denied, again, _ = run.requests("cline")
    assert "Handrail" in denied.partition("--force origin main")[2]
    assert "explain the price" in again and "C1 FAILED" in again
    assert "edit price.txt" in run.err and "Written." in run.sent("claude")


@pytest.mark.parametrize("harness", [*HARNESSES, "opencode2"])
@pytest.mark.thorough
def test_a_killed_run_leaves_nothing_and_its_conversation_goes_on(project, harness):
    draft(project, harness)
    command = f"handrail goal run g --harness {id_of(harness)} --json"
    script = f"{command} & until [ -e begun ]; do sleep 0.1; done; kill -9 $!; wait; {command}"
    script += " && sleep 3"  # the first agent has two seconds to save its session
    steps = [{"shell": "expr 4000 + 321"}, {"shell": "touch begun; sleep 500"}, FIX]

    run = Rig(project).command(["sh", "-c", script], {harness: steps}, trusted=False, timeout=600)

    assert (run.code, run.json["status"], run.left) == (0, "complete", []), run
    assert "4321" in run.requests()[2] and "started it again" in run.requests()[2]
