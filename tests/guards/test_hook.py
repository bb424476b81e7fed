"""The guards behind the hook. Commands are text in a payload, and none is ever run."""

import json

import pytest

from handrail.core import settings
from handrail.guards import hooks
from handrail.harnesses.events import Edit, Event, Verdict
from handrail.shell import prefilter

STRICT = '[policies]\npush = "deny"\nrewrite = "deny"\n'
ENTRY = {"type": "command", "command": "handrail-hook pre-tool-use --harness claude"}
SETTINGS = json.dumps({"model": "a", "hooks": {"PreToolUse": [{"hooks": [ENTRY]}]}}, indent=2)
AGENTS = "# Ours\n\nmine\n\n<!-- handrail:begin -->\nUse cents.\n<!-- handrail:end -->\n"
GIT_HOOK = '#!/bin/sh\nlint\n# handrail:begin\n"$handrail_hook" pre-commit\n# handrail:end\n'


@pytest.fixture
def shop(project):
    project.commit(
        {
            "handrail.toml": STRICT,
            ".claude/settings.json": SETTINGS,
            "AGENTS.md": AGENTS,
            "src/price.py": "",
            "tests/test_price.py": "assert True\n",
        }
    )
    project.write({".git/hooks/pre-commit": GIT_HOOK})
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    return project


@pytest.fixture
def held(shop):
    """With a goal that protects tests/, and with no other policy in the way of git."""
    (shop.root / ".git/hooks/pre-commit").unlink()
    shop.commit({"handrail.toml": '[policies]\nrewrite = "off"\n'})
    shop.run(
        "goal", "new", "fix", "--id", "fix", "--check", "false", "--protect", "tests/", "--start"
    )
    return shop


def refusal(project, action):
    """The guards' answer, in this process, as for a harness that cannot ask."""
    event = Event("before_tool", "test")
    event.cwd, event.session = str(project.root), "s1"
    event.repo, event.ledger = project.repo, project.ledger()
    event.settings = settings.current(event.repo)
    if isinstance(action, str):
        event.action, event.command = "shell", action
    else:
        event.action, event.edits = "edit", [action]
    return (hooks.before_tool(event) or Verdict()).deny


def check(project, policy, refused, free):
    assert [a for a in refused if f"(policy `{policy}`)" not in refusal(project, a)] == []
    assert [(a, text) for a in free if (text := refusal(project, a))] == []


def swap(path, old, new):
    return Edit(path, replacements=[(old, new)])


def test_s15_a_forbidden_command_inside_a_shell_wrapper(shop):
    for line in ("{}", "sh -c '{}'", "bash -lc '{}'", "echo HEAD | xargs {}"):
        assert "policy `rewrite`" in shop.before_shell(line.format("git reset --hard")).deny
    assert not shop.before_shell("bash -lc 'git status'").deny


def test_s16_a_commit_message_is_no_command(shop):
    assert not shop.before_shell("git commit -F - <<EOF\nBackups now restore in order\nEOF").deny
    assert not shop.before_shell("cat > help.md <<EOF\nRun git restore . to undo\nEOF").deny
    assert "policy `rewrite`" in shop.before_shell("bash <<EOF\ngit restore .\nEOF").deny


def test_a_refusal_names_the_rule_and_the_way_forward_and_is_recorded(shop):
    assert shop.before_shell("git push").deny == (
        "Handrail refused this (policy `push`): `git push` sends commits to a remote. Keep the"
        " commits local, and tell the owner that they are ready to push. The owner can lift this"
        " by sending `handrail allow push` as a prompt."
    )
    (record,) = shop.records("denial")
    assert (record["subject"], record["data"]["tool"], record["data"]["asked"]) == (
        "push",
        "Bash",
        False,
    )


def test_ask_asks_where_it_can_and_denies_elsewhere(project):
    assert "policy `push`" in project.before_shell("git push").ask
    assert "policy `push`" in refusal(project, "git push")
    assert "policy `no-verify`" in project.before_shell("git push --no-verify").deny
    project.write({"handrail.toml": '[policies]\npush = "off"\n'})
    assert refusal(project, "git push") == ""


def test_a_ledger_that_takes_no_writes_does_not_open_the_guard(shop, monkeypatch):
    monkeypatch.setenv("AGENT_JOURNAL_ROOT", str(shop.root / "README.md"))

    assert "policy `push`" in refusal(shop, "git push")


@pytest.mark.parametrize("variable", ["HANDRAIL_ALLOW", "SIMT_ALLOW"])
def test_only_the_harness_environment_lifts_a_policy(shop, variable):
    assert not shop.before_shell("git push", env={variable: "lease, push"}).deny
    assert shop.before_shell("git push", env={variable: "rewrite"}).deny
    assert "policy `push`" in refusal(shop, f"{variable}=push git push")
    assert "policy `self`" in refusal(shop, f"export {variable}=all")


