import os
import time

import pytest

from handrail.core import clock, settings, state
from handrail.harnesses.events import Event
from handrail.ledger import activity
from handrail.ledger.records import Records
from handrail.memory.chat import exchanges, hooks, previews, search, sessions
from handrail.setup import housekeeping

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def fire(project):
    def call(kind, session="s1", **fields):
        event = Event(kind, "any")
        event.repo, event.ledger = project.repo, project.ledger(session)
        event.settings = settings.current(project.repo)
        vars(event).update(fields)
        getattr(hooks, kind)(event)

    return call


def texts(project, session="s1"):
    return [preview["text"] for preview in previews.of_session(project.ledger(), session)]


def holding(word, *roots):
    paths = (path for root in roots for path in root.rglob("*") if path.is_file())
    return [path.name for path in paths if word.encode() in path.read_bytes()]


def test_a_crashed_session_shows_its_task_and_files(project, handrail):
    project.prompt("Round the prices")
    project.stop("Rounded.")
    project.prompt("Now add VAT")
    project.before_write("src/vat.py")
    project.hook("pre-tool-use", tool_name="Read", tool_input={"file_path": "README.md"})
    with open(project.ledger().activity_file("s1"), "a") as file:
        file.write('{"kind":"chat","data":{"te')
    (session,) = handrail("chat", "sessions", "--json").json["sessions"]
    expected = {
        "id": "s1",
        "harness": "claude",
        "firstPrompt": "Round the prices",
        "lastPrompt": "Now add VAT",
        "lastReply": "Rounded.",
        "answered": False,
        "files": ["src/vat.py"],
    }
    assert {key: session[key] for key in expected} == expected


def test_only_the_users_own_words_are_prompts(project, fire):
    fire("prompt", prompt="Carry on", synthetic=True)
    fire("prompt", prompt="Search", subagent="a1")
    fire("stop", message="Found", subagent="a1")
    fire("stop", message=None)
    assert texts(project) == []


def test_a_long_message_is_redacted_and_keeps_both_ends(project, fire, home):
    fire("stop", message=f"Start {'x ' * 190}{TOKEN} {'y ' * 100_000}\nNext: add VAT.")
    (text,) = texts(project)
    assert text.startswith("Start")
    assert text.endswith("Next: add VAT.")
    assert len(text) <= 600
    assert holding(TOKEN[:8], home) == []


@pytest.mark.parametrize(
    ("config", "roles"),
    [
        ({"handrail.toml": '[chat]\nfrequency = "per_turn"'}, "user agent"),
        ({}, "user phase agent"),
        ({".agent-settings.yml": "chat_history:\n  frequency: per_tool"}, "user tool phase agent"),
        ({".agent-settings.yml": "other: 1"}, "user phase agent"),
        ({".agent-settings.yml": "\ufeffchat_history:\r\n  enabled: No\r\n"}, ""),
        ({".agent-settings.yml": "chat_history: ["}, ""),
        ({".agent-settings.yml": "chat_history:\n  enabled:\u00a0false"}, ""),
        ({".agent-settings.yml": "chat_history:\n  enabled: flase"}, ""),
        ({".agent-settings.yml": "chat_history: false"}, ""),
        ({"handrail.toml": "[chat]\nenabled = false"}, ""),
    ],
)
def test_cadence_and_opting_out(project, fire, home, config, roles):
    project.write(config)
    fire("prompt", prompt="zebra")
    fire("after_tool", tool="Bash", command="ls")
    fire("compact")
    fire("stop", message="Done")
    assert [
        preview["role"] for preview in previews.of_session(project.ledger(), "s1")
    ] == roles.split()
    assert bool(holding("zebra", home)) is bool(roles)


def test_the_size_limit_keeps_the_first_prompt_and_the_newest(project, fire):
    project.write({"handrail.toml": "[chat]\nmax_size_kb = 4"})
    for n in range(20):
        fire("prompt", prompt=f"turn {n}")
    kept = texts(project)
    assert (kept[0], kept[-2:]) == ("turn 0", ["turn 18", "turn 19"])
    assert os.path.getsize(project.ledger().activity_file("s1")) <= 4096 + len(kept)


def test_old_and_surplus_sessions_lose_their_previews(project, fire, home, monkeypatch):
    project.write({"handrail.toml": "[chat]\nmax_age_days = 2\nmax_sessions = 2"})
    then = clock.now_ms() - 3 * 86_400_000
    with monkeypatch.context() as past:
        past.setattr(clock, "now_ms", lambda: then)
        fire("prompt", "old", prompt="zebra")
    os.utime(project.ledger().activity_file("old"), (then / 1000,) * 2)
    assert texts(project, "old") == search.best_matches(project.ledger(), "zebra") == []
    fire("prompt", "a", prompt="okapi")
    assert holding("zebra", home) == []
    for age, name in ((20, "a"), (10, "b"), (0, "c")):
        fire("prompt", name, prompt="hello")
        os.utime(project.ledger().activity_file(name), (clock.now_ms() / 1000 - age,) * 2)
    assert [session["id"] for session in sessions.latest(project.ledger())] == ["c", "b"]


