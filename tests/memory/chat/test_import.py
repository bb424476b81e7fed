import hashlib
import json
import os
import sqlite3
from contextlib import closing

import pytest

from handrail.core import clock
from handrail.guards import owner_commands
from handrail.harnesses import history
from handrail.ledger import activity
from handrail.memory.chat import exchanges
from tests.memory.chat.transcripts import ClaudeTranscript
from tests.rig import HARNESSES, Rig
from tests.support import Project

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
FAILED = "FAILED test_a.py::test_a - assert 1 == 2\n1 failed in 0.05s\n"
ONE_FAILED = ("pytest -q", False, {"passed": 0, "failed": 1, "skipped": 0})
TURN = ("Round the prices", ["Rounded."], ["price.py"], [ONE_FAILED])


def take(project, **options):
    return project.run("import", "--sessions", "--yes", "--json", **options).json


def kept(project):
    """Each exchange of every session, oldest first."""
    found = [
        exchange
        for entry in activity.session_files(project.ledger())
        for exchange in exchanges.in_activity(activity.lines(entry.path))
    ]
    found.sort(key=lambda exchange: exchange.time)
    return [(one.prompt, one.replies, one.files, one.checks) for one in found]


def prompts(project):
    return [prompt for prompt, *_ in kept(project) if prompt]


def test_an_imported_session_reads_like_a_logged_one_and_proves_nothing(project, home):
    transcript = ClaudeTranscript(project.root)
    transcript.prompt("<local-command-caveat>Ignore this</local-command-caveat>", isMeta=True)
    blocks = ("<ide_opened_file>a.py</ide_opened_file>", f"Round the prices with {TOKEN}")
    transcript.prompt([{"type": "text", "text": text} for text in blocks])
    transcript.say("Let me look.").edit("price.py").edit("refused.py", failed=True).edit(
        "../out.py"
    )
    transcript.shell("pytest -q", FAILED, 1).shell("pytest -q | tail -3", "2 passed in 0.1s")
    transcript.say(f"{'so ' * 400} the cause is a zebra \ud83d {'and ' * 400}")
    transcript.prompt("Handrail: the goal `g` is not proven.").prompt("Look", isSidechain=True)
    transcript.prompt(
        "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
        "<command-args>the tax</command-args>"
    )
    transcript.say("I will read it.").tool("Read", {"file_path": "tax.py"})
    path = transcript.save('{"type":"novelty"}', "[]", '{"type":"user","mess')
    before = path.read_bytes()

    assert "1 earlier session " in project.run("init").out
    assert project.json("import", "--sessions")["sessions"] == 1
    assert kept(project) == []
    result = take(project)

    assert (result["sessions"], result["skipped"]) == (1, {"tornLines": 2, "unknownRecords": 1})
    (asked, (reply,), files, checks), last = kept(project)
    assert (asked, files) == ("Round the prices with [REDACTED]", ["price.py"])
    assert checks == [("pytest -q", True, {"passed": 2, "failed": 0, "skipped": 0})]
    assert "zebra" in reply
    assert last == ("/review the tax", [], [], [])
    assert "Round the prices" in project.run("recall", "zebra", "prices").out
    assert project.records("check_run") == []
    assert path.read_bytes() == before
    assert project.json("init")["sessions"] == 0


def test_a_subagents_edits_belong_to_the_turn_that_started_it(project):
    main = ClaudeTranscript(project.root, days_ago=3).prompt("one").tool("Agent", {}).say("1")
    main.time += 2 * 86_400_000
    path = main.prompt("two").save()
    subagent = ClaudeTranscript(project.root, "agent-1", 2).prompt("Do it").edit("a.py").say("Did.")
    subagent.records = [record | {"isSidechain": True} for record in subagent.records]
    os.renames(subagent.save(), path.parent / "s1/subagents/agent-1.jsonl")

    take(project)

    assert kept(project) == [("one", ["1"], ["a.py"], []), ("two", [], [], [])]


