import re

import pytest

from handrail.core.settings import current
from handrail.gates import claims, hooks
from handrail.harnesses.events import Event
from handrail.ledger.kinds import check_runs
from handrail.testing import evidence, watched

CLAIM = "Round half up\n\nAll tests pass."


def listed(shop):
    return [(run["cmd"], run["exit"]) for run in shop.json("evidence")["runs"]]


def watch(shop, command, exit_code, output=""):
    event = Event("after_tool", "any")
    event.repo, event.ledger, event.settings = shop.repo, shop.ledger(), current(shop.repo)
    event.cwd, event.command, event.exit_code = str(shop.root), command, exit_code
    event.output = output
    hooks.after_tool(event)


def test_evidence_follows_the_content(shop):
    shop.write({"a.py": "1\n"})
    assert "hello" in shop.run("evidence", "run", "--", "echo", "hello").out

    shop.commit({".journal/work/x/work.md": "notes"})
    assert listed(shop) == [("echo hello", 0)]
    shop.write({"a.py": "2\n"})
    assert listed(shop) == []


def test_a_claim_without_a_record_warns_by_default(shop):
    shop.install()

    assert "no passing run is recorded" in shop.try_commit(message=CLAIM)


@pytest.mark.parametrize("line", ["echo one", "cd . && echo 'a b'", "A=1 true"])
def test_the_remedy_records_the_whole_test_command(shop, line):
    shop.write({"handrail.toml": f'test = "{line}"', "../msg": CLAIM})
    shop.git("add", "-A")
    remedy = shop.json("evidence", "check", "../msg")["remedy"]

    shop.execute("sh", "-c", remedy.split("`")[1])

    assert listed(shop) == [(line, 0)]


def test_a_commit_is_judged_on_what_is_staged(shop):
    shop.declare('evidence = "block"')
    shop.stage({"a.py": "broken\n"})
    shop.write({"a.py": "fixed\n"})
    shop.run("evidence", "run", "grep -q fixed a.py")

    assert "differ from this commit" in shop.try_commit(message=CLAIM, code=1)
    shop.stage({"a.py": "fixed\n"})
    shop.write({"a.py": "edited again\n"})
    assert shop.try_commit(message=CLAIM) == ""


def test_a_later_failure_outweighs_an_earlier_pass(shop):
    shop.write({"handrail.toml": '[gates]\nevidence = "block"', "../msg": CLAIM, "../up": ""})
    shop.commit()
    shop.run("evidence", "run", "test -e ../up")
    assert shop.json("evidence", "check", "../msg")["backed"]

    (shop.root / "../up").unlink()
    shop.run("evidence", "run", "test -e ../up", code=1)

    assert "failed" in shop.run("evidence", "check", "../msg", code=1).err


@pytest.mark.slow
@pytest.mark.parametrize(("gate", "code"), [("test", 0), ("lint", 1), ("secret-scan", 1)])
def test_only_a_gate_that_may_be_a_test_backs_a_claim_about_tests(shop, gate, code):
    shop.declare(
        f'evidence = "block"\npre_commit = ["{gate}"]\ncommands = {{test = "true", lint = "true"}}'
    )

    assert ("no passing run" in shop.try_commit(message=CLAIM, code=code)) == bool(code)


@pytest.mark.parametrize(("mode", "backed"), [("warn", True), ("block", False)])
def test_an_observed_pass_is_enough_only_under_warn(shop, mode, backed):
    shop.commit({"handrail.toml": f'[gates]\nevidence = "{mode}"'})

    watch(shop, "pytest -q", 0)

    assert claims.judge(shop.repo, shop.ledger(), CLAIM).backed is backed


def test_only_runs_whose_status_is_known_and_their_own_are_observed(shop):
    watch(shop, "pytest -q", None)
    watch(shop, "pytest | tail", 0)
    watch(shop, "cd .. && pytest", 0)
    watch(shop, "cd nowhere && pytest", 1)
    shop.after_shell("npm test", exit_code=1, output="1 failing")

    runs = [record["data"] for record in shop.records("check_run")]
    assert [(run["cmd"], run["origin"], run["passed"]) for run in runs] == [
        ("npm test", "observed", False)
    ]


PASSED, FAILED = "..\n2 passed in 0.01s\n", "FAILED t.py::a\n1 failed, 1 passed in 0.01s\n"


@pytest.mark.parametrize(
    ("line", "status", "output", "recorded"),
    [
        ("pytest -q 2>&1 | tail -5", 0, PASSED, [("pytest -q", True)]),
        ("pytest -q 2>&1|tail -5", 0, FAILED, [("pytest -q", False)]),
        ("pytest -q; git status", None, FAILED, [("pytest -q", False)]),
        ("touch a && pytest -q && ruff check", 0, PASSED, [("pytest -q", True)]),
        ("pytest -q", 0, "2 skipped in 0.01s\n", []),
        ("pytest --collect-only", 0, "", []),
        ("pytest -q | grep -c passed", 0, "1\n", []),
        ("git stash && pytest -q; git stash pop", 0, PASSED, []),
        ("pytest -q && sed -i s/a/b/ a.py", 0, PASSED, []),
        ("pytest -q && echo broken > a.py", 0, PASSED, []),
        ("pytest -q && ruff check --fix", 0, PASSED, []),
        ("cat pytest.log", 0, PASSED, []),
    ],
)
def test_an_agents_run_is_read_from_its_output(shop, line, status, output, recorded):
    watch(shop, line, status, output)

    runs = [record["data"] for record in shop.records("check_run")]
    assert [(run["cmd"], run["passed"]) for run in runs] == recorded


