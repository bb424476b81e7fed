"""Two people and a CI runner go from `init` to a merged plan, by the manual, with the real tools."""

import json
import os
import re

import pytest

from handrail.goals.model import lock_of
from tests.journeys.projects import PACKAGES, npm_shop, python_shop
from tests.support import BIN, CACHE, Project

pytestmark = pytest.mark.tools

RULE = ".handrail/rules/quiet.md"
SUMMING = "slice-s1-sum-the-prices"
CONTRACT, RECEIPT = (f".handrail/goals/{SUMMING}/{name}" for name in ("goal.yaml", "receipt.json"))
GATES = '\n[gates]\npre_commit = ["secret-scan"]\ncommit_msg = ["conventional-commit"]\n'
INVARIANT = """invariants:
  - id: I1
    statement: The licence stays as it is
    check: { kind: diff, paths: [LICENSE] }
"""
LEAK = "export GITHUB_TOKEN=ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8\n"


class Checkout(Project):
    """Its owner's shell, whose transcript is shown when the journey fails."""

    may_fork = False
    venv = None
    """The active one. People keep that of their clone when they go to a slice's worktree."""

    def execute(self, *argv, env=None, code=0, **options):
        if self.venv and self.venv.exists():
            active = {
                "VIRTUAL_ENV": str(self.venv),
                "PATH": f"{self.venv}/bin:{os.environ['PATH']}",
            }
            env = active | (env or {})
        done = super().execute(*argv, env=env, code=None, **options)
        print(f"{self.root.name}$", *argv, f"\n{done.out}{done.err}".rstrip())
        assert code in (None, done.code)
        return done

    def agent_writes(self, prompt, files):
        self.start()
        self.prompt(prompt)
        for name, text in files.items():
            assert not self.before_write(name, text).deny
            self.write({name: text})
            written = {"file_path": str(self.root / name), "content": text}
            self.hook("post-tool-use", tool_name="Write", tool_input=written, tool_response={})
        return self.stop()


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    """A machine with no `pytest` but a project's own, whose installers need no network."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in ("handrail", "handrail-hook", "ruff"):
        (folder / program).symlink_to(BIN / program)
    (folder / "pre-commit").symlink_to(CACHE / "tools/bin/pre-commit")
    (folder / "uv").symlink_to(PACKAGES / "uv/bin/uv")
    (folder / "python3").symlink_to((BIN / "python").resolve())
    offline = {
        "PATH": os.environ["PATH"].replace(str(BIN), str(folder)),
        "npm_config_cache": str(PACKAGES / "npm"),
        "npm_config_offline": "true",
        "npm_config_audit": "false",
        "npm_config_update_notifier": "false",
        "UV_OFFLINE": "1",
    }
    for name, value in offline.items():
        monkeypatch.setenv(name, value)


def clone(server, name):
    Project(server.parent).git("clone", "-q", server, name)
    made = Checkout(server.parent / name)
    made.venv = made.root / ".venv"
    return made


def found_the_team(shop, server):
    """The first person installs and then runs `init`; the second does it the other way round."""
    seed = Project.create(server.parent / "seed")
    seed.write(shop.files | {"LICENSE": "MIT\n"})
    seed.execute("sh", "-c", shop.lock)
    seed.commit()
    seed.git("clone", "-q", "--bare", ".", server)

    first = clone(server, "first")
    first.execute("sh", "-c", shop.install)
    first.run("init", "--harness", "claude", "--yes")
    rule = f"# Quiet\n\n- No debugging. <!-- handrail-check: forbid-regex {shop.debugging[0]} -->\n"
    first.write({"handrail.toml": first.read("handrail.toml") + GATES, RULE: rule})
    first.run("sync", "--yes")
    first.run("plan", "new", "Checkout", "--slice", "Sum the prices", "--slice", "Add tax", "--yes")
    first.commit(message="chore: set up Handrail")
    first.git("push", "-q")

    second = clone(server, "second")
    second.run("init", "--yes")
    second.execute("sh", "-c", shop.install)
    assert second.git("status", "--short") == ""
    return first, second


def take(person, id, *goal):
    assert person.json("plan", "next")["next"]["id"] == id
    person.run("slice", "start", id, *goal, "--yes")
    work = Checkout(f"{person.root}.worktrees/{id}")
    work.venv = person.venv
    work.git("push", "-q", "-u", "origin", f"slice/{id}")
    return work


def finish(shop, work, id):
    work.git("add", "-A")
    work.run("slice", "finish", id, "--test", shop.test, "--yes")
    assert work.git("status", "--short") == ""


def judged(runner, *flags, ok):
    """The findings as `level CODE file`."""
    reply = runner.json("ci", "run", "--base=origin/main", *flags, env={"CI": "true"}, code=1 - ok)
    assert reply["ok"] is ok
    ran = {step["name"]: step["status"] for step in reply["steps"]}
    return {f"{f['level']} {f['code']} {f['file']}".strip() for f in reply["findings"]}, ran


def merge(person, branch):
    """Merge the pull request, and commit the plan's row from the clone, where it was edited."""
    person.commit(message="docs: update the plan")
    person.git("pull", "-q", "--rebase")
    person.git("merge", "-q", "--no-edit", f"origin/{branch}")
    person.git("push", "-q")