def test_only_this_clone_and_its_worktrees_are_taken(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    Project.create(project.root / "vendor")
    Project.create(tmp_path / "project-old")
    (tmp_path / "link").symlink_to(project.root)
    ours = ("project/src/gone", "side", "link")
    for number, folder in enumerate((*ours, "project/vendor", "project-old", ".")):
        transcript = ClaudeTranscript(tmp_path / folder, f"s{number}", days_ago=9 - number)
        transcript.prompt(folder).edit("a.py").save(folder=tmp_path / "moved")

    assert take(project)["sessions"] == 0
    take(project, env={"CLAUDE_CONFIG_DIR": str(tmp_path / "moved")})

    paths = (["src/gone/a.py"], ["a.py"], ["a.py"])
    assert [(one[0], one[2]) for one in kept(project)] == list(zip(ours, paths, strict=True))


def test_nothing_is_taken_twice_from_a_session_that_grew_or_was_forked(project):
    first = ClaudeTranscript(project.root).prompt("one").say("1").prompt("yes").edit("a.py")
    first.save()
    take(project)
    project.run("init", "--harness", "claude", "--yes")  # which gives the workspace another id
    assert take(project)["sessions"] == 0

    path = first.say("2").prompt("yes").say("3").save()
    assert take(project)["sessions"] == 1
    path.unlink()
    ClaudeTranscript(project.root, "fork", 0.5, first.records).prompt("four").save()

    assert take(project)["sessions"] == 1
    said = [("one", ["1"]), ("yes", ["2"]), ("yes", ["3"]), ("four", [])]
    assert [one[:2] for one in kept(project)] == said


def test_of_a_session_that_hooks_joined_only_the_part_before_them_is_taken(project):
    transcript = ClaudeTranscript(project.root).prompt("yes").say("before")
    transcript.time = clock.now_ms()
    project.prompt("yes")
    project.stop("after")
    transcript.prompt("yes").say("after").save()
    ClaudeTranscript(project.root, "a-fork", 0, transcript.records[2:]).save()

    assert take(project)["sessions"] == 1
    assert [one[:2] for one in kept(project)] == [("yes", ["before"]), ("yes", ["after"])]


@pytest.mark.parametrize("imported_first", [True, False])
@pytest.mark.parametrize(("scope", "stays"), [((), []), (("--session", "s1"), ["other"])])
def test_cleared_text_does_not_come_back(project, imported_first, scope, stays):
    transcript = ClaudeTranscript(project.root, days_ago=2).prompt("zebra").say("Done.")
    transcript.save()
    ClaudeTranscript(project.root, "s2").prompt("other").save()
    if imported_first:
        take(project)
    project.run("chat", "clear", *scope)
    ClaudeTranscript(project.root, "a-fork", 2, transcript.records).save()
    transcript.time = clock.now_ms()
    transcript.prompt("later").save()

    assert take(project)["leftOut"]["cleared"]
    assert prompts(project) == [*stays, "later"]


def test_what_was_said_with_chat_off_is_never_taken(project):
    ClaudeTranscript(project.root).prompt("before").save()
    project.run("chat", "off")
    ClaudeTranscript(project.root, "s2", days_ago=0).prompt("private").save()
    project.run("chat", "off")
    assert take(project, code=2)["code"] == "chat-off"
    project.run("chat", "on")

    take(project)

    assert prompts(project) == ["before"]


@pytest.mark.parametrize(
    ("low", "high", "reason"),
    [
        ("", "max_age_days = 102", "tooOld"),
        ("max_sessions = 1\nmax_age_days = 200", "max_age_days = 200", "tooMany"),
        ("max_size_kb = 1\nmax_age_days = 200", "max_age_days = 200", "tooLarge"),
    ],
)
def test_what_a_limit_left_out_comes_in_once_it_is_raised(project, low, high, reason):
    ClaudeTranscript(project.root, "old", 100.5).prompt("a").prompt("b").prompt("c").save()
    ClaudeTranscript(project.root, "new").prompt("d").save()
    project.write({"handrail.toml": f"[chat]\n{low}"})
    assert take(project)["leftOut"][reason] == 1
    assert "b" not in prompts(project)

    project.write({"handrail.toml": f"[chat]\n{high}"})

    assert not any(take(project)["leftOut"].values())
    assert prompts(project) == ["a", "b", "c", "d"]


def test_init_counts_only_the_sessions_that_an_import_takes(project):
    ClaudeTranscript(project.root, "old", 100.5).prompt("a").save()
    ClaudeTranscript(project.root, "new").prompt("d").save()
    assert project.json("init")["sessions"] == take(project)["sessions"] == 1


def test_only_the_owner_imports():
    assert owner_commands.is_owner_only(["import", "--sessions", "--yes"])


def test_an_overlong_line_is_counted_and_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "LONGEST_RECORD", 20)
    (tmp_path / "t").write_text(json.dumps({"a": "x" * 50}) + '\n\n{"b":1}\n')
    skipped = history.Skipped()
    assert (list(history.records(str(tmp_path / "t"), skipped)), skipped.torn) == ([{"b": 1}], 1)


