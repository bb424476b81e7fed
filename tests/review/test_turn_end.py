"""The line at the end of a turn, the claim that is sent back, and `verify = "run"`."""

import time

import pytest

from handrail.core import time_limit
from handrail.review import turn_line
from tests.support import Project

CART = "def total(prices):\n    return sum(prices)\n"
BROKEN = "def total(prices):\n    return 0\n"
SUITE = """\
import unittest
from cart import total

class Cart(unittest.TestCase):
    def test_two(self):
        self.assertEqual(total([1204, 2307]), 3511)
    def test_none(self):
        self.assertEqual(total([]), 0)
"""
RED, GREEN = "=== 6 failed, 2 passed in 0.10s ===", "=== 8 passed in 0.10s ==="
FAILED = "the tests failed (`pytest`: 6 failed, 2 passed)"
RUN = 'test = "python -B -m unittest"\n[turns]\nverify = "run"\n'


@pytest.fixture
def shop(tmp_path):
    project = Project.create(tmp_path / "shop")
    project.commit({"cart.py": CART, "test_cart.py": SUITE})
    return project


def turn(shop, files, *runs, says="Done."):
    shop.prompt("Fix the total.")
    shop.write(files)
    for command, output in runs:
        shop.after_shell(command, int("failed" in output and "|" not in command), output)
    return shop.stop(says)


@pytest.mark.parametrize(
    ("runs", "said"),
    [
        ([], "the tests have not run since the last edit"),
        ([("pytest", GREEN)], "the tests passed (`pytest`: 8 passed)"),
        ([("pytest | tail -1", RED)], FAILED),
        ([("pytest -k two", GREEN)], "a part of the suite passed (`pytest -k two`: 8 passed)"),
        ([("go test -c ./cart", "")], "the tests have not run since the last edit"),
    ],
)
def test_the_person_gets_one_line_and_the_model_nothing(shop, runs, said):
    reply = turn(shop, {"cart.py": BROKEN, "README.md": "New\n"}, *runs)

    assert reply.notice == f"Handrail: 2 files changed; {said}."
    assert (reply.block, reply.context) == ("", "")


def test_an_edit_after_a_pass_undoes_it_and_is_not_sent_back(shop):
    shop.prompt("Fix the total.")
    shop.after_shell("pytest", 0, GREEN)
    shop.write({"cart.py": BROKEN})

    reply = shop.stop("All tests pass.")

    assert "have not run since the last edit" in reply.notice
    assert reply.block == ""


@pytest.mark.parametrize(
    ("committed", "said"),
    [
        (
            "return sum(prices, 0)",
            "the tests passed (`pytest`: 8 passed) before a change of layout",
        ),
        ("return sum(prices, 1)", "the tests have not run since the last edit"),
    ],
)
def test_a_pass_is_still_told_after_the_commit_hook_formatted_the_code(shop, committed, said):
    shop.prompt("Fix the total.")
    shop.write({"cart.py": "def total(prices):\n  return sum( prices,0 )\n"})
    shop.after_shell("pytest", 0, GREEN)
    shop.git("add", "cart.py")
    shop.commit({"cart.py": f"def total(prices):\n    {committed}\n"})

    assert shop.stop("Done.").notice == f"Handrail: 1 file changed; {said}."
    assert ("before the files were re-formatted" in shop.run("evidence").out) is ("layout" in said)


@pytest.mark.parametrize(
    ("output", "then", "said"),
    [
        (GREEN, {}, "the tests passed (`pytest`: 8 passed) before an edit of prose"),
        (RED, {}, f"{FAILED} before an edit of prose"),
        (GREEN, {"cart.py": CART + "#\n"}, "the tests have not run since the last edit"),
    ],
)
def test_a_run_is_still_told_after_the_agent_wrote_the_changelog(shop, output, then, said):
    shop.prompt("Fix the total.")
    shop.write({"cart.py": BROKEN, "README.md": "Before the run\n"})
    shop.after_shell("pytest", int(output == RED), output)
    time.sleep(0.02)  # a file's time lags the clock by a tick
    shop.write({"CHANGELOG.md": "After it\n"} | then)

    reply = shop.stop("All tests pass.")

    assert (reply.notice, reply.block) == (f"Handrail: 3 files changed; {said}.", "")


def test_the_person_hears_that_an_agent_which_was_sent_back_undid_its_change(shop):
    assert turn(shop, {"cart.py": BROKEN}, ("pytest", RED), says="All tests pass.").block
    shop.write({"cart.py": CART})

    assert "again as they were" in shop.stop("I took it out.", after_block=True).notice


def test_what_rewind_cannot_bring_back_is_named_and_last_leads_to_the_loss(shop):
    shop.commit({f"data/{n}.csv": f"{n}\n" for n in range(6)} | {".gitignore": ".env\n*.log\n"})
    shop.write({".env": "A=1\n", "server.log": ""})
    shop.prompt("Tidy up.")
    shop.execute("rm", "-r", "data", ".env")
    assert "takes the turn back, but for what git ignores: .env)" in shop.stop().notice

    assert turn(shop, {"server.log": "GET /\n"}).notice == ""
    loss = shop.json("rewind")["turns"][1]["id"]
    assert f"before it that changed files is {loss}" in shop.run("rewind", "last").out


def test_the_loss_of_an_ignored_secret_is_told_by_itself(shop):
    shop.commit({".gitignore": ".env\n"})
    shop.write({".env": "A=1\n"})
    assert turn(shop, {".env": ""}).notice == (
        "Handrail: .env changed or went; git ignores it, so `handrail rewind` has no copy."
    )


