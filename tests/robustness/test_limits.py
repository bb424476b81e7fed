"""Input past a limit of docs/reference/limits.md is refused, within a cap on memory and on processor time."""

import resource
import sys
from pathlib import Path

import pytest

from handrail.core import config, yamlio
from handrail.documents import document
from handrail.edits import jsonc
from handrail.goals import cues, drafts
from handrail.guards import owner_commands, shell_policies
from handrail.hook import main
from handrail.ledger import writer
from handrail.memory.journal import entries
from handrail.rules import rule
from handrail.shell import prefilter
from handrail.testing import steps
from tests.robustness import forked

MIB = 1024 * 1024
GOAL = ".handrail/goals/a/goal.yaml"
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    if sys.platform == "linux":
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 256 * MIB,) * 2)


def said(project, line, stdin=""):
    done = forked.run(project.root, line, stdin, capped)
    assert done.code in (0, 1, 2, 3), done.err[-2000:]
    return done.out + done.err


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("handrail.toml", "status"),
        (".claude/settings.json", "init --harness claude"),
        ("AGENTS.md", "sync"),
        (".handrail/rules/a.md", "check"),
        ("docs/plans/001-a.md", "plan status"),
        (GOAL, "goal validate a"),
    ],
)
def test_a_huge_file_is_refused_unread(project, name, line):
    project.write({name: ""})
    with open(project.root / name, "wb") as file:
        file.truncate(1024 * MIB)

    assert "larger than the limit" in said(project, line)


@pytest.mark.parametrize(
    ("name", "text", "line", "expected"),
    [
        (GOAL, "[" * 100_000, "goal validate a", "nested more than 32"),
        (GOAL, LAUGHS, "goal validate a", "aliases expand"),
        (GOAL, "a: &a [*a]", "goal validate a", "aliases expand"),
        (GOAL, f"a: &a {'x' * 99_999}\nb: [{'*a,' * 9999}]", "goal validate a", "aliases expand"),
        (".claude/settings.json", '{"a":' * 100_000, "init --harness claude", "more than 100"),
        ("handrail.toml", "a = " + "[" * 100_000, "status", "not valid TOML"),
        ("handrail.toml", "federation" + ".a" * 2000 + "=1", "status", "not valid TOML"),
        ("handrail.toml", "version = " + "9" * 5000, "status", "not valid TOML"),
        ("handrail.toml", f'requires = "{"9" * 5000}"', "status", "requires Handrail"),
    ],
    ids=range(9),
)
def test_a_small_file_that_would_grow_is_refused(project, name, text, line, expected):
    project.write({name: text})

    assert expected in said(project, line)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "policy"),
    [
        pytest.param("x" * prefilter.LIMIT, "self", id="long"),
        pytest.param("git checkout x;" * 2000, "self", id="many-commands"),
        pytest.param("$(" * 90_000, "no-verify", id="deep"),
        pytest.param("a=xx;" + "a=$a$a;" * 45, "no-verify", id="doubling"),
        pytest.param(f"a={'x' * 90_000}; echo {'$a ' * 30_000}", "no-verify", id="repeating"),
        pytest.param("sudo " * 30_000, "no-verify", id="wrappers"),
        pytest.param("eval " * 30_000, "no-verify", id="evals"),
    ],
)
def test_no_command_outgrows_the_guard(project, text, policy):
    arguments = {"command": f"git commit -n\n{text}"}
    call = forked.hook("pre-tool-use", tool_name="Bash", tool_input=arguments)

    assert f"policy `{policy}`" in said(project, *call)


@pytest.mark.parametrize("start", ["*/../" * 30, "**/" * 60], ids=["up-again", "any-depth"])
def test_a_glob_that_multiplies_is_still_judged(project, start):
    project.write({"handrail.toml": "", "a/b/c/d/e/f/g/h": "", "i/j": "", "k/l": ""})
    arguments = {"command": f"sed -i s/a/b/ {start}handrail.tom?"}
    call = forked.hook("pre-tool-use", tool_name="Bash", tool_input=arguments)

    assert "policy `self`" in said(project, *call)


@pytest.mark.parametrize(
    "start", ['rm -rf "src/$X"/*', 'cd "src/$X" && rm -f *.o', "cp src/$X/*.py src/$Y/"]
)
def test_a_glob_below_an_unknown_folder_is_still_judged(project, start):
    assert "no-verify" in project.before_shell(f"{start}; git commit -n").deny


def test_long_replies_and_lines_are_read_in_one_pass(project):
    def read():
        capped()
        assert cues.asks_owner("|---|\n" * 50_000 + "\nWhich one, A or B?")
        assert all(step.plain for step in steps.of("a" + " && b" * 5000))
        assert owner_commands.in_prompt("handrail rewind " + "a" * 4 * MIB) is None

    assert forked.run(project.root, "--version", fault=read).code == 0


@pytest.mark.slow
def test_an_oversized_payload_or_entry_is_refused(project):
    hook = "agent-hook stop --harness claude"
    assert "payload is larger" in said(project, hook, b" " * (main.PAYLOAD_LIMIT + 1))
    assert "nested too deeply" in said(project, hook, "[" * MIB)
    assert "the limit is" in said(project, f"record --kind finding --claim {'x' * 300_000}")
    said(project, "work new Prices")
    assert "256 KiB" in said(project, "work entry doc --title Long", "x" * MIB)
    assert project.records("finding") == []


def test_a_flood_of_output_is_read_at_its_ends(project):
    error = "Exit code 1\n" + "error: again\n" * 1_000_000 + "1 failed"
    shell = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": error}

    assert said(project, *forked.hook("post-tool-failure", **shell)) == "{}\n"
    assert project.records("check_run")[0]["data"]["summary"].endswith("1 failed")


def test_the_page_states_the_limits_in_force():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text("utf-8")
    rows = {line.split("|")[1].strip(): line for line in page.splitlines() if line.startswith("|")}
    sizes = {
        "A hook's payload": main.PAYLOAD_LIMIT,
        "`handrail.toml`": config.SIZE_LIMIT,
        "An agent's settings": jsonc.MAX_LENGTH,
        "A goal's contract": drafts.SIZE_LIMIT,
        "A rule": rule.MAX_BYTES,
        "A plan": document.MAX_WORKING_BYTES,
        "A ledger entry": writer.EVENT_BYTES,
        "A work journal entry": entries.PROSE_BYTES,
    }
    stated = {k: f"{n // MIB} MiB" if n >= MIB else f"{n // 1024} KiB" for k, n in sizes.items()}
    stated |= {
        "A shell command": f"{prefilter.LIMIT:,} characters; {shell_policies.MOST_JUDGED:,} ",
        "YAML and front matter": f"{yamlio.MAX_DEPTH} levels; {yamlio.MAX_NODES:,} values",
    }
    assert [name for name, figure in stated.items() if f"| {figure}" not in rows[name]] == []