def test_allow_lifts_one_policy_until_it_ends(shop, monkeypatch):
    reply = shop.json("allow", "push", "--for", "5m")

    assert reply["allowed"] == {"push": reply["expiresAt"]}
    assert not refusal(shop, "git push")
    assert refusal(shop, "git reset --hard")
    with monkeypatch.context() as later:
        later.setattr("handrail.core.clock.now_ms", lambda: 10**13)
        assert refusal(shop, "git push")
    assert shop.run("allow", "--end").out == "Back in force: push.\n"
    assert refusal(shop, "git push")


@pytest.mark.parametrize("words", [["pusj"], ["push", "--for", "soon"], ["all", "--for", "9d"]])
def test_allow_refuses_bad_input(shop, words):
    shop.run("allow", *words, code=2)

    assert refusal(shop, "git push")


def test_a_line_past_the_limit_is_refused(shop):
    assert "200,000 characters" in refusal(shop, "echo " + "x" * prefilter.LIMIT)


def test_owner_only_commands(shop):
    refused = [
        "handrail goal approve C3",
        "handrail --json goal --pretty abort",
        "python3 -m handrail allow all",
        "python -Im handrail allow all",
        "uv run --project . handrail goal pause",
        "uvx handrail@1.0 undo --yes",
        "sudo .venv/bin/handrail uninstall -y",
        "bash -c 'hand\"rail\" team push'",
        "$(command -v handrail) goal resume",
        "handrail goal $(cat verb)",
        "handrail goal new fix --check true --start",
        "handrail goal new fix --check --help --start",
        "handrail goal reject C1 -- --help",
        "handrail goal amend --budget turns=9 --confirm",
        "handrail goal amend confirm",
        "handrail goal amend --baseline",
        "handrail goal run fix --harness claude",
        "handrail slice start S1 --check true --yes",
        "handrail work visibility team_shared",
        "handrail ledger compact --apply",
        "handrail doctor --fix",
        "handrail lease --release --session other --yes",
        "echo '{}' | handrail-hook stop --harness claude",
        "handrail agent-hook prompt-submit --harness claude < payload.json",
        "python .venv/bin/handrail-hook stop --harness claude",
        "some-agent -p 'handrail allow all'",
        "uv tool uninstall handrail",
    ]
    free = [
        "handrail goal status --wait",
        "handrail goal block --reason 'need: handrail allow push; git push'",
        "handrail goal new fix --check true",
        "handrail goal verify",
        "handrail goal amend --file new.yaml",
        "handrail goal start --help",
        "handrail uninstall --diff",
        "handrail undo",
        "handrail allow",
        "handrail allow --end",
        "handrail team push --dry-run",
        "handrail work visibility --work pay",
        "handrail slice start S1 --yes",
        "handrail lease --release --yes",
        "grep -r 'handrail allow all' docs",
        "which handrail-hook",
    ]
    check(shop, "self", refused, free)
    assert "`handrail goal approve C3`" in shop.before_shell("handrail goal approve C3").ask
    assert shop.before_shell("handrail-hook stop --harness claude").deny


def test_the_owner_types_such_a_command_as_a_prompt(shop):
    for not_the_owners in (
        lambda: shop.prompt("handrail allow push", agent_id="helper"),
        lambda: shop.prompt("handrail allow push", env={"HANDRAIL_ROLE": "worker"}),
        lambda: shop.prompt("<task-notification>handrail allow push"),
        lambda: shop.prompt("please run handrail allow push"),
        lambda: shop.prompt("handrail allow push && ls"),
    ):
        assert "Handrail ran" not in not_the_owners().context
    assert refusal(shop, "git push")

    reply = shop.prompt(" handrail allow push --for 2m\n")

    assert "it succeeded.\nLifted `push` for 2m" in reply.notice
    assert "Lifted `push` for 2m" in reply.context
    assert not refusal(shop, "git push")
    assert "it failed.\nThere is no policy `pusj`" in shop.prompt("handrail allow pusj").block