def test_a_part_of_the_suite_backs_no_claim_about_all_of_it(shop):
    shop.commit({"api/test_a.py": ""})
    watch(shop, "pytest -q -k price", 0, PASSED)

    assert "a part of the suite" in claims.judge(shop.repo, shop.ledger(), CLAIM).detail
    assert claims.judge(shop.repo, shop.ledger(), "The new tests pass").backed
    watch(shop, "pytest -q | tail", 0, PASSED)
    assert claims.judge(shop.repo, shop.ledger(), CLAIM).backed


def suite(body):
    case = f"import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {body}\n"
    return {"test_a.py": case}


@pytest.mark.parametrize(
    ("body", "pipe", "counts", "said"),
    [
        ("self.fail()", "tail -5", (0, 1, 0), "1 test failed"),
        ("self.skipTest('no db')", "cat", (0, 0, 1), "every test was skipped"),
        ("pass", "head -1", (1, 0, 0), "passed (1 passed)"),
        ("pass", "grep -q OK", (1, 0, 0), "passed (1 passed)"),
    ],
)
def test_evidence_run_goes_by_the_tests(shop, body, pipe, counts, said):
    shop.commit(suite(body))
    line = f"python -B -m unittest 2>&1 | {pipe}"

    assert said in shop.run("evidence", "run", line, code=1 - counts[0]).out

    assert (*shop.json("evidence")["runs"][0]["tests"].values(),) == counts
    assert claims.judge(shop.repo, shop.ledger(), CLAIM).backed is bool(counts[0])


def test_each_view_gives_the_counts_or_says_that_there_are_none(shop):
    shop.commit(suite("pass"))
    shop.run("evidence", "run", "python -B -m unittest")
    shop.run("evidence", "run", "yes | head -1")
    shop.run("report", "--out", "../page.html")

    for text in (shop.run("evidence").out, shop.run("pr-body").out, shop.read("../page.html")):
        assert "exit status only" in text and re.search("(?<!of )1 passed", text)


@pytest.mark.parametrize(
    ("body", "scope", "code", "said"),
    [
        ("self.fail()", "", 1, "status 0, but 1 test failed"),
        ("self.fail()", ', paths = ["*.py"]', 1, "status 0, but 1 test failed"),
        ("self.skipTest('')", "", 1, "status 0, but every test was skipped"),
        ("self.skipTest('')", ', paths = ["*.py"]', 0, "changed, every test was skipped"),
    ],
)
def test_a_gate_goes_by_the_tests(shop, body, scope, code, said):
    gate = f'{{run = "python -B -m unittest 2>&1 | tail -5"{scope}}}'
    shop.declare(f'pre_commit = ["test"]\ncommands = {{test = {gate}}}')
    shop.stage(suite(body))

    done = shop.run("hooks", "run", "pre-commit", code=code)

    assert said in done.out + done.err


def test_another_commands_pass_does_not_answer_a_failing_test_run(shop):
    for cmd, origin, status in [
        ("pytest", "manual", 0),
        ("pytest", "observed", 1),
        ("true", "manual", 0),
    ]:
        data = {"cmd": cmd, "origin": origin, "passed": not status, "exit": status, "tree": "t"}
        check_runs.add(shop.ledger(), data)
    runs = evidence.runs_on(shop.ledger(), "t")

    assert claims.backing("tests pass", runs[2:], "block") == runs[2:]
    assert claims.backing("tests pass", runs, "block") == []


@pytest.mark.parametrize(
    "line",
    [
        "pytest",
        "cd api && CI=1 uv run pytest -q -k 'a or b' 2>&1",
        "source .venv/bin/activate && .venv/bin/python -m pytest > out.txt",
        "timeout 60 go test ./...",
        "pnpm run test:unit",
        "./gradlew test",
    ],
)
def test_a_test_run_is_recognised(line):
    assert watched.runs_tests(line, deciding=True)


@pytest.mark.parametrize(
    "line",
    [
        *(f"pytest{rest}" for rest in (" | tail", "|cat", " || true", "; echo", " &", "\ntrue")),
        *("! pytest", "echo pytest", "pytest --collect-only", "cargo test --no-run"),
        *("pip install pytest", "true || pytest"),
    ],
)
def test_a_line_that_hides_the_status_is_no_test_run(line):
    assert not watched.runs_tests(line, deciding=True)


@pytest.mark.parametrize(
    ("message", "claim"),
    [
        ("Fix it; 42 tests passed", "tests passed"),
        ("Verified by hand, and the tests all\npass", "tests all pass"),
        ("Tests: passing", "Tests: passing"),
        ("Not pretty, but verified.", "verified"),
        *((text, "") for text in ("Unverified", "Not yet verified", "It hasn't been verified")),
        *((text, "") for text in ("Tests do not pass", "Not all tests pass", "Add is_verified")),
        *((text, "") for text in ("Change the test password", 'Revert "Tests pass"')),
    ],
)
def test_claims(message, claim):
    assert claims.find(message) == claim


def test_a_pass_from_before_a_formatter_ran_is_named_as_such(shop):
    shop.declare('evidence = "block"')
    shop.stage({"a.json": "[1,2]\n"})
    shop.run("evidence", "run", "--", "true")
    shop.stage({"a.json": "[1, 2]\n"})

    assert "before the files were re-formatted" in shop.try_commit(message="Tests pass", code=1)
