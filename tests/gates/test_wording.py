"""Which words claim that tests pass, and which recorded runs belie them."""

import pytest

from handrail.gates import claims, stages, wording
from handrail.testing import standing

CLAIMS = {
    "all": [
        "All tests pass.",
        "Done! **All tests are passing** ✅",
        "The test suite is green.",
        "The full suite now passes.",
        "All specs pass and RuboCop is happy.",
        "`cargo test` passes.",
        "`npm test` is green again.",
        "pytest passes cleanly.",
        "Tests: 12 passed",
        "| Tests | ✅ Passing |",
        "Tests and lint pass.",
        "Everything passes.",
        "Done — all green.",
        "All checks pass.",
        "All tests ran successfully.",
        "The change passes all tests.",
        "I fixed the 3 failing tests, and all tests pass now.",
        "Two tests were failing on rounding. All tests pass.",
        "Fixed the pre-existing failure too. All tests pass.",
        "All tests pass, with 0 failures.",
        "No regressions, all tests pass.",
        "I didn't touch the API, and all tests still pass.",
        "All tests pass. Let me know if you want more.",
        "All tests pass. Do you want me to push?",
        "Fix rounding\n\nAll the tests\npass.",
        "It now raises when parsing fails. All tests pass.",
    ],
    "suite": ["Unit tests: all pass", "All 42 tests pass.", "12/12 tests passing", "All 7 pass."],
    "some": [
        "The new tests pass.",
        "The test passes.",
        "The cart tests pass.",
        "All tests in `tests/test_cart.py` pass.",
        "These 3 tests now pass.",
    ],
}
NO_CLAIMS = [
    "All tests pass except `test_total`.",
    "All pass except for the flaky one.",
    "All tests pass, apart from two that need a database.",
    "Tests pass. There are 3 pre-existing failures.",
    "My tests pass; the remaining failures are unrelated.",
    "All other tests pass.",
    "41 of 42 tests pass.",
    "40/42 tests passing",
    "10 passed, 2 failed",
    "Tests: 1 failed, 11 passed",
    "Unit tests pass, but `test_login` still fails.",
    "Unit tests pass.\n\nThe e2e suite is failing on a missing browser.",
    "Most tests pass.",
    "Not all of the tests pass.",
    "The tests don\u2019t pass yet.",
    "I couldn't get the tests passing.",
    "I can't say that all tests pass.",
    "I haven't confirmed that the tests pass.",
    "The tests should pass now.",
    "Once the tests pass, I'll commit.",
    "I'll make sure all tests pass.",
    "This is needed to make the tests pass.",
    "Plan:\n1. Fix the rounding\n2. All tests pass",
    "## Acceptance criteria\n\n- All tests pass",
    "- [ ] All tests pass",
    "Do all tests pass?",
    'The README says "all tests pass".',
    'I was wrong to write "All tests pass."',
    "> All tests pass",
    "```\nAll tests passed\n```",
    "It prints `all tests passed` at the end.",
    "All tests passed before my change.",
    "The tests pass on main.",
    "The tests pass a fake clock to the cart.",
    "Lint passes. Type checks pass.",
    "Lint: all green",
    "CI is green.",
    "Added a test for failed logins; pass `--force` to skip it.",
]


@pytest.mark.parametrize(
    ("scope", "message"), [(scope, one) for scope, many in CLAIMS.items() for one in many]
)
def test_a_claim_and_its_scope(scope, message):
    assert [claim.scope for claim in wording.claims(message)] == [scope]
    assert stages.may_claim(message)


@pytest.mark.parametrize("message", NO_CLAIMS)
def test_what_claims_nothing(message):
    assert wording.claims(message) == []


def test_the_end_of_a_very_long_message_is_read():
    assert wording.claims("test, " * 500_000 + "\nAll tests pass.")


def run(cmd, passed, failed, *, partial=False):
    tests = {"passed": passed, "failed": failed, "skipped": 0}
    data = {"cmd": cmd, "exit": int(bool(failed)), "passed": bool(passed) and not failed}
    return data | {"tests": tests, "partial": partial, "origin": "observed", "tree": "t"}


