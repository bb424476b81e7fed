import json
import subprocess
import time

import pytest

from handrail.gates import declared, run
from tests.gates.support import TOKEN, Gated


def test_a_failing_gate_blocks_with_its_output_and_is_recorded(shop):
    shop.declare('pre_commit = ["ok", "lint"]\ncommands = {ok = "true", lint = "cat out; exit 3"}')
    shop.stage({"out": f"error: bad line, {TOKEN}\n"})

    said = shop.try_commit(code=1)

    assert "error: bad line, [REDACTED]" in said
    assert "Handrail blocks the commit: lint did not pass." in said
    runs = [(r["data"]["gate"], r["data"]["exit"]) for r in shop.records("check_run")]
    assert runs == [("ok", 0), ("lint", 3)]


def test_a_gate_that_cannot_run_blocks_and_says_how_to_fix_it(shop):
    shop.declare(
        'pre_commit = ["nameless", "gone", "odd", "lost", "slow", "format", "conventional-commit"]\n'
        '[gates.commands]\ngone = "no-such-program"\nodd = {builtin = "virus-scan"}\n'
        'lost = {run = "true", cwd = "../elsewhere"}\nslow = {run = "sleep 60", timeout = 0.1}'
    )

    gates = shop.json("hooks", "run", code=1)["gates"]

    assert [g["status"] for g in gates] == ["unrunnable"] * 4 + ["timeout"] + ["unrunnable"] * 2
    assert all(gate["remedy"] for gate in gates)
    assert "virus-scan" in gates[2]["detail"]
    assert shop.run("hooks", "status").out.count("CANNOT RUN") == 6


def test_names_resolve_to_each_kind_and_a_command_overrides_any(shop):
    shop.script("node_modules/.bin/prettier", "#!/bin/sh\n")
    shop.write({"package.json": json.dumps({"scripts": {"lint": "x"}}), "pnpm-lock.yaml": ""})
    config = 'test = "make t"\n[gates]\npre_commit = ["format", "lint", "test", "secret-scan"]\n'
    shop.write({"handrail.toml": config})

    def resolved():
        return [(g.kind, g.command) for g in declared.of_stage(shop.repo, "pre-commit")]

    assert resolved() == [
        ("staged", "prettier --check --ignore-unknown"),
        ("script", "pnpm run lint"),
        ("command", "make t"),
        ("builtin", "secret-scan"),
    ]
    assert "run builtin" in shop.run("hooks", "status").out
    shop.write({"handrail.toml": config + 'commands = {secret-scan = "gitleaks git"}'})
    assert resolved()[-1] == ("command", "gitleaks git")


@pytest.mark.slow
def test_a_monorepo_runs_only_the_gates_of_touched_packages(shop):
    line = f'"basename $(pwd -P | tr -d \\" \\") >> {shop.log}"'
    shop.declare(
        f'pre_commit = ["api", "web"]\n[gates.commands]\napi = {{run = {line}, cwd = "api"}}\n'
        f'web = {{run = {line}, cwd = "web", paths = ["web", "shared/**"]}}',
        {"api/a": "", "api/b": "", "web/a": "", "api-docs/a": ""},
    )
    shop.stage({"shared/x": "1", "api-docs/a": "1"})
    shop.try_commit(cwd="api")
    shop.git("rm", "-q", "api/b")
    shop.try_commit()

    assert shop.logged() == ["web", "api"]


@pytest.mark.slow
def test_a_staged_gate_gets_staged_files_with_their_staged_content(shop):
    shop.declare('pre_commit = ["tidy"]\ncommands.tidy = {staged = "! grep -H UNTIDY"}')
    shop.stage({"-a b's.txt": "UNTIDY\n"})
    shop.write({"-a b's.txt": "tidy\n", "other.txt": "UNTIDY\n"})
    assert "-a b's.txt:UNTIDY" in shop.try_commit(code=1)

    shop.stage({"-a b's.txt": "tidy\n"})
    shop.write({"-a b's.txt": "UNTIDY\n"})
    shop.try_commit()

    assert shop.read("-a b's.txt") == "UNTIDY\n"