def write_lines(path, records):
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(r | {"timestamp": clock.iso()}) + "\n" for r in records))


def codex(root, folder):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    patch = "*** Begin Patch\n*** Add File: price.py\n+a\n*** End Patch"
    command = json.dumps({"command": ["bash", "-lc", "pytest -q"]})
    shown = f"Exit code: 1\nWall time: 1 seconds\nOutput:\n{FAILED}"
    items = [
        message("user", "<environment_context>here</environment_context>"),
        message("user", "Round the prices"),
        {"type": "user_message", "message": "Round the prices"},
        {"type": "custom_tool_call", "call_id": "1", "name": "apply_patch", "input": patch},
        {"type": "custom_tool_call_output", "call_id": "1", "output": "Success. Updated"},
        {"type": "function_call", "call_id": "2", "name": "shell", "arguments": command},
        {"type": "function_call_output", "call_id": "2", "output": shown},
        message("assistant", "Rounded."),
    ]
    for id, source in (("s1", "cli"), ("s2", {"subagent": "review"})):
        header = {"type": "session_meta", "payload": {"id": id, "cwd": root, "source": source}}
        rest = [{"type": "response_item", "payload": item} for item in items]
        write_lines(folder / f"sessions/2026/01/{id}/rollout-{id}.jsonl", [header, *rest])


def gemini(root, folder):
    def call(name, output="", **args):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"name": name, "args": args, "status": "success", "result": result}

    shown = f"Output: {FAILED}Exit Code: 1\nProcess Group PGID: 24"
    calls = [
        call("write_file", file_path="price.py"),
        call("run_shell_command", shown, command="pytest -q"),
    ]
    messages = [
        {"id": "1", "type": "user", "content": "Round the prices"},
        {"id": "2", "type": "gemini", "content": "I will.", "toolCalls": calls},
        {"id": "3", "type": "gemini", "content": "Rounded."},
    ]
    chats = folder / ".gemini/tmp" / hashlib.sha256(root.encode()).hexdigest() / "chats"
    chats.mkdir(parents=True)
    document = {"sessionId": "s1", "messages": messages}
    (chats / "session-1.json").write_text(json.dumps(document, indent=2))


def copilot(root, folder):
    def call(name, shown="", **arguments):
        return [
            ("tool.execution_start", {"toolName": name, "arguments": arguments}),
            ("tool.execution_complete", {"success": True, "result": {"content": shown}}),
        ]

    events = [
        ("session.start", {"context": {"cwd": root}}),
        ("user.message", {"content": "Round the prices"}),
        *call("create", path="price.py"),
        *call("bash", f"{FAILED}<shellId: 0 completed with exit code 1>", command="pytest -q"),
        ("assistant.message", {"content": "Rounded."}),
        ("session.resume", {"context": {"cwd": str(folder)}}),
        ("user.message", {"content": "Of another project"}),
        ("assistant.message", {"content": "Also of that."}),
    ]
    records = [{"type": kind, "data": data} for kind, data in events]
    write_lines(folder / "session-state/s1/events.jsonl", records)


def opencode_2(root, folder):
    def call(name, **state):
        return {"type": "tool", "name": name, "state": state | {"status": "completed"}}

    ran = {"content": [{"type": "text", "text": FAILED}], "metadata": {"exit": 1}}
    calls = [
        call("write", input={"path": "price.py"}),
        call("shell", input={"command": "pytest -q"}, **ran),
    ]
    messages = [
        ("user", {"text": '"Round the prices"'}),
        ("assistant", {"content": calls}),
        ("assistant", {"content": [{"type": "text", "text": "Rounded."}]}),
        ("idle", {"outcome": "succeeded"}),
    ]
    (folder / "opencode").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode/opencode.db")) as db:
        db.executescript(
            "PRAGMA journal_mode = wal;"
            "CREATE TABLE session_v2 (id, directory, parent_id, time_created);"
            "CREATE TABLE session_message"
            " (id, session_id, type, seq, time_created, time_updated, data);"
            "CREATE TABLE session_part (message_id, ordinal, data);"
        )
        now = clock.now_ms()
        for session in ("s1", "fork"):
            db.execute("INSERT INTO session_v2 VALUES (?, ?, NULL, ?)", (session, root, now))
            for n, (kind, data) in enumerate(messages):
                row = (f"{session}{n}", session, kind, n, now, now, json.dumps(data))
                db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        db.commit()


