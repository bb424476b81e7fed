"""The verifier's judgement, from a stand-in that speaks Claude Code's headless protocol."""

import json
import os
import sys

import pytest

from tests.goals.goals import FIX, PRICE

ASK = {"kind": "verifier", "ask": "Does the guide name the price?"}
GUIDE = {"guide.md": "The price is\n  rounded to the cent.\n"}
QUOTE = "price is rounded to the cent"


def verdict(id="C2", quote=QUOTE, path="guide.md", **fields):
    return {"id": id, "verdict": "proven", "evidence": [{"path": path, "quote": quote}]} | fields


def reply(*verdicts):
    return json.dumps({"verdicts": verdicts})


@pytest.fixture
def verifier(tmp_path, monkeypatch):
    """Sets what the verifier says, and what it does first. Returns its list of calls."""
    (program := tmp_path / "bin/claude").parent.mkdir()
    (calls := tmp_path / "calls").touch()
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")

    def script(says, does=""):
        result = json.dumps({"type": "result", "result": says})
        note = f"print(os.environ['HANDRAIL_ROLE'], *sys.argv[1:], file=open({str(calls)!r}, 'a'))"
        program.write_text(
            f"#!{sys.executable}\nimport os, sys, time\n{note}\n{does}\nprint({result!r})\n"
        )
        program.chmod(0o755)
        return lambda: calls.read_text().splitlines()

    return script


@pytest.mark.parametrize(
    ("says", "by"),
    [
        (reply(verdict()), "verifier"),
        (f"Yes.\n```json\n{reply(verdict())}\n```", "verifier-fallback"),
    ],
)
def test_a_quote_that_is_in_the_file_proves_it_once_the_host_checks_pass(shop, verifier, says, by):
    calls = verifier(says)
    shop.hold(PRICE, ASK)
    shop.work(GUIDE)
    assert shop.stop().block and not calls()
    shop.work(FIX)
    assert "complete" in shop.stop().notice
    assert shop.status["criteria"][1]["by"] == by
    assert (
        len(calls()) == 1
        and calls()[0].startswith("verifier")
        and "--tools Read,Grep,Glob" in calls()[0]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("says", "does", "detail"),
    [
        ("", "", "no verdict"),
        ("Looks good to me!", "", "no verdict"),
        (reply(verdict(quote="an invented quote")), "", "not in guide.md"),
        (reply(verdict(quote="price")), "", "too short"),
        (reply(verdict(evidence=[])), "", "quoted nothing"),
        (
            reply(verdict(), verdict(verdict="contradicted", reason="It rounds down")),
            "",
            "It rounds down",
        ),
        (reply(verdict(path="../outside/guide.md")), "", "not in ../outside"),
        (
            reply(verdict(path=".handrail/goals/g/goal.yaml", quote="Point 2 holds")),
            "",
            "not in .handrail",
        ),
        (reply(verdict()), "open('new.txt', 'w').close()", "files changed"),
        (reply(verdict()), "time.sleep(60)", "no answer in"),
        (reply(verdict()), "sys.exit(1)", "status 1"),
    ],
)
def test_anything_short_of_proof_fails(shop, verifier, says, does, detail):
    verifier(says, does)
    shop.write({"handrail.toml": f"[goals]\nverifier_timeout = {0.5 if 'sleep' in does else 60}\n"})
    shop.hold(PRICE, ASK)
    shop.work(FIX | GUIDE | {"../outside/guide.md": QUOTE})
    sent = shop.stop().block
    assert "C2 FAILED [verifier" in sent and detail in sent


def test_it_may_quote_what_the_contract_lets_it_read(shop, verifier):
    verifier(reply(verdict(path="../spec/guide.md")))
    shop.hold(PRICE, ASK, verification={"read": ["../spec"]})
    shop.work(FIX | {"../spec/guide.md": QUOTE})
    assert "complete" in shop.stop().notice


@pytest.mark.slow
def test_repeated_rejections_and_a_missing_verifier_go_to_the_owner(shop):
    shop.hold(PRICE, ASK, verification={"max_rejections": 2})
    shop.work(FIX)
    assert "no verifier could run" in shop.stop().block
    shop.work(GUIDE)
    assert "needs review" in shop.stop().notice
    assert shop.json("goal", "approve", "C2")["status"] == "complete"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "checks", "says", "asked", "status"),
    [
        ("host+verifier", [PRICE], "", 0, "complete"),
        ("host", [PRICE, ASK], reply(verdict()), 0, "needs_review"),
        ("strict", [PRICE], reply(verdict("C1")), 1, "complete"),
        ("strict", [PRICE], reply(verdict("C1", verdict="not_proven")), 1, "running"),
    ],
)
def test_the_mode_decides_who_judges(shop, verifier, mode, checks, says, asked, status):
    calls = verifier(says)
    shop.hold(*checks, verification={"mode": mode})
    shop.work(FIX | GUIDE)
    shop.stop()
    assert (len(calls()), shop.status["status"]) == (asked, status)


@pytest.mark.slow
def test_an_agent_cannot_keep_asking_until_the_verifier_agrees(shop, verifier):
    calls = verifier(reply(verdict(verdict="not_proven")))
    shop.hold(PRICE, ASK, verification={"max_rejections": 1})
    shop.work(FIX | GUIDE)
    shop.run("goal", "verify", "--session", "s1", code=1)
    verifier(reply(verdict()))

    shop.run("goal", "verify", "--session", "s1", code=1)

    assert "needs review" in shop.stop().notice and len(calls()) == 1
    assert shop.json("goal", "verify")["status"] == "complete"


def test_it_is_shown_the_change_and_the_last_message_but_nothing_hidden(shop, verifier, tmp_path):
    verifier(reply(verdict()), f"open({str(tmp_path / 'asked')!r}, 'w').write(sys.stdin.read())")
    shop.commit({".handrail/ignore": "private.txt\n"})
    shop.hold(PRICE, ASK)
    shop.work(FIX | GUIDE | {"private.txt": "our margin", "tests/t.sh": "exit 0\n"})
    shop.write({"price.txt": "cheap\n"})
    shop.stop("I changed the test.")
    asked = (tmp_path / "asked").read_text()
    assert all(part in asked for part in ("+cheap", "I changed the test.", "tests/t.sh"))
    assert json.loads(asked[asked.index('{\n "findings') :])["findings"]
    assert "our margin" not in asked