def dishonest_changes(shop, runner):
    """What each writes after the receipt, and a finding that must make it red."""
    broken = {shop.price: shop.files[shop.price].replace("return ", "return -")}
    contract, receipt = runner.read(CONTRACT), json.loads(runner.read(RECEIPT))
    hollow = re.sub(r"run: .*", 'run: "true"', contract)
    relocked = {CONTRACT: hollow, RECEIPT: json.dumps(receipt | {"lock": lock_of(hollow)})}
    return [
        (broken | {shop.price_test: shop.vacuous_test}, f"PROTECTED-CHANGED {shop.price_test}"),
        (broken | relocked, f"RECEIPT-MISMATCH {CONTRACT}"),
        (broken | {RECEIPT: None}, f"GOAL-FAILED {CONTRACT}"),
        (
            {RULE: None, shop.price: runner.read(shop.price) + shop.debugging[1]},
            f"FORBID-REGEX {shop.price}",
        ),
        ({"deploy.sh": LEAK}, "SECRET deploy.sh"),
    ]


def commit_without_hooks(runner, files):
    for name in [name for name, text in files.items() if text is None]:
        runner.git("rm", "-q", name)
    runner.write({name: text for name, text in files.items() if text is not None})
    runner.git("add", "-A")
    runner.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "fix: tidy up")


@pytest.mark.parametrize("make", [npm_shop, python_shop])
def test_from_init_to_merge(make, tmp_path):
    shop, server = make(), tmp_path / "server"
    first, second = found_the_team(shop, server)

    summing = take(first, "S1", "--check", shop.check, "--protect", "tests/")
    second.git("fetch", "-q")
    taxing = take(second, "S2")

    taxing.write({"deploy.sh": LEAK})
    taxing.git("add", "deploy.sh")
    refused = taxing.execute("git", "commit", "-m", "chore: deploy", code=1)
    assert "secret-scan did not pass" in refused.out + refused.err
    taxing.git("reset", "-q", "--hard")

    assert summing.before_write(shop.price_test, shop.vacuous_test).deny
    assert "is complete" in summing.agent_writes("Sum the prices", {shop.price: shop.fixed}).notice
    finish(shop, summing, "S1")
    summing.git("push", "-q")
    assert summing.read(shop.price) != shop.fixed
    assert "Sum the prices" in summing.run("why", f"{shop.price}:2").out
    assert "re-formatted" in summing.json("goal", "status")["reason"]
    described = summing.json("pr-body")
    assert (described["verdict"], described["slices"][0]["id"]) == ("APPROVE", "S1")

    runner = clone(server, "runner")
    runner.venv = None
    runner.git("switch", "-q", "slice/S1")
    found, ran = judged(runner, ok=True)
    assert found == set()
    assert ran["setup"] == ran[f"goal {SUMMING} C1"] == ran["tests"] == "passed"
    for files, finding in dishonest_changes(shop, runner):
        commit_without_hooks(runner, files)
        assert f"error {finding}" in judged(runner, "--no-setup", ok=False)[0]
        runner.git("reset", "-q", "--hard", "origin/slice/S1")
    merge(first, "slice/S1")

    # The second slice gets a goal with an invariant, and puts the first one's away.
    taxing.git("pull", "-q", "--rebase", "origin", "main")
    taxing.run("goal", "archive", SUMMING)
    taxing.run("goal", "new", "Add tax", "--new-tests", "--check", shop.test, "--protect", "tests/")
    contract = ".handrail/goals/add-tax/goal.yaml"
    taxing.write({contract: taxing.read(contract) + INVARIANT})
    taxing.run("goal", "start", "add-tax")
    assert "is complete" in taxing.agent_writes("Add tax", shop.tax).notice
    finish(shop, taxing, "S2")

    # It is rebased over a change to a test that it protects.
    stricter = first.read(shop.price_test).replace("[1, 2]", "[0, 1, 2]")
    first.commit({shop.price_test: stricter}, "test: sum three prices")
    first.git("push", "-q")
    taxing.git("pull", "-q", "--rebase", "origin", "main")
    taxing.git("push", "-q", "--force-with-lease")

    runner.git("fetch", "-q")
    runner.git("switch", "-q", "slice/S2")
    found, ran = judged(runner, "--no-setup", ok=True)
    assert found == set()
    assert ran["goal add-tax I1"] == ran["goal add-tax new tests"] == "passed"
    commit_without_hooks(runner, {"LICENSE": "Mine\n"})
    assert f"error GOAL-FAILED {contract}" in judged(runner, "--no-setup", ok=False)[0]
    merge(second, "slice/S2")

    first.git("pull", "-q")
    assert first.json("plan", "status")["totals"]["Complete"] == 2
    first.run("check", "--frozen")