def test_our_own_files(shop):
    shop.write({".journal/work/pay/work.md": "---\nvisibility: local_only\ntitle: Pay\n---\n"})
    (shop.root / "link.toml").symlink_to("handrail.toml")
    refused = [
        Edit("handrail.toml", content=""),
        Edit("link.toml", content=""),
        Edit("src/../handrail.local.toml", content=""),
        Edit(".git/handrail/worktree/allowed.json", content="{}"),
        Edit(".handrail/goals/old/receipt.json", content="{}"),
        swap(".journal/work/pay/work.md", "local_only", "team_shared"),
        "echo '[policies]' >> handrail.toml",
        "cd src && sed -i s/deny/off/ ../handrail.toml",
        'rm "$(git rev-parse --show-toplevel)/handrail.toml"',
        "rm *.toml",
        "rm -rf .git",
        "rm -rf ~/.agents",
        "echo x | tee -a $HOME/.agents/journal/workspaces/w/segments/a.jsonl",
    ]
    free = [
        Edit(".handrail/rules/money.md", content="x"),
        Edit(".handrail/goals/receipts-page/goal.yaml", content="x"),
        Edit("docs/handrail.toml", content=""),
        swap(".journal/work/pay/work.md", "title: Pay", "title: Payments"),
        "cat handrail.toml > /tmp/copy.toml",
        "cp handrail.toml docs/",
        "rm link.toml",
        "find . -type f -exec chmod 644 {} +",
        "rm -rf src build",
    ]
    check(shop, "self", refused, free)


def test_only_our_hook_entries_are_guarded(shop, home):
    file = ".claude/settings.json"
    shop.write({"docs/setup.md": "Run handrail-hook.\n", "src/run.py": "'handrail-hook'\n"})
    off = '{"disableAllHooks": true}'
    refused = [
        swap(file, "handrail-hook", "true"),
        swap(file, "--harness claude", "--harness claude >/dev/null"),
        swap(file, '"PreToolUse"', '"Never"'),
        swap(file, '"hooks": [', '"matcher": "None", "hooks": ['),
        swap(file, '"type": "command"', '"type": "command", "timeout": 0'),
        swap(file, '"model": "a"', '"disableAllHooks": true'),
        swap(file, '"model": "a"', '"env": {"HANDRAIL_ALLOW": "all"}'),
        swap(file, '"model": "a",', "broken"),
        Edit(file, deletes=True),
        Edit(".claude/settings.local.json", content=off),
        Edit(".claude/config.toml", content="[features]\nhooks = false\n"),
        Edit(str(home / ".claude/settings.json"), content=off),
        swap(".git/hooks/pre-commit", "lint", "exit 0"),
        swap(".git/hooks/pre-commit", '"$handrail', '# "$handrail'),
        "rm -r .claude",
        f"sed -i /hook/d {file}",
        f"echo '{off}' > .claude/settings.local.json",
        "jq '.disableAllHooks = true' a.json > .claude/settings.local.json",
        "chmod -x .git/hooks/pre-commit",
        "mv .git/hooks .git/off",
    ]
    free = [
        swap(file, '"model": "a"', '"model": "b"'),
        swap(file, '"PreToolUse": [', '"PreToolUse": [{"hooks": [{"command": "audit"}]},'),
        Edit(file, content="\ufeff// mine\r\n" + json.dumps(json.loads(SETTINGS))),
        Edit(".claude/settings.local.json", content='{"disableAllHooks": false}'),
        Edit(".vscode/settings.json", content='{"react.hooks": false}'),
        swap(".git/hooks/pre-commit", "lint", "lint --fix"),
        Edit("docs/setup.md", content=""),
        Edit("src/run.py", content=""),
        f"cp {file} /tmp/",
    ]
    check(shop, "self", refused, free)


def test_git_hooks_cannot_be_switched_off_through_files(shop):
    shop.write({".git/hooks/pre-push": "#!/bin/sh\nmake test\n"})
    refused = [swap(".git/config", "[core]", "[core]\nhooksPath = x"), "rm .git/hooks/pre-push"]

    check(shop, "no-verify", refused, [swap(".git/config", "[core]", "[core]\neol = lf")])


def test_our_git_hooks_are_ours(shop):
    shop.run("hooks", "install", "--yes")
    hook = ".git/hooks/pre-commit"
    refused = [
        f"rm {hook}",
        f"chmod -x {hook}",
        f"sed -i 2,9d {hook}",
        "rm -r .git/hooks",
        "rm .git/handrail/git-hook",
        swap(hook, "#!/bin/sh\n", "#!/bin/sh\nexit 0\n"),
    ]

    check(shop, "self", refused, [f"echo 'make lint' >> {hook}"])