def test_off_hides_and_stops_at_once_and_on_takes_it_back(project, fire, handrail):
    fire("prompt", prompt="zebra")
    assert search.best_matches(project.ledger(), "zebras?")[0]["session"] == "s1"
    handrail("chat", "off")
    fire("prompt", prompt="okapi")
    handrail("chat", "init", "--first-user-msg", "okapi")
    assert search.best_matches(project.ledger(), "zebra") == sessions.latest(project.ledger()) == []
    assert handrail("chat", "status").json["enabled"] is False
    assert list(project.files()) == ["README.md"]
    handrail("chat", "on")
    assert texts(project) == ["zebra"]
    project.write({".agent-settings.yml": "chat_history:\n  enabled: false\n"})
    assert ".agent-settings.yml" in handrail("chat", "on", code=1).out


def test_clear_leaves_no_copy(project, fire, handrail, home):
    fire("prompt", prompt="zebra")
    project.ledger().log("tool_call", {"tool": "Edit", "paths": ["a.py"]})
    handrail("chat", "init", "--first-user-msg", "zebra")
    handrail("chat", "init", "--first-user-msg", "zebra two", "--backup")
    state.save(project.repo.worktree_state("relay", "s2.json"), {"waiting": "zebra", "started": 1})
    assert search.best_matches(project.ledger(), "zebra")
    assert len(holding("zebra", home, project.root)) == 5
    handrail("chat", "clear")
    assert holding("zebra", home, project.root) == []
    assert sessions.latest(project.ledger())[0]["files"] == ["a.py"]


def test_clear_can_take_one_session(project, fire, handrail):
    fire("prompt", "a", prompt="zebra")
    fire("prompt", "b", prompt="okapi")
    assert handrail("--json", "chat", "clear", "--session", "a").json["previews"] == 1
    assert (texts(project, "a"), texts(project, "b")) == ([], ["okapi"])


def test_status_read_and_heartbeat_report_on_hooks(project, fire, handrail):
    project.write({".agent-settings.yml": "chat_history:\n  enabled: true\n  heartbeat: on\n"})
    fire("prompt", prompt="Round the prices")
    status = handrail("chat", "status").json
    assert (status["exists"], status["entries"], status["source"]) == (True, 1, "hooks")
    assert handrail("chat", "read").json[0]["text"] == "Round the prices"
    for args in ([], ["--session", "s1"], ["--first-user-msg", "Round the prices"]):
        beat = handrail("chat", "heartbeat", *args).out
        assert beat.startswith("📒 chat-history: ok · 1 entries · per_phase · last ")
    assert "missing" in handrail("chat", "heartbeat", "--first-user-msg", "Another chat").out


@pytest.mark.parametrize(("days", "stays"), [(30, False), (365, True)])
@pytest.mark.parametrize("by_compacting", [False, True])
def test_activity_expires_unless_previews_are_kept_longer(project, days, stays, by_compacting):
    project.write({"handrail.toml": f"[chat]\nmax_age_days = {days}\n"})
    project.before_write("a.py", session="old")
    path, long_ago = project.ledger().activity_file("old"), time.time() - 91 * 86400
    os.utime(path, (long_ago, long_ago))
    if by_compacting:
        project.run("ledger", "compact", "--apply")
    else:
        housekeeping.run(project.repo)
    assert os.path.exists(path) is stays


def exchanges_of(project, session="s1"):
    ledger = project.ledger()
    found = exchanges.in_activity(activity.lines(ledger.activity_file(session)))
    with Records(ledger) as records:
        exchanges.add_observed(found, records)
    return found


@pytest.mark.parametrize(("config", "kept"), [("", 1), ("preview_chars = 600", 0)])
def test_the_middle_of_a_reply_is_kept_unless_the_user_set_a_limit(
    project, fire, home, config, kept
):
    project.write({"handrail.toml": f"[chat]\n{config}"})
    fire("stop", message=f"{'x ' * 2000} The cause is a zebra. {'y ' * 2000}")
    assert "zebra" not in texts(project)[0]
    assert exchanges_of(project)[0].replies[0].count("zebra") == len(holding("zebra", home)) == kept


def test_the_widest_message_fits_in_a_record(project, fire):
    fire("prompt", prompt="🦓" * 200_000)
    assert len(exchanges_of(project)[0].prompt) == previews.WHOLE_CHARS


def test_an_exchange_has_its_files_and_the_last_run_of_each_check(project):
    project.prompt("Round the prices")
    project.before_write("src/vat.py")
    project.write({"src/vat.py": "", "made.txt": "by a command"})
    for passed in (True, False):
        project.ledger().append("check_run", {"cmd": "pytest", "passed": passed})
    project.stop("Rounded.")
    project.prompt("Thanks")
    first, second = exchanges_of(project)
    assert (first.prompt, first.replies, first.branch) == ("Round the prices", ["Rounded."], "main")
    assert first.files == ["src/vat.py", "made.txt"]
    assert first.checks == [("pytest", False, None)]
    assert (second.prompt, second.replies, second.files, second.checks) == ("Thanks", [], [], [])


@pytest.mark.parametrize(
    "context",
    [
        "<ide_opened_file>The user opened a.py</ide_opened_file>\n",
        "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n",
    ],
)
def test_an_editors_context_is_not_part_of_the_prompt(project, context):
    project.prompt(f"{context}Round the prices")
    assert texts(project) == ["Round the prices"]


def test_an_unattended_turn_was_asked_for_the_goal(project, fire, handrail):
    handrail("goal", "new", "Round the prices", "--check", "false", "--start")
    fire("prompt", prompt="The goal is not met. Carry on.", role="worker")
    assert texts(project) == ["Round the prices"]
