import json
import subprocess
import time

import pytest

from handrail.bench import mine, tasks
from tests.bench import history
from tests.bench.history import COMMAND
from tests.support import BIN


def test_only_commits_that_go_from_failing_to_passing_become_tasks(project, tmp_path):
    history.start(project)
    history.fix(
        project, "thé vert", "Price the tea\n\nBy the cup.\n\nSigned-off-by: A <a@example.com>"
    )
    project.commit({"src/a.sh": "a=1\n", "tests/test_a.sh": "true\n"}, "Passes before")
    project.commit({"src/a.sh": "a=2\n"}, "No test")
    project.commit({"tests/test_a.sh": ":\n", "NEWS.md": "x"}, "No source")
    project.commit({}, "Empty")
    flaky = f"[ ! -e {tmp_path}/seen ] && touch {tmp_path}/seen\n"
    project.commit({"src/a.sh": "a=3\n", "tests/test_b.sh": flaky}, "Flaky")
    project.commit({"src/a.sh": "a=4\n", "tests/test_b.sh": "false\n"}, "Fails after")
    history.fix(project, "milk")
    before = project.files()

    reply = project.json("bench", "mine", "--test", COMMAND, "--yes")

    assert [found["reason"] for found in reply["rejected"]] == [
        "its tests fail with the fix: exit 1",
        "its tests are flaky",
        "its tests pass without the fix",
    ]
    milk, tea, _ = tasks.load(project.repo)
    assert tea.statement == "Price the tea\n\nBy the cup."
    assert (tea.tests, tea.solution) == (["tests/test_thé vert.sh"], {"src/thé vert.sh": 1})
    assert (tea.suite, milk.suite) == ("sh check.sh", None)  # a test was broken by then
    assert {k: v for k, v in project.files().items() if k != tasks.PATH} == before
    assert project.git("status", "--porcelain") == "?? .handrail/"


def test_a_preview_runs_nothing(project, tmp_path):
    history.start(project)
    reply = project.json("bench", "mine", "--test", f"touch {tmp_path}/ran")
    assert [found["title"] for found in reply["candidates"]] == ["Open the shop"]
    assert not (tmp_path / "ran").exists()
    assert tasks.PATH not in project.files()


def test_mining_again_adds_new_tasks_and_keeps_edits(project):
    history.start(project)
    history.fix(project, "tea")
    history.fix(project, "milk")
    arguments = ("bench", "mine", "--test", COMMAND, "--limit", "1", "--yes")
    project.run(*arguments)
    edited = json.loads(project.read(tasks.PATH))
    edited["tasks"][0] |= {"statement": "Reworded", "note": 1}
    project.write({tasks.PATH: json.dumps(edited)})

    assert project.json(*arguments)["tasks"] == 2

    first, second = json.loads(project.read(tasks.PATH))["tasks"]
    assert (first, second["statement"]) == (edited["tasks"][0], "Price the tea")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--test", "no-such-runner"], "cannot be run"),
        (["--test", COMMAND, "--setup", "false"], "set-up fails"),
        (["--test", "[ -e src/shop.sh ] || sleep 30", "--timeout", "1s"], "no result in 1 s"),
    ],
)
def test_finding_nothing_fails_and_says_why(project, options, said):
    history.start(project)
    assert said in project.json("bench", "mine", *options, "--yes", code=1)["rejected"][0]["reason"]


def test_an_interrupt_ends_a_hanging_test_and_keeps_what_was_proven(project, tmp_path):
    history.start(project)
    project.commit({"src/a.sh": "a=1\n", "tests/test_a.sh": f"touch {tmp_path}/hung; sleep 200\n"})
    project.commit({"tests/test_a.sh": "true\n"})
    history.fix(project, "tea")
    argv = [BIN / "handrail", "bench", "mine", "--test", COMMAND, "--jobs", "1", "--yes"]
    with subprocess.Popen(argv, cwd=project.root) as process:
        while process.poll() is None and not (tmp_path / "hung").exists():
            time.sleep(0.05)
        process.terminate()
        process.wait(60)
    assert [task.title for task in tasks.load(project.repo)] == ["Price the tea"]


def test_python_tests_import_the_export_and_take_the_tasks_files(project):
    project.commit({"tests/test_a.py": ""})
    assert mine.test_command(project.repo, None) == "PYTHONPATH=src:. pytest -q {tests}"


def test_without_a_test_command_it_asks_for_one(project):
    assert "--test" in project.json("bench", "mine", code=2)["remedy"]