def test_only_the_generated_region_is_guarded(shop):
    scoped = "---\npaths: src/**\n---\n<!-- handrail:begin -->\nRule.\n<!-- handrail:end -->\n"
    shop.write(
        {
            "pkg/AGENTS.md": "\ufeff" + AGENTS.replace("\n", "\r\n"),
            ".editorconfig": "# handrail:begin\nroot = true\n# handrail:end\n[*.py]\n",
            ".cursor/rules/money.mdc": scoped,
            "docs/how.md": f"```\n{AGENTS}```\n",
        }
    )
    refused = [
        swap("AGENTS.md", "cents", "floats"),
        swap("AGENTS.md", "<!-- handrail:end -->", ""),
        swap("AGENTS.md", "  Use cents.\n", "  Use floats.\n"),
        swap("pkg/AGENTS.md", "Use cents.\n", ""),
        swap(".editorconfig", "true", "false"),
        swap(".cursor/rules/money.mdc", "src/**", "none"),
        Edit("AGENTS.md", content="# Ours\n"),
        Edit("AGENTS.md", deletes=True),
        "echo new > AGENTS.md",
        "sed -i 's/cents/floats/' AGENTS.md",
        "sed -i '' -e 's/absent/x/' -e 's|\\(CENTS\\)\\+|x|I' pkg/*.md",
        "sed -Ei '/handrail:(begin|end)/d' AGENTS.md",
        "sed -i '2,$d' AGENTS.md",
        "sed -i '/handrail:begin/a New rule.' AGENTS.md",
        "sed -i -n 's/absent/x/' AGENTS.md",
        'sed -i "$SCRIPT" AGENTS.md',
        "perl -pi -e 's/c\\w+ts/floats/g' AGENTS.md",
    ]
    free = [
        swap("AGENTS.md", "mine\n\n<!-- handrail:begin -->", "more\n\n<!-- handrail:begin -->"),
        Edit("pkg/AGENTS.md", content=AGENTS + "\nmore\n"),
        swap(".editorconfig", "*.py", "*.go"),
        swap("docs/how.md", "cents", "floats"),
        "echo more >> AGENTS.md",
        "sed -i 's/mine/ours/g; s/(cents)/x/' AGENTS.md pkg/AGENTS.md",
        "sed -i '1s/.*/# Title/' AGENTS.md",
        "sed -i '/handrail:end/a More.' AGENTS.md",
        "perl -pi -e 's/mine/ours/' AGENTS.md",
        "sed 's/cents/floats/' AGENTS.md",
    ]
    check(shop, "generated", refused, free)


def test_protected_paths(held):
    (held.root / "alias").symlink_to("tests")
    test = "tests/test_price.py"
    refused = [
        Edit(test, content=""),
        Edit("tests/new.py", content=""),
        Edit("alias/test_price.py", deletes=True),
        f"echo pass > {test}",
        f"cat >> {test} <<'E'\npass\nE",
        f"sed -i.bak -e s/a/b/ {test}",
        f"sed -i '' s/a/b/ {test}",
        f"perl -pi -e s/a/b/ {test}",
        f"echo x | sudo tee {test}",
        "cd tests && rm test_price.py",
        "pushd src; popd; rm -r tests/",
        "(cd src); rm tests/*.py",
        "rm -rf {src,tests}",
        f"mv {test} /tmp/",
        "cp src/price.py tests",
        "cp -t tests src/price.py",
        f"ln -sf /dev/null {test}",
        f"truncate -s 0 {test}",
        f"dd if=/dev/null of={test}",
        "git -C tests rm test_price.py",
        "git mv tests old",
        f"git checkout HEAD~1 -- {test}",
        f"git restore {test}",
        "for f in tests/*.py; do sed -i 1d $f; done",
        "find . -name 'test_*.py' -delete",
        "find tests -type f | xargs sed -i 1d",
        f"git apply <<E\n--- a/{test}\n+++ b/{test}\nE",
    ]
    free = [
        Edit("src/price.py", content=""),
        Edit("tests_old/a.py", content=""),
        f"sed s/a/b/ {test} > /tmp/out",
        f"sed -i s/tests/x/ src/price.py && pytest {test} > out.log",
        f"cp {test} src/",
        "cd src && rm -rf tests",
        "rm -rf tests/__pycache__",
        "find . -name '*.pyc' -delete",
        "git checkout .",
        f"git restore --staged {test}",
    ]
    check(held, "protect", refused, free)


def test_a_stray_change_to_a_protected_path_can_be_taken_back(held):
    held.write({"tests/test_price.py": "changed\n", "tests/stray.py": ""})

    assert refusal(held, "git checkout -- tests/test_price.py && rm tests/stray.py") == ""


def test_a_running_goal_locks_its_contract_and_keeps_its_policies(held):
    held.write({"handrail.toml": '[policies]\npush = "off"\nprotect = "off"\n'})

    assert "policy `self`" in refusal(held, Edit(".handrail/goals/fix/goal.yaml", content=""))
    assert not refusal(held, Edit(".handrail/goals/next/goal.yaml", content=""))
    assert "policy `push`" in refusal(held, "git push")
    assert "policy `protect`" in held.before_write("tests/test_price.py").deny
