"""What holds for every command: one JSON document, usage errors, previews and exit codes."""

import json
import re

import click
import pytest

from handrail.cli import app
from handrail.cli.commands import EVERYDAY, MODULES, SUMMARIES
from handrail.core.version import VERSION
from tests.support import BIN, Project

ERROR_KEYS = {"schemaVersion", "ok", "error", "code", "remedy", "exitCode"}


def walk(command=app.root, words=()):
    yield words, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), (*words, name))


@pytest.fixture
def call(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)

    def call(*words):
        code = app.main(list(words))
        return code, json.loads(capsys.readouterr().out)

    return call


def test_no_command_is_a_usage_error(project):
    done = project.run(code=2)
    assert (done.out, done.err.splitlines()[0]) == ("", "no command given")
    assert project.json(code=2)["error"] == "no command given"


def test_every_command_reports_a_bad_flag_as_json(call):
    for words, _ in walk():
        code, reply = call("--json", *words, "--no-such-flag")
        assert (code, reply["exitCode"], reply["ok"], set(reply)) == (2, 2, False, ERROR_KEYS), (
            words
        )


def test_help_fits_one_screen_and_names_every_command(project):
    lines = project.run("--help", env={"COLUMNS": "80"}).out.splitlines()

    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert [line.split()[0] for line in lines[4:16]] == list(EVERYDAY)
    assert {*EVERYDAY, *" ".join(lines[18:]).split()} == set(MODULES)


@pytest.mark.parametrize("asked", ["all", "--all"])
def test_the_whole_help_describes_every_command(project, asked):
    text = project.run("help", asked).out

    assert [name for name, summary in SUMMARIES.items() if summary not in text] == []


def test_help_and_version_are_json_too(call):
    for words, _ in walk():
        code, reply = call("--json", *words, "--help")
        assert (code, reply["help"].split()[: len(words) + 2]) == (
            0,
            ["Usage:", "handrail", *words],
        )
    assert call("help", "--json") == call("--help", "--json")
    assert call("help", "plan", "next", "--json") == call("plan", "next", "--help", "--json")
    assert call("--version", "--json") == (0, {"schemaVersion": 1, "ok": True, "version": VERSION})
    assert call("--json", "plan")[1]["remedy"].startswith("Usage: handrail plan")


@pytest.mark.parametrize(
    "line",
    [
        *("brief shop", "map --task shop", "why README.md", "why README.md:1", "secrets", "resume"),
        *("plan status", "plan next", "goal status", "work audit --all", "chat sessions", "check"),
        *("recall shop", "evidence", "pr-body", "rules list", "skills index", "lessons list"),
        *("status", "doctor", "hooks status", "agent-hooks status", "tokens", "lease"),
    ],
)
def test_reading_works_before_init_and_changes_no_file(project, call, line):
    before = project.files()
    code, reply = call(*line.split(), "--json")
    assert (code, reply["schemaVersion"], project.files()) == (0, 1, before)


@pytest.mark.parametrize(
    "line",
    [
        *("init --harness all", "sync", "hooks install", "agent-hooks install --harness codex"),
        *("skills install --harness codex", "decide Cents", "ignore .env", "plan new Cents"),
        *("pack new style --source npm:style", "lease README.md --session s"),
    ],
)
def test_a_writer_previews_with_a_diff(project, call, line):
    before = project.files()
    reply = call(*line.split(), "--diff", "--json")[1]
    assert (reply["applied"], "+" in reply["diff"], project.files()) == (False, True, before)
    assert call(*line.split(), "--diff", "--json", "--yes")[1]["applied"]


def test_bad_configuration_exits_3(project, call):
    project.write({"handrail.toml": "[gatse]\n"})
    for line in ("check", "sync", "brief shop", "hooks status", "plan status"):
        code, reply = call(*line.split(), "--json")
        assert (code, reply["remedy"]) == (3, "Did you mean `gates`?"), line


@pytest.mark.parametrize(
    ("gate", "command"),
    [
        ('"make check"', "make check"),
        ('{run = "make check"}', "make check"),
        ('{run = "make check", cwd = "my api"}', "cd 'my api' && make check"),
        ("{timeout = 5}", "pytest -q"),
    ],
)
def test_the_gate_named_test_is_how_tests_run(project, call, gate, command):
    project.write({"pytest.ini": "", "handrail.toml": f"[gates.commands]\ntest = {gate}\n"})
    assert call("brief", "shop", "--json")[1]["commands"][0]["command"] == command


def test_an_earlier_command_names_its_successor(project, call):
    project.commit({"price.py": "X = 1\n", "cart.py": "import price\n", "test_price.py": ""})
    successor = call("impact", "--json")[1]["remedy"].split("`")[1].replace("PATH", "price.py")
    first = call(*successor.split(), "--json")[1]["files"][0]
    assert (first["importers"], first["tests"]) == (["cart.py"], ["test_price.py"])


def test_doctor_sends_a_simt_project_to_import(project, call):
    project.write({"simt.json": "{}"})
    assert "handrail import" in call("doctor", "--json")[1]["findings"][0]["remedy"]


@pytest.mark.slow
def test_a_long_answer_reaches_a_slow_reader_whole(project):
    project.write({".handrail/rules/long.md": "- Be brief.\n" * 15_000})
    line = f"'{BIN}/handrail' rules show long --json --pretty | (sleep 1; cat)"
    done = project.execute("sh", "-c", line)
    assert (done.out[:4], done.json["body"].count("brief")) == ("{\n  ", 15_000)


@pytest.mark.parametrize(("shell", "position"), [("zsh", "1"), ("fish", "")])
def test_completions_offer_exactly_the_commands(project, shell, position):
    assert f"_HANDRAIL_COMPLETE={shell}_complete" in project.run("completions", shell).out
    asked = {"_HANDRAIL_COMPLETE": f"{shell}_complete", "COMP_WORDS": "handrail "}
    offered = project.run(env=asked | {"COMP_CWORD": position}).out
    assert re.findall(r"^plain[,\n]([\w-]+)", offered, re.M) == list(MODULES)


def test_flags_for_another_view(project, call, tmp_path):
    other = Project.create(tmp_path / "other")
    other.write({"go.mod": "", ".codex/config.toml": "", "AGENTS.md": "Be brief.\n"})
    listed = call("rules", "list", "--root", str(other.root), "--json")[1]["rules"]
    assert "go" in [rule["id"] for rule in listed if rule["active"]]
    assert other.run("harness", "loaders", "--table").out.split("\n")[1].split()[:2] == [
        "codex",
        "10",
    ]


def test_the_mcp_tools_can_be_listed_without_a_server(call):
    tools = call("mcp", "--list", "--json")[1]["tools"]
    assert {"brief", "why", "recall", "resume"} < {tool["name"] for tool in tools}
    assert len(json.dumps({"tools": tools}, separators=(",", ":"))) <= 2048
