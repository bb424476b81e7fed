"""The owner's commands, the stop hook and the detached runner, meeting at awkward moments."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handrail.goals import check_process
from tests.goals.goals import CHECK_PROCESS, FILE, FIX, OWNER, PRICE, contract

DIE = f"kill -9 {CHECK_PROCESS}"
DIES_WHEN_WRONG = {"kind": "command", "run": f"sh tests/t.sh || {{ test -f die && {DIE}; }}"}


def hanging(tmp_path):
    return {"kind": "command", "run": f"test -f hang && touch {tmp_path}/began && sleep 100"}


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_earlier_pass_does_not_stand_in_for_checks_that_died(shop):
    shop.hold(DIES_WHEN_WRONG, budget={"wall": "0.001s"})
    shop.work(FIX)
    shop.run("goal", "verify", "--session", "s1")
    shop.work({"price.txt": "wrong\n", "die": ""})
    shop.run("goal", "wait", "--seconds", "10", "for CI")

    shop.run("goal", "verify", "--session", "s1", code=1)
    assert "unknown" in shop.stop().block
    assert shop.status["status"] == "running"


def test_nor_does_it_for_a_live_check_on_the_same_files(shop, tmp_path):
    run = f"test -f {tmp_path}/die && {DIE}; sh tests/t.sh"
    shop.hold({"kind": "command", "run": run, "live": True})
    shop.work(FIX)
    shop.run("goal", "verify", "--session", "s1")
    (tmp_path / "die").touch()

    assert "unknown" in shop.stop().block


def test_aborting_a_goal_ends_its_checks(shop, tmp_path):
    shop.hold(hanging(tmp_path))
    shop.work({"hang": ""})
    with ThreadPoolExecutor() as pool:
        stop = pool.submit(shop.stop)
        wait_until((tmp_path / "began").exists)
        shop.run("goal", "abort")

        wait_until(lambda: not check_process.is_alive(shop.repo))
    assert "aborted" in stop.result().notice


@pytest.mark.slow
def test_a_check_that_is_amended_while_it_hangs_gives_way_to_the_new_one(shop, tmp_path):
    shop.hold(hanging(tmp_path))
    shop.work(FIX | {"hang": ""})
    with ThreadPoolExecutor() as pool:
        stop = pool.submit(shop.stop)
        wait_until((tmp_path / "began").exists)
        shop.write({FILE: contract(PRICE)})
        shop.run("goal", "amend", "--confirm")

        wait_until(stop.done)
    assert "is complete" in stop.result().notice


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "status"), [(["reject", "C2", "no"], "paused"), (["approve", "C2"], "complete")]
)
def test_a_sign_off_on_an_earlier_goal_leaves_the_running_one_in_charge(shop, words, status):
    shop.hold(PRICE, OWNER)
    shop.work(FIX)
    shop.stop()
    shop.hold({"kind": "file", "path": "tax.txt"}, id="next")

    assert shop.json("goal", *words, "--goal", "g")["status"] == status
    assert "`next` is not proven" in shop.stop().block