@pytest.mark.slow
def test_a_formatter_that_rewrites_a_file_blocks_until_that_is_staged(shop):
    shop.script("node_modules/.bin/fix", '#!/bin/sh\nfor f; do echo neat > "$f"; done\n')
    shop.declare('pre_commit = ["fix"]\ncommands.fix = {staged = "fix", paths = ["*.txt"]}')
    shop.stage({"a.txt": "messy\n", "b.md": "messy\n"})

    assert "It changed a.txt." in shop.try_commit(code=1)
    shop.try_commit("-a")

    assert (shop.read("a.txt"), shop.read("b.md")) == ("neat\n", "messy\n")


@pytest.mark.slow
def test_message_gates_get_the_message(shop):
    shop.declare(
        'commit_msg = ["conventional-commit", "ticket"]\ncommands.ticket = \'grep -q SHOP- "$1"\''
    )

    assert "conventional-commit, ticket did not pass" in shop.try_commit(code=1)
    shop.try_commit(message="fix(price): round half up\n\nSHOP-12")


def test_a_push_is_judged_on_the_commits_that_it_adds(shop):
    shop.add_remote()
    shop.commit({"old.txt": TOKEN})
    shop.git("push", "-q", "origin", "main", "main:spare")
    shop.declare(
        'pre_push = ["secret-scan", "api"]\n'
        f'commands.api = {{run = "echo $1 >> {shop.log}", paths = ["api"]}}'
    )
    shop.git("push", "-q", "origin", "main")
    shop.commit({"api/new.txt": f"\n{TOKEN}\n"})
    shop.commit({"api/new.txt": "gone again\n"})

    refused = shop.execute("git", "push", "origin", "main", code=1)
    shop.git("push", "-q", "origin", ":spare")
    shop.git("update-ref", "refs/handrail/local/outgoing", "HEAD")
    shop.git("push", "-q", "origin", "refs/handrail/local/outgoing:refs/handrail/team")

    assert "api/new.txt:2" in refused.err
    assert "old.txt" not in refused.err
    assert shop.logged() == ["origin"]


def test_a_range_is_judged_by_the_settings_that_are_given(shop):
    fork = shop.git("rev-parse", "HEAD")
    shop.commit({"a.txt": "UNTIDY\n"}, "Untidy")
    shop.commit({"b.txt": "tidy\n"}, "feat: b")
    judge = shop.repo
    judge.planned_config = {
        "handrail.toml": '[gates]\npre_commit = ["tidy", "secret-scan", "ok"]\npre_push = ["ok"]\n'
        'commit_msg = ["conventional-commit"]\ncommands.ok = "true"\n'
        'commands.tidy = {staged = "! grep -H UNTIDY"}'
    }
    started = []

    tidy, ok, worded = run.over_range(judge, shop.ledger(), fork, started.append)

    assert [gate.name for gate in started] == ["tidy", "ok"]
    assert (tidy.status, ok.status, worded.status) == ("failed", "passed", "failed")
    assert "a.txt:UNTIDY" in tidy.detail
    assert " Untidy\n" in worded.detail


@pytest.mark.slow
def test_tests_started_by_a_gate_leave_the_real_repository_alone(shop):
    suite = (
        'cd "$(mktemp -d -p ..)" && git init -q && git config user.name Intruder'
        " && echo x > f && git add f && git commit -qm inner"
    )
    shop.declare(f"pre_commit = ['test', 'secret-scan']\ncommands.test = '{suite}'")
    linked = Gated(shop.root.parent / "linked")
    shop.git("worktree", "add", "-q", linked.root)
    before = shop.read(".git/config"), shop.git("rev-parse", "main"), shop.git("ls-files", "-s")

    linked.stage({"a.txt": "a\n"})
    linked.try_commit()
    linked.write({"a.txt": TOKEN})

    assert "a.txt:1" in linked.try_commit("-a", code=1)
    assert "a.txt:1" in linked.try_commit("a.txt", code=1)
    assert linked.git("log", "--format=%s", "--name-only", "main..") == "Change\n\na.txt"
    after = shop.read(".git/config"), shop.git("rev-parse", "main"), shop.git("ls-files", "-s")
    assert after == before


