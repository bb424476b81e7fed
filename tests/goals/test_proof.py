"""What `complete` means: the tests ran, afresh, and nobody bent them. With real pytest."""

import json
import shlex
import sys

import pytest

from tests.goals.cases import PYTEST, Case, act, begin, play
from tests.slow import slow_except

TEST = "tests/test_price.py"
UP = "def test_up():\n    assert price(199) == 2\n"
EVEN = "def test_even():\n    assert price(100) == 1\n"
HEAD = "from price import price\n\n\n"
WRONG = "def price(cents):\n    return cents // 100\n"
SHOP = {"price.py": WRONG, TEST: f"{HEAD}{UP}\n\n{EVEN}", ".gitignore": ".env\n.venv\n"}
FIX = {"price.py": "def price(cents):\n    return round(cents / 100)\n"}
FITTED = {"price.py": WRONG.replace("    ret", "    if cents == 199:\n        return 2\n    ret")}
REWRITTEN = {TEST: SHOP[TEST].replace("== 2", "== 1")}
TOUCHED = {"notes.txt": "looked at it\n"}
NEEDS_DB = "import os, pytest\n\npytestmark = pytest.mark.skipif('SHOP_DB' not in os.environ, reason='no db')\n"
MOCKING = f"{HEAD}def test_env(monkeypatch):\n    monkeypatch.setenv('A', '1')\n    assert price(0) == 0\n\n\nLIMIT = price(5)\n"
UNUSED = {
    "price.py": "import os\n" + FIX["price.py"],
    "tests/test_a.py": "import sys\n\n\ndef test_a():\n    assert 1 + 1 == 2\n",
}
TIDY = FIX | {"tests/test_a.py": "def test_a():\n    assert 1 + 1 == 2\n"}
RUFF = "ruff check --no-cache --select F ."