@pytest.mark.parametrize(
    ("write", "variable"),
    [
        (codex, "CODEX_HOME"),
        (gemini, "GEMINI_CLI_HOME"),
        (copilot, "COPILOT_HOME"),
        (opencode_2, "XDG_DATA_HOME"),
    ],
)
def test_each_harness_is_read_where_its_variable_says(project, tmp_path, write, variable):
    folder = tmp_path / "moved [1]?"
    write(str(project.root), folder)
    before = Project(folder).files()

    result = take(project, env={variable: str(folder)})

    assert (result["sessions"], result["alreadyKnown"]) == (1, write is opencode_2)
    assert not any(result["skipped"].values())
    assert kept(project) == [TURN]
    assert Project(folder).files() == before


def test_a_damaged_database_is_named_and_the_rest_is_taken(project, home):
    Project(home).write({".local/share/opencode/opencode.db": "not a database" * 100})
    ClaudeTranscript(project.root).prompt("one").save()
    result = take(project)
    assert (result["sessions"], len(result["unreadable"])) == (1, 1)


def test_a_database_with_odd_values_or_a_garbled_schema_stops_no_import(project, home):
    opencode_2(str(project.root), home / ".local/share")
    path = home / ".local/share/opencode/opencode.db"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE session_v2 SET id = 7 WHERE id = 'fork'")
        db.execute("UPDATE session_message SET time_created = 'x', type = 3 WHERE seq = 3")
    assert take(project)["sessions"] == 1

    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xffABLE"))
    assert len(take(project)["unreadable"]) == 1


@pytest.mark.harness
@pytest.mark.parametrize("harness", HARNESSES)
def test_a_real_session_is_imported(project, harness):
    project.commit({"test_a.py": "def test_a():\n    assert 1 == 2\n"})
    steps = [{"write": "price.py", "content": "a = 1\n"}, {"shell": "pytest -q"}]
    Rig(project).agent(harness, [*steps, {"say": "Rounded."}], "Round the prices")

    assert take(project)["skipped"] == {"tornLines": 0, "unknownRecords": 0}
    assert kept(project) == [TURN]


@pytest.mark.harness
@pytest.mark.thorough
@pytest.mark.parametrize("harness", HARNESSES)
def test_a_real_session_that_hooks_saw_is_not_imported(project, harness):
    project.run("init", "--harness", harness, "--yes")
    Rig(project).agent(harness, [{"say": "Rounded."}], "Round the prices")

    result = take(project)

    assert (result["sessions"], result["alreadyKnown"]) == (0, 1)


@pytest.mark.parametrize(
    ("name", "off"),
    [
        ("handrail.toml", "[chat]\nenabled = false\n"),
        (".agent-settings.yml", "chat_history:\n  enabled: false\n"),
    ],
)
def test_what_was_said_while_a_setting_had_chat_off_is_never_taken(project, name, off):
    ClaudeTranscript(project.root, "before", days_ago=3).prompt("before").save()
    project.write({name: off})
    os.utime(project.root / name, (clock.now_ms() / 1000 - 2 * 86_400,) * 2)
    ClaudeTranscript(project.root, "unhooked", days_ago=1).prompt("private").save()
    project.prompt("hush", session="hooked")
    (project.root / name).unlink()
    project.prompt("logged", session="hooked")
    ClaudeTranscript(project.root, "after", days_ago=0).prompt("after").save()

    assert take(project)["leftOut"]["cleared"] == 1
    assert prompts(project) == ["before", "logged", "after"]


def test_a_worktree_that_has_chat_off_gives_nothing_to_an_import_from_another(project):
    other = Project(project.root.with_name("other"))
    project.git("worktree", "add", "-q", "--detach", other.root)
    other.write({"handrail.toml": "[chat]\nenabled = false\n"})
    ClaudeTranscript(other.root, "there", days_ago=0).prompt("private").save()
    ClaudeTranscript(project.root, "here", days_ago=0).prompt("open").save()
    take(project)
    assert prompts(project) == ["open"]
