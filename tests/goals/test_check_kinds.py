import pytest

from handrail.core import tree
from handrail.goals import check_kinds, contracts
from handrail.goals.checker import Checker
from tests.goals.goals import FIX, PRICE, contract


def command(run, **fields):
    return {"kind": "command", "run": run, **fields}


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        (command("true"), ""),
        (command("exit 3"), "exit 3, expected 0"),
        (command("exit 3", expect={"exit": 3}), ""),
        (command("echo ok; exit 1", expect={"stdout_contains": "ok"}), "exit 1"),
        (command("echo ok >&2", expect={"stdout_contains": "ok"}), "stdout does not contain"),
        (command("echo a; echo 12 ok", expect={"stdout_regex": r"^\d+ ok$"}), ""),
        (command("sleep 30", timeout=0.2), "timed out"),
        (command("mkdir ../once", runs=2), "run 2/2"),
        (command("echo x > made.txt"), ""),
        (command("echo x >> log.txt"), "changes the files each time"),
        ({"kind": "file", "path": "price.txt"}, ""),
        ({"kind": "file", "path": "price.txt", "exists": False}, "still exists"),
        ({"kind": "file", "path": "../home"}, "outside the project"),
        ({"kind": "contains", "path": "new.txt", "regex": "^café TODO$"}, ""),
        ({"kind": "contains", "path": "price.txt", "text": "right"}, "does not contain"),
        ({"kind": "contains", "path": "tests", "text": "right"}, "not a file"),
        ({"kind": "absent", "pattern": "TODO"}, "new.txt:1"),
        ({"kind": "absent", "pattern": "TODO", "paths": ["tests"]}, ""),
        ({"kind": "absent", "pattern": "grep", "paths": ["tests"]}, "tests/t.sh:1"),
        ({"kind": "absent", "pattern": "grep", "paths": ["tests/*.{py,sh}"]}, "tests/t.sh:1"),
        ({"kind": "absent", "pattern": "TODO", "paths": ["{src,tests}"]}, ""),
        ({"kind": "absent", "pattern": "TODO", "paths": ["{tests,../a}"]}, "../a is outside"),
    ],
    ids=str,
)
def test_a_host_check(shop, check, fault):
    shop.write({"new.txt": "\ufeffcafé TODO\r\n"})
    criterion = contracts.parse(contract(check), "g").require_valid().contract["criteria"][0]

    found = check_kinds.run(Checker(shop.repo, tree.current(shop.repo), list), criterion)

    assert found.passed == (not fault)
    assert fault in found.detail


@pytest.mark.slow
def test_an_invariant_holds_the_agent_and_an_optional_criterion_does_not(shop):
    shop.write({"db/1.sql": "uncommitted, and there at the start"})
    unchanged = {
        "id": "I1",
        "statement": "No migration",
        "check": {"kind": "diff", "paths": ["db"]},
    }
    shop.hold(PRICE, command("false", essential=False), invariants=[unchanged])
    shop.commit(FIX | {"db/2.sql": ""})
    sent = shop.stop().block
    assert "I1 FAILED [host] No migration" in sent and "db/2.sql" in sent and "db/1.sql" not in sent
    assert "C2 not met (optional)" in sent
    (shop.root / "db/2.sql").unlink()
    assert not shop.stop().block
    assert (shop.status["status"], shop.states) == (
        "complete",
        {"C1": "pass", "C2": "fail", "I1": "pass"},
    )


def test_after_a_failure_the_checks_run_again_only_after_a_tool_call(shop, tmp_path):
    def runs():
        return [len((tmp_path / name).read_text()) for name in ("green", "red")]

    shop.hold(command("printf . >> ../green"), command("printf . >> ../red; false"))
    shop.stop()
    first = runs()
    shop.stop()
    assert runs() == first
    shop.work({})
    shop.stop()
    assert runs() == [first[0] + 1, first[1] + 1]


def test_a_live_check_sees_what_changed_outside_the_files(shop, tmp_path):
    shop.hold(command("test -e ../deployed", live=True))
    assert shop.stop().block
    (tmp_path / "deployed").touch()
    assert "complete" in shop.stop().notice


@pytest.mark.parametrize(
    ("run", "code"),
    [
        ("no-such-program", "check-unrunnable"),
        ("if then", "check-unrunnable"),
        ("python -m no_such_module", "check-unrunnable"),
        ("echo x >> log; false", "check-unstable"),
        ("true", "goal-met"),
    ],
)
def test_the_start_refuses_a_goal_that_could_prove_nothing(shop, run, code):
    assert shop.json("goal", "new", "g", "--check", run, "--start", code=2)["code"] == code
    assert shop.json("goal", "list")["goals"] == []
    assert shop.json("goal", "new", "g", "--check", "false", "--start")["id"] == "g"


@pytest.mark.parametrize("folder", [".venv/bin", "node_modules/.bin"])
def test_a_check_finds_the_projects_tools_but_they_replace_none_of_the_owners(shop, folder):
    shop.commit({".gitignore": ".venv\nnode_modules\n"})
    shop.write({f"{folder}/{name}": "#!/bin/sh\nexit 0\n" for name in ("our-runner", "grep")})
    shop.execute("chmod", "-R", "+x", folder)
    shop.run("goal", "new", "g", "--check", "our-runner && sh tests/t.sh", "--start")
    shop.prompt("go")
    assert "wrong price" in shop.stop().block


def test_a_new_goal_says_what_was_chosen_for_it_and_what_is_unprotected(shop):
    shop.write({"Makefile": "test:\n\tfalse\n"})
    said = shop.run("goal", "new", "one").out
    assert "`make test` exits 0" in said and "No file is protected" in said
    done = shop.run("goal", "new", "two", "--check", "false", "--protect", "*.sh", "--start")
    assert "No file is protected" not in done.out and "(`**/*.sh` would)" in done.err


def test_only_commands_that_show_a_result_repeat_a_checks_output(shop):
    shop.hold()
    shop.stop()
    assert "wrong price" in shop.run("goal", "status").out
    assert "wrong price" not in shop.run("goal", "pause").out + shop.run("goal", "resume").out


def test_force_starts_a_goal_that_is_met_and_the_receipt_says_so(shop):
    shop.run("goal", "new", "g", "--check", "true", "--start", "--force")
    assert shop.json("goal", "verify")["status"] == "complete"
    assert '"redAtStart": false' in shop.read(".handrail/goals/g/receipt.json")


def test_a_check_typed_in_a_subfolder_runs_there_and_the_start_shows_why_it_fails(shop):
    shop.commit({"my app/t.sh": "echo starting; test -f done || { echo error: undone; exit 1; }"})
    said = shop.run("goal", "new", "g", "--check", "sh t.sh", "--start", cwd="my app").out
    assert "`cd 'my app' && sh t.sh` exits 0" in said and "  C1: error: undone\n" in said
    shop.prompt("go")
    shop.write({"my app/done": ""})
    assert "complete" in shop.stop().notice


def test_after_a_crash_agent_and_owner_are_told_how_to_move_the_goal(shop):
    shop.hold()
    assert "`handrail goal resume` as a prompt" in shop.start(session="s2").context
    assert "It stays with the session s1" in shop.run("goal", "resume").out
    assert "holds this session" in shop.prompt("handrail goal resume", session="s2").context
    assert "wrong price" in shop.stop(session="s2").block


def test_a_command_that_exits_0_with_the_wrong_output_is_no_evidence(shop):
    shop.hold(command("echo 0 tests ran", expect={"stdout_contains": "12 tests ran"}))
    assert [run["passed"] for run in shop.json("evidence")["runs"]] == [False]