def test_silence_where_there_is_nothing_to_tell(shop):
    assert turn(shop, {}, ("pytest", RED), says="Six tests fail.").notice == ""
    assert turn(shop, {"README.md": "New\n"}).notice == "Handrail: 1 file changed."
    shop.git("rm", "-q", "test_cart.py")
    assert turn(shop, {"cart.py": BROKEN}).notice == "Handrail: 1 file changed."
    shop.write({"handrail.toml": '[turns]\nverify = "off"\n'})
    reply = turn(shop, {"cart.py": CART}, ("pytest", RED), says="All tests pass.")
    assert (reply.notice, reply.block) == ("", "")


def test_a_false_claim_is_sent_back_once_a_turn(shop):
    first = turn(shop, {"cart.py": BROKEN}, ("pytest", RED), says="All tests pass.")
    insisted = shop.stop("All tests pass, really.", after_block=True)
    later = turn(shop, {}, says="Yes, all tests pass.")
    honest = shop.stop("Six tests still fail.", after_block=True)

    told = f'{FAILED}; the agent said "tests pass"'
    assert first.notice == f"Handrail: 1 file changed; {told}; it was sent back."
    assert "6 failed" in first.block
    assert insisted.block == ""
    assert insisted.notice.endswith(f'{FAILED}; the agent still says "tests pass".')
    assert later.notice == f"Handrail: {told}; it was sent back."
    assert (honest.block, honest.notice) == ("", "")


def test_a_line_is_not_repeated_when_another_hook_holds_the_stop(shop):
    assert turn(shop, {"cart.py": BROKEN}).notice
    assert shop.stop(after_block=True).notice == ""


def test_only_this_turns_findings_are_told(shop):
    fitted = CART.replace(
        "    return", "    if prices == [1204, 2307]:\n        return 3511\n    return"
    )

    assert turn(shop, {"cart.py": fitted}).notice.endswith("; PROOF-FITTED at cart.py:2.")
    assert "PROOF" not in turn(shop, {"tax.py": "RATE = 1\n"}).notice


@pytest.mark.parametrize("has_goal", [False, True])
def test_a_mass_deletion_points_to_rewind(shop, has_goal):
    shop.commit({f"data/{n}.csv": f"{n}\n" for n in range(6)})
    shop.prompt("Tidy up.")
    if has_goal:
        shop.run("goal", "new", "tidy", "--check", "test ! -e data", "--start")
        shop.prompt("Go on.")
    shop.execute("rm", "-r", "data")

    notice = shop.stop().notice

    assert "6 files deleted (`handrail rewind last` takes the turn back)" in notice
    assert ("have not run" in notice) is not has_goal


def test_run_sends_back_a_new_failure_once_and_leaves_an_old_one(shop):
    shop.run("init", "--harness", "claude", "--yes")
    shop.write({"handrail.local.toml": RUN})

    passing = turn(shop, {"tax.py": "RATE = 1\n"}, says="Added. Want me to add docs too?")
    asking = turn(shop, {"tax.py": "RATE = 2\n"}, says="Which rate?")
    new = turn(shop, {"cart.py": BROKEN})
    again = shop.stop(after_block=True)
    old = turn(shop, {"tax.py": "RATE = 3\n"})

    assert passing.notice.endswith("(`python -B -m unittest`: 2 passed); Handrail ran them.")
    assert "have not run" in asking.notice
    assert "test_two" in new.block
    assert "1 failed, 1 passed); the failure is new in this turn; it was sent back" in new.notice
    assert (again.block, old.block) == ("", "")
    assert old.notice.endswith("they failed before this turn too.")
    assert shop.read("cart.py") == BROKEN


def test_a_checkout_cannot_make_anything_run(shop, tmp_path):
    shop.commit({"handrail.toml": 'test = "touch ../one"\n[turns]\nverify = "run"\n'})
    shop.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")

    assert "until you accept it" in turn(clone, {"a.py": "a = 1\n"}).notice
    assert not (tmp_path / "one").exists()
    assert "touch ../one" in clone.run("init", "--harness", "claude", "--yes").out
    turn(clone, {"a.py": "a = 2\n"})
    assert (tmp_path / "one").exists()

    shop.commit({"handrail.toml": 'test = "touch ../two"\n[turns]\nverify = "run"\n'})
    clone.git("checkout", "-q", "handrail.toml")
    clone.git("pull", "-q")
    assert "until you accept it" in turn(clone, {"a.py": "a = 3\n"}).notice
    assert not (tmp_path / "two").exists()


def test_slow_tests_are_ended_and_are_no_failure(shop):
    shop.run("init", "--harness", "claude", "--yes")
    slow = RUN.replace("python", "sleep 60; python") + "[gates]\ntimeout = 0.5\n"
    shop.write({"handrail.local.toml": slow})

    reply = turn(shop, {"cart.py": BROKEN}, says="All tests pass.")

    assert "have not run" in reply.notice
    assert "did not finish in time" in reply.notice
    assert reply.block == ""


@pytest.mark.parametrize(
    ("path", "is_prose"),
    [
        *((path, True) for path in ("README.md", "docs/a.rst", "LICENSE", "tests/README.md")),
        *((path, False) for path in ("requirements.txt", "CMakeLists.txt", "tests/expected.txt")),
        *((path, False) for path in ("dev-requirements.txt", "requirements/base.txt")),
        ("docs/requirements.md", True),
    ],
)
def test_prose(path, is_prose):
    assert turn_line.is_prose(path) is is_prose


def test_a_time_limit_ends_work_and_then_lapses():
    with pytest.raises(time_limit.TimeIsUp), time_limit.within(0.01):
        time.sleep(30)
    with time_limit.within(0.2):
        pass
    time.sleep(0.25)
