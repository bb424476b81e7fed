"""Patterns with braces, and contracts in the earlier tool's folders."""

import json
import os

import pytest

from handrail.core import globs
from handrail.core.paths import CONTRACT_FOLDERS, EARLIER_GOALS
from handrail.goals import contracts, protect
from handrail.goals.model import lock_of
from tests.goals.goals import FIX, PRICE, contract

ARCHIVED = ".handrail/goals-archive/g"


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("src/*.{py,sh}", {"src/a.py", "src/b.sh"}),
        ("{src,tests}/*.sh", {"src/b.sh", "tests/t.sh"}),
        ("{linked,missing}/*.py", {"linked/a.py"}),
        ("{a,b}.txt", {"{a,b}.txt"}),
        ("p.toml#tool.{x,y}", {"p.toml#tool.x", "p.toml#tool.y"}),
        ("p.{cfg,toml}#tool.x", {"p.toml#tool.x"}),
    ],
)
def test_braces_cover_each_alternative(shop, pattern, covered):
    shop.write(dict.fromkeys(["src/a.py", "src/b.sh", "src/c.md", "{a,b}.txt"], ""))
    shop.write({"p.toml": "[tool.x]\n[tool.y]\n[tool.z]\n"})
    os.symlink("src", shop.root / "linked")
    read = contracts.parse(contract(protect=[pattern]), "g").require_valid().contract

    assert set(protect.snapshot(shop.repo, read)) == covered


def test_protect_with_braces_guards_and_holds(shop):
    shop.commit({"src/a.py": "", "p.toml": ""})
    patterns = ["--protect", "src/*.{py,sh}", "--protect", "p.toml#tool.{x,y}"]
    started = shop.run("goal", "new", "g", "--check", "sh tests/t.sh", *patterns, "--start")
    assert "`p.toml#tool.{x,y}` matches no file" in started.err and "`src/" not in started.err
    shop.prompt("go")
    assert shop.before_write("src/a.py").deny and not shop.before_write("src/a.md").deny

    shop.work(FIX | {"src/b.sh": "", "p.toml": "[tool.y]\n"})

    sent = shop.stop().block
    assert "src/b.sh is protected and was added" in sent
    assert "p.toml#tool.y is protected and was added" in sent


def test_braces_typed_in_a_subfolder_mean_what_they_would_to_the_shell(shop):
    shop.commit({"app/unit/tests/test_a.py": ""})
    words = ["g", "--check", "pytest", "--protect", "{unit,e2e}/tests"]

    patterns = shop.json("goal", "new", *words, cwd="app")["protect"]

    assert patterns[0] == "app/{unit,e2e}/tests"
    assert globs.matches_any(patterns, "app/unit/conftest.py")


@pytest.mark.parametrize("option", ["--protect", "--protect-existing"])
def test_the_runners_absent_configuration_is_not_called_a_slip(shop, option):
    words = ["g", "--check", "pytest --version; false", option, "tests"]
    assert "matches no file" not in shop.run("goal", "new", *words, "--start").err


def test_a_diff_check_watches_each_alternative(shop):
    shop.commit({"db/1.sql": ""})
    shop.hold(PRICE, {"kind": "diff", "paths": ["{db,api}/*.{sql,yaml}"]})
    shop.work(FIX | {"db/1.sql": "x", "api/a.yaml": "", "api/a.md": ""})
    assert "changed since the start: api/a.yaml, db/1.sql\n" in shop.stop().block


@pytest.mark.slow
@pytest.mark.parametrize("folder", CONTRACT_FOLDERS)
def test_a_goal_goes_the_same_way_from_every_contract_folder(shop, folder):
    file = f"{folder}/g/goal.yaml"
    still = {"kind": "diff", "paths": ["**/*.{yaml,json}"]}
    shop.commit({file: contract(PRICE, still, protect=["**/*.yaml"])})
    shop.run("goal", "start", "g")
    shop.prompt("go")
    assert "locked contract" in shop.before_write(file).deny

    shop.work(FIX | {file: contract(PRICE | {"run": "true"})})
    assert "differs from the locked contract" in shop.stop().block
    assert shop.json("goal", "amend", "--restore")["kept"].startswith(f"{folder}/g/divergent-")
    shop.run("goal", "amend", "--timeout", "C1=900", "--confirm")
    assert "timeout: 900" in shop.read(file)

    assert "is complete" in shop.stop().notice
    assert json.loads(shop.read(".handrail/goals/g/receipt.json"))["lock"] == lock_of(
        shop.read(file)
    )
    assert shop.json("goal", "recheck", "--base", "HEAD")["ok"]

    shop.run("goal", "archive")
    assert {"goal.yaml", "receipt.json"} < set(os.listdir(shop.root / ARCHIVED))
    assert not (shop.root / folder / "g").exists()
    (rechecked,) = shop.json("goal", "recheck", "g", "--base", "HEAD")["goals"]
    assert rechecked["ok"]
    assert not any("receipt" in note for note in rechecked["notes"])  # neither missing nor stale


def test_archiving_overwrites_nothing_in_a_folder_of_the_same_name(shop):
    old, ours = f"{EARLIER_GOALS[0]}/g", ".handrail/goals/g"
    run = {
        "version": 1,
        "runId": "r",
        "status": "complete",
        "lock": "",
        "updatedAt": 1,
        "criteria": {},
    }
    left = {
        f"{old}/goal.yaml": contract(),
        f"{old}/run.json": json.dumps(run),
        f"{old}/notes": "old",
    }
    shop.write(left | {f"{ours}/notes": "new"})
    shop.run("goal", "archive", "g")
    assert [shop.read(f"{ARCHIVED}/{name}") for name in ("notes", "notes~")] == ["old", "new"]

    shop.write(left | {f"{ours}/goal.yaml": contract(title="Again")})
    target = shop.json("goal", "archive", "g")["path"]
    assert shop.read(f"{target}/goal.yaml") == contract()
    assert shop.read(f"{ours}/goal.yaml") == contract(title="Again")


def test_a_goal_may_supersede_one_that_the_earlier_tool_archived(shop):
    shop.write({f"{EARLIER_GOALS[1]}-archive/g/goal.yaml": contract()})
    shop.draft(id="new", supersedes=f"g@{lock_of(contract())[:8]}")
    assert shop.json("goal", "start", "new")["status"] == "running"