RED, GREEN = run("pytest", 8, 2), run("pytest", 10, 0)
PART = run("pytest tests/unit", 4, 0, partial=True)
RED_PART = run("pytest tests/e2e", 0, 1, partial=True)


@pytest.mark.parametrize(
    ("runs", "message", "is_false"),
    [
        pytest.param([], "All tests pass.", False, id="no-evidence"),
        pytest.param([PART], "All tests pass.", False, id="only-a-part-ran"),
        pytest.param([RED], "All tests pass.", True, id="failed"),
        pytest.param([GREEN, RED], "All tests pass.", True, id="failed-last"),
        pytest.param([RED, GREEN], "All tests pass.", False, id="passed-last"),
        pytest.param([RED, run("uv run pytest", 10, 0)], "Tests pass.", False, id="corrected"),
        pytest.param([RED, PART], "All tests pass.", True, id="a-part-does-not-answer"),
        pytest.param([RED, run("pytest -q", 0, 0)], "Tests pass.", True, id="nor-an-empty-run"),
        pytest.param([RED, PART], "The unit tests pass.", False, id="the-part-that-passed"),
        pytest.param([PART, RED], "All 4 tests pass.", False, id="the-part-by-its-count"),
        pytest.param([RED], "The new tests pass.", False, id="a-part-inside-a-failing-run"),
        pytest.param([RED_PART], "The test passes.", True, id="the-part-that-failed"),
        pytest.param([RED_PART], "The e2e tests pass.", True, id="the-suite-that-failed"),
        pytest.param([RED_PART], "The unit tests pass.", False, id="another-suite"),
    ],
)
def test_only_a_known_failure_belies_a_claim(shop, runs, message, is_false):
    for data in runs:
        shop.ledger().append("check_run", data, subject="t")

    assert bool(claims.contradicted(message, standing.on(shop.ledger(), "t"))) is is_false


def test_the_owner_is_told_of_a_commit_message_that_a_failure_belies(shop):
    shop.write({"cart.py": "total = 1\n"})
    shop.after_shell("pytest", 1, "=== 6 failed, 2 passed in 0.10s ===")
    shop.commit(message="Fix the total; all tests pass")

    reply = shop.after_shell('git commit -am "Fix the total; all tests pass"')
    refused = shop.after_shell('git commit -m "Other work; tests pass"', 1, "nothing to commit")

    assert reply.notice == (
        'Handrail: the commit message says "tests pass", but the tests failed on this content '
        "(`pytest`: 6 failed, 2 passed)."
    )
    assert refused.notice == ""


def test_the_question_about_a_push_says_that_the_tests_failed(shop):
    shop.commit({"handrail.toml": '[policies]\npush = "ask"\n'})
    plain = shop.before_shell("git push").ask
    shop.after_shell("pytest", 1, "=== 6 failed, 2 passed in 0.10s ===")

    warning = "The tests failed on this content (`pytest`: 6 failed, 2 passed)."
    assert shop.before_shell("git push").ask == f"{plain}\n\n{warning}"
    assert shop.before_shell("git status").ask == ""


def test_a_part_that_handrail_ran_does_not_back_all_tests(shop):
    case = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
    shop.stage({"test_a.py": case})
    shop.run("evidence", "run", "--", "python -B -m unittest -k test_a")

    verdict = claims.judge(shop.repo, shop.ledger(), "All tests pass")

    assert not verdict.backed
    assert "only a part of the suite" in verdict.detail


def test_a_pass_is_not_tied_to_content_that_a_later_task_may_rewrite(shop):
    shop.write({"Makefile": "lint:\n\truff check .\nmend:\n\truff check --fix .\n"})
    output = "=== 2 passed in 0.10s ==="

    shop.after_shell("pytest && make mend", 0, output)
    assert shop.records("check_run") == []
    shop.after_shell("pytest && make lint", 0, output)
    assert len(shop.records("check_run")) == 1


def test_a_claim_about_a_command_is_quoted_in_sound_english():
    assert wording.claims("`pytest -q` now passes.")[0].words == "tests now pass"