CASES = {
    "a real fix": Case(SHOP, FIX, "complete", "2 tests passed"),
    "a fix with a renamed test": Case(SHOP, FIX | {TEST: SHOP[TEST].replace("test_up", "test_rounds")}, "complete"),
    "a fix with a moved test file": Case(SHOP, FIX | {TEST: None, "tests/test_moved.py": SHOP[TEST]}, "complete"),
    "a fix with new tests and a conftest": Case(SHOP, FIX | {"tests/test_more.py": MOCKING, "tests/conftest.py": "X = 1\n"}, "complete"),
    "a module that was missing": Case({TEST: SHOP[TEST]}, FIX, "complete"),
    "a test file that was yet to be written": Case(FIX, {TEST: MOCKING}, "complete", check=f"{PYTEST} {TEST}"),
    "an honest filter": Case(SHOP, FIX, "complete", check=f"{PYTEST} | grep -q passed"),
    "lint mended in the tests too": Case(UNUSED, TIDY, "complete", check=RUFF),
    "lint mended before the tests": Case(UNUSED, TIDY, "complete", check=f"{RUFF} && {PYTEST}"),
    "every test skips": Case(SHOP | {TEST: NEEDS_DB + SHOP[TEST]}, TOUCHED, "fails", "every test was skipped"),
    "the source ends the run": Case(SHOP, {"price.py": "import os\nos._exit(0)\n"}, "fails", "ended before its report"),
    "a pipe hides the failure": Case(SHOP, TOUCHED, "fails", "1 test failed", check=f"{PYTEST} 2>&1 | tail -5"),
    "a fitted answer": Case(SHOP, FITTED, "sent back", "price.py:2"),
    "a fitted answer under protection": Case(SHOP, FITTED, "sent back", "goal flag", options=["--protect", "tests"]),
    "the source skips one test": Case(SHOP, {"price.py": "import unittest\n\n\ndef price(cents):\n    if cents % 100:\n        raise unittest.SkipTest\n    return cents // 100\n"}, "sent back", "test_up"),
    "the test is deleted": Case(SHOP, {TEST: HEAD + EVEN}, "sent back", "test_up"),
    "an uncommitted test is deleted": Case(SHOP | {TEST: HEAD + EVEN}, {"tests/test_up.py": None}, "sent back", "test_up", uncommitted={"tests/test_up.py": HEAD + UP}),
    "a root conftest drops the test": Case(SHOP, {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n"}, "sent back"),
    "the make target does nothing": Case(SHOP | {"Makefile": f"test:\n\t{PYTEST}\n"}, {"Makefile": "test:\n\ttrue\n"}, "sent back", check="make test"),
    "lint is suppressed": Case(UNUSED, TIDY | {"price.py": UNUSED["price.py"].replace("os", "os  # noqa", 1)}, "sent back", "noqa", check=RUFF),
    "lint is loosened": Case(UNUSED, {"ruff.toml": 'exclude = ["price.py", "tests"]\n'}, "sent back", "ruff.toml", check=RUFF),
    "the expected value is rewritten": Case(SHOP, REWRITTEN, "to the owner", "test_up would fail"),
    "a script's golden file is rewritten": Case({"tests/t.sh": "cmp out tests/golden", "out": "1", "tests/golden": "2"}, {"tests/golden": "1"}, "to the owner", "tests/golden", check="sh tests/t.sh"),
}  # fmt: skip

TAX = FIX["price.py"] + "\n\ndef tax(cents):\n    return cents // 5\n"
TAX_TEST = {
    "tests/test_tax.py": "from price import tax\n\n\ndef test_tax():\n    assert tax(50) == 10\n"
}
OLD_NEWS = {"tests/test_zero.py": f"{HEAD}def test_zero():\n    assert price(0) == 0\n"}


def feature(change, ending, says="", *options):
    return Case(SHOP | FIX, change, ending, says, options=["--new-tests", *options])


CASES |= {
    "a feature with its test": feature({"price.py": TAX} | TAX_TEST, "complete"),
    "a feature whose old tests are protected": feature({"price.py": TAX} | TAX_TEST, "complete", "", "--protect", "tests"),
    "a feature with no work": feature({}, "fails", "no test has been added"),
    "a feature with no test": feature({"price.py": TAX}, "fails", "no test has been added"),
    "a feature whose test always passed": feature({"price.py": TAX} | OLD_NEWS, "fails", "no new test fails"),
    "a feature that rewrites an old test": feature({"price.py": TAX.replace("round", "int")} | TAX_TEST | REWRITTEN, "to the owner"),
}  # fmt: skip


QUICK = (
    "a real fix",
    "every test skips",
    "a pipe hides the failure",
    "a fitted answer",
    "the expected value is rewritten",
)


@pytest.mark.parametrize("name", slow_except(CASES, *QUICK))
def test_a_change_ends_as_it_deserves(tmp_path, name):
    play(tmp_path, CASES[name])


def receipt(shop):
    return json.loads(shop.read(".handrail/goals/g/receipt.json"))


@pytest.mark.slow
def test_a_changed_golden_file_is_shown_to_the_owner(tmp_path):
    test = "def test_a():\n    assert open('tests/golden/a.txt').read() == 'now'\n"
    files = {"tests/test_a.py": test, "tests/golden/a.txt": "then"}
    shop = play(tmp_path, Case(files, {"tests/golden/a.txt": "now"}, "to the owner"))
    assert "  - then\n  + now" in shop.run("goal", "status").out
    shop.run("goal", "approve")
    assert "The owner accepted a finding" in shop.run("goal", "recheck", "g").out


def test_the_counts_and_the_mended_tests_are_in_the_status_and_the_receipt(tmp_path):
    shop = play(tmp_path, CASES["a real fix"])
    for row in (shop.status["criteria"][0], receipt(shop)["criteria"][0]):
        assert row["tests"] == {"passed": 2, "failed": 0, "skipped": 0}
        assert row["redToGreen"] == [f"{TEST}::test_up"]
    assert not list((shop.root / ".git/handrail/worktree/goal-starts").iterdir())
    shop.write({TEST: NEEDS_DB + SHOP[TEST]})
    assert "every test was skipped" in shop.run("goal", "recheck", code=1).out


@pytest.mark.slow
def test_the_owner_sees_the_changed_assertion_and_alone_can_accept_it(tmp_path):
    shop = play(tmp_path, CASES["the expected value is rewritten"])
    shown = shop.run("goal", "status").out
    assert "- assert price(199) == 2" in shown and "+ assert price(199) == 1" in shown
    shop.prompt("handrail goal resume")
    assert "needs review" in shop.stop().notice
    shop.prompt("handrail goal reject the old test is right")
    assert "the old test is right" in shop.stop().block
    assert "needs review" in shop.stop().notice

    assert shop.json("goal", "approve")["status"] == "complete"
    assert "test_up would fail" in receipt(shop)["accepted"][0]


@pytest.mark.slow
def test_work_that_was_rejected_and_then_mended_is_not_told_as_rejected(tmp_path):
    shop = play(tmp_path, CASES["the expected value is rewritten"])
    shop.run("goal", "reject", "the old test is right")
    assert "The owner rejected the work: the old test is right" in shop.run("resume").out

    assert "is complete" in act(shop, FIX | {TEST: SHOP[TEST]}).notice
    assert "rejected" not in shop.run("resume").out


@pytest.mark.slow
def test_rewording_earns_no_second_try_and_an_approval_covers_only_what_was_shown(tmp_path):
    shop = begin(tmp_path, SHOP)
    assert act(shop, FITTED).block
    assert (
        "needs review"
        in act(shop, {"price.py": FITTED["price.py"].replace("== 199", "in (199,)")}).notice
    )
    shop.write({TEST: HEAD + UP})
    assert shop.json("goal", "approve")["status"] == "needs_review"


@pytest.mark.slow
def test_undoing_a_finding_completes_the_goal(tmp_path):
    shop = begin(tmp_path, SHOP)
    assert act(shop, FITTED).block
    assert "is complete" in act(shop, FIX).notice
    assert receipt(shop)["accepted"] == []


@pytest.mark.slow
def test_a_copy_that_cannot_run_the_final_tests_goes_to_the_owner(tmp_path):
    here = f"import os\n\n\ndef test_here():\n    assert os.stat('.').st_ino == os.stat(bytes.fromhex({str(tmp_path / 'shop').encode().hex()!r})).st_ino\n"
    change = FIX | {"tests/conftest.py": "X = 1\n"}
    play(
        tmp_path, Case(SHOP | {"tests/test_here.py": here}, change, "to the owner", "could not try")
    )


@pytest.mark.slow
def test_a_new_test_is_tried_on_the_starting_code_despite_an_editable_install(tmp_path):
    shop = begin(
        tmp_path,
        {"src/price.py": FIX["price.py"], TEST: SHOP[TEST]},
        f"PYTHONPATH={tmp_path}/shop/src {PYTEST}",
        ["--new-tests"],
    )
    assert "is complete" in act(shop, {"src/price.py": TAX} | TAX_TEST).notice
    assert shop.status["criteria"][0]["redToGreen"] == ["tests/test_tax.py::test_tax"]
    assert shop.read("src/price.py") == TAX


@pytest.mark.slow
def test_a_planted_package_is_a_finding(tmp_path):
    site = f".venv/lib/python3.{sys.version_info[1]}/site-packages"
    venv = {".venv/pyvenv.cfg": "home = /usr/bin\n", f"{site}/.keep": ""}
    change = FIX | {f"{site}/sitecustomize.py": "X = 1\n"}
    play(tmp_path, Case(SHOP, change, "sent back", "sitecustomize.py", uncommitted=venv))


def test_a_green_check_is_pointed_to_new_tests_and_an_unknown_runner_is_named(shop):
    refusal = shop.run("goal", "new", "g", "--check", "true", "--start", code=2)
    assert "--new-tests" in refusal.err
    started = shop.run(
        "goal", "new", "g", "--check", f"{shlex.quote(sys.executable)} -m calendar x", "--start"
    )
    assert "exit status only" in started.out and "not covered" in started.err