@pytest.mark.slow
def test_two_worktrees_commit_at_once_and_keep_their_unstaged_work(shop):
    shop.declare('pre_commit = ["slow"]\ncommands.slow = "sleep 2"', {"f": "start\n"})
    linked = Gated(shop.root.parent / "linked")
    shop.git("worktree", "add", "-q", linked.root)
    shop.write({"f": "stashed\n"})
    shop.git("stash", "-q")
    stashes, commits = shop.git("stash", "list"), []
    for name, place in (("one", shop), ("two", linked)):
        place.stage({"f": f"staged {name}\n"})
        place.write({"f": f"staged {name}\nunstaged {name}\n"})
        commits.append(subprocess.Popen(["git", "commit", "-qm", name], cwd=place.root))
        time.sleep(0.5)

    assert [commit.wait() for commit in commits] == [0, 0]
    for name, place in (("one", shop), ("two", linked)):
        assert place.git("show", "HEAD:f") == f"staged {name}"
        assert place.read("f") == f"staged {name}\nunstaged {name}\n"
    assert shop.git("stash", "list") == stashes


def test_the_first_commit_is_gated_too(tmp_path):
    new = Gated.create(tmp_path / "new", commit=False)
    new.stage({"handrail.toml": '\ufeff[gates]\r\npre_commit = ["secret-scan"]\r\n', "a": TOKEN})
    new.install()

    assert "a:1" in new.try_commit(code=1)


@pytest.mark.parametrize(
    ("config", "code"),
    [('[gates]\npre_commit = ["test"', 1), ('[gates]\nprecommit = ["test"]', 1), ("push = ", 0)],
)
def test_a_broken_configuration_blocks_only_where_it_declares_gates(shop, config, code):
    shop.install()
    shop.write({"handrail.toml": config})

    assert "handrail.toml" in shop.try_commit(code=code)


PRICED = {
    ".gitignore": "__pycache__\n",
    "price.py": "CENTS = 1\n",
    "test_price.py": "import price, unittest\n\n\nclass T(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(price.CENTS, 1)\n",
}


@pytest.mark.slow
def test_a_test_gate_fails_a_commit_that_needs_what_is_not_staged(shop):
    shop.declare('pre_commit = ["t"]\ncommands = {t = "python -B -m unittest"}', PRICED)
    shop.write({"rates.py": "CENTS = 1\n"})
    shop.stage({"price.py": "from rates import CENTS\n"})
    said = shop.try_commit(code=1)
    assert "No module named 'rates'" in said and "fails on what is staged" in said

    shop.git("add", "rates.py")
    shop.write({"price.py": "from rates import CENTS  # unstaged\n"})
    assert "working tree" not in shop.try_commit(message="Move it. Tests pass.")
    assert shop.read("price.py").endswith("unstaged\n")


def test_a_test_gate_sees_through_a_file_that_git_is_told_to_overlook(shop):
    shop.declare('pre_commit = ["t"]\ncommands = {t = "python -B -m unittest"}', PRICED)
    shop.stage({"price.py": "CENTS = 22\n"})
    shop.git("update-index", "--skip-worktree", "price.py")
    shop.write({"price.py": "CENTS = 1\n", "draft.py": ""})
    assert "fails on what is staged" in shop.try_commit(code=1)


@pytest.mark.slow
def test_a_test_gate_judges_the_branch_that_is_pushed(shop):
    shop.declare('pre_push = ["t"]\ncommands = {t = "python -B -m unittest"}', PRICED)
    shop.add_remote()
    shop.git("switch", "-qc", "broken")
    shop.commit({"price.py": "CENTS = 2\n"})
    shop.git("switch", "-q", "main")
    done = shop.execute("git", "push", "origin", "broken", code=1)
    assert "fails on what is pushed" in done.out + done.err
    assert shop.git("status", "--porcelain") == ""


def test_tests_that_cannot_run_in_a_copy_block_no_partial_commit(shop):
    here = "ls ../marker && python -B -m unittest"
    shop.declare(f'pre_commit = ["t"]\ncommands = {{t = "{here}"}}', PRICED)
    shop.write({"../marker": "", "draft.py": ""})
    assert "differs from what is staged" in shop.try_commit()
