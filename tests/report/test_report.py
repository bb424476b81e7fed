import html
import re
from pathlib import Path

import pytest

from handrail.guards import owner_commands
from handrail.ledger.records import Records
from handrail.report import facts, goals
from tests.memory.chat.transcripts import ClaudeTranscript
from tests.memory.decisions.journal import event, handrail
from tests.report.ledgers import add, observation, turn
from tests.support import Project

SECRET = "zqprivatezq"


def page(project, *flags):
    return Path(handrail("report", "--json", *flags, cwd=project.root).json["path"]).read_text()


def gathered(project):
    with Records(project.ledger()) as records:
        return goals.gather(project.repo, records, facts.Audience(False, set(), set()))[0]


def test_a_report_before_init_leaves_git_status_clean(project):
    written = project.json("report")
    assert written["path"] == str(project.root / ".handrail/local/report.html")
    assert "Nothing has been recorded yet" in Path(written["path"]).read_text()
    assert project.git("status", "--porcelain") == ""


def test_open_hands_the_file_to_the_browser(project, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    written = project.json("report", "--open", "--out", "a b/é.html", env={"BROWSER": str(browser)})
    assert written["opened"]
    assert (tmp_path / "opened").read_text().strip() == (project.root / "a b/é.html").as_uri()


def test_without_a_browser_open_says_where_the_file_is(project):
    assert "No browser could be started. Open file://" in project.run("report", "--open").err


@pytest.mark.parametrize("command", ["report", "pr-body"])
def test_private_is_refused(project, command):
    assert (
        "private text never" in handrail(command, "--level=private", cwd=project.root, code=2).err
    )
    assert not (project.root / ".handrail").exists()


@pytest.mark.parametrize("command", ["report", "pr-body"])
def test_a_damaged_ledger_is_refused(project, command):
    add(project, {"torn": True})
    assert "ledger repair" in handrail(command, cwd=project.root, code=1).err


def test_the_level_decides_what_is_shown_and_the_rest_is_counted(project):
    levels = ("private", "team", "published")
    add(project, *(event(f"d-{x}", data={"question": f"for-{x}"}, disclosure=x) for x in levels))
    for flags, shown, note in [
        ((), levels[1:], "1 entry"),
        (("--level=published",), levels[2:], "2 entries"),
    ]:
        text = page(project, *flags)
        assert [x for x in levels if f"for-{x}" in text] == list(shown)
        assert f"{note} withheld" in text


def test_a_private_retraction_shows_as_an_outcome_only(project):
    retraction = event(
        SECRET, data={"invalidates": "d1", "rationale": SECRET}, disclosure="private"
    )
    add(project, event("d1", data={"question": "Floats?"}), retraction)
    text = page(project)
    assert '"standing":"invalidated"' in text
    assert SECRET not in text


def test_of_observations_only_counts_and_results_leave(project):
    project.start()
    project.prompt(f"please {SECRET}")
    project.after_shell(f"KEY={SECRET} pytest -q -k {SECRET}", 1, f"E {SECRET}")
    project.before_shell(f"git push origin {SECRET}")
    project.stop(SECRET)
    add(
        project,
        observation("session_start", {"cwd": SECRET, "branch": SECRET}, session="s2"),
        observation(
            "denial", {"policy": "protect", "paths": [SECRET, "README.md"], "reason": SECRET}
        ),
        turn(1, {"C1": "fail"}, "blocked", reason=SECRET),
    )
    text, body = page(project), str(handrail("pr-body", "--json", cwd=project.root).json)
    for expected in ("pytest -q …", "README.md", "Pushing to a remote", ">blocked<"):
        assert expected in text
    assert "pytest -q …" in body
    assert SECRET not in text + body


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("pytest -q", "pytest -q"),
        ("/home/ann/.venv/bin/python -m pytest x.py", "python -m pytest …"),
        ("A=b npm test", "npm test …"),
        ("A='b c' npm test", "npm test …"),
        ("cd private && go test ./...", "cd …"),
        ("make ours", "make ours"),
        ("echo 'torn", "…"),
    ],
)
def test_an_agents_own_command_keeps_only_its_runner(line, shown):
    assert facts.command(line, {"make ours"}) == shown


def test_a_real_goal_goes_from_red_to_green(project):
    project.run("goal", "new", "make it", "--check", "test -f made", "--start")
    project.start()
    project.prompt("go")
    project.stop()
    project.write({"made": ""})
    project.stop()
    (goal,) = gathered(project)
    steps = [(moment.label, moment.results["C1"]) for moment in goal.moments]
    assert steps == [("start", "fail"), ("1", "fail"), ("2", "pass")]
    assert (goal.status, goal.proven) == ("complete", 1)
    assert "test -f made" in goal.criteria["C1"].statement

    project.commit()
    project.git("clone", "-q", ".", "../clone")
    elsewhere = {"AGENT_JOURNAL_ROOT": str(project.root.parent / "other")}
    written = project.json("report", cwd="../clone", env=elsewhere)
    assert "1 of 1 stated as passed" in Path(written["path"]).read_text()


def test_what_was_not_measured_is_not_zero(project):
    add(project, turn(1, {"C1": "fail"}), turn(2, {"C1": "fail"}, used=90), turn(2, {"C1": "pass"}))
    (goal,) = gathered(project)
    assert [(m.label, m.spent) for m in goal.moments] == [("1", 0.1), ("2", 0.9), ("last", 0.2)]
    assert goal.limits == [("turns 2 of 10", 0.2), ("tokens not measured of 100", None)]


@pytest.mark.parametrize("odd", [None, 7, -1e300, "x\ud800", [[]], {"a": {}}, True])
def test_records_of_any_shape_are_survived(project, odd):
    fields = "cmd origin passed exit cwd title status turn criteria budget runId policy tool paths harness question rejected influences"
    data = dict.fromkeys(fields.split(), odd)
    for kind in ("session_start", "check_run", "goal_event", "denial"):
        add(
            project,
            observation(kind, data),
            observation(
                kind, data | {"cmd": "c"}, harness="\ud800", time="2026-13-45T00:00:00.000Z"
            ),
        )
    add(project, event("d1", data=data))
    assert '"id":"d1"' in page(project)
    assert "## Residual risk" in handrail("pr-body", cwd=project.root).out


def words(project, part, *flags):
    """The text of the summary, or of one section."""
    found = re.search(rf'(?s)id="{part}".*?(?=<section|</main)', page(project, *flags))[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", found)).split())


def start_goal(project, check="test -f made", *more):
    project.run("goal", "new", "make it", "--check", check, "--start", *more)
    project.start()
    project.prompt(f"go {SECRET}")


@pytest.mark.slow
def test_a_blocked_goal_says_why_and_what_to_run(project):
    project.commit({"tests/t.sh": f"echo {SECRET}; exit 3\n"})
    start_goal(project, "sh tests/t.sh", "--protect", "tests/")
    project.stop()
    project.write({"tests/t.sh": "exit 0\n"})
    project.run("goal", "block", f"ask {SECRET}", env={"HANDRAIL_SESSION": "s1"})
    top = words(project, "summary")
    assert "Not done, and waiting for you Needs a look make it blocked" in top
    assert "tests/t.sh is protected and was changed" in top
    assert "exit 3, expected 0" in top
    assert project.run("goal", "status").out.splitlines()[-1].replace("`", "") in top
    assert SECRET not in page(project)
    mine = page(project, "--mine")
    for private in (f"<q>ask {SECRET}</q>", f"<pre>{SECRET}", f'"prompt">go {SECRET}'):
        assert private in mine


@pytest.mark.slow
def test_a_goal_that_is_left_open_or_broken_later_needs_a_look(project):
    start_goal(project)
    assert "the work goes on" in words(project, "summary")
    project.hook("session-end")
    assert "Needs a look make it left open" in words(project, "summary")
    project.start("resume")
    project.prompt("go on")
    project.before_write("made")
    project.write({"made": ""})
    project.stop()
    assert "Done, and proven on the present files make it complete" in words(project, "summary")
    (project.root / "made").unlink()
    project.run("evidence", "run", "--", "test -f made", code=1)
    top = words(project, "summary")
    assert "Needs a look make it proven on earlier files" in top
    assert "handrail goal recheck make-it" in top
    assert "1 check failed on the present files: test -f made" in top


@pytest.mark.slow
def test_a_goal_that_is_done_in_another_worktree_names_its_branch(project, tmp_path):
    project.commit({"handrail.toml": 'workspace = "w"\n'})
    project.git("worktree", "add", "-q", "-b", "goal/make-it", tmp_path / "aside")
    aside = Project(tmp_path / "aside")
    start_goal(aside)
    aside.write({"made": ""})
    aside.stop()
    assert "commit it there, then git merge goal/make-it" in words(project, "summary")
    aside.commit()
    project.git("worktree", "remove", "--force", aside.root)
    assert "proven on goal/make-it, which is not merged here" in words(project, "summary")
    project.git("merge", "-q", "goal/make-it")
    assert "Needs a look" not in words(project, "summary")


def test_each_run_shows_its_own_contract(project):
    project.run("goal", "new", "make it", "--check", "test -f first", "--start")
    project.run("goal", "abort")
    contract = ".handrail/goals/make-it/goal.yaml"
    project.write({contract: project.read(contract).replace("first", "second")})
    project.run("goal", "start", "make-it")
    second, first = (goal.criteria["C1"].statement for goal in gathered(project))
    assert "second" in second
    assert "first" in first


@pytest.mark.slow
def test_a_session_shows_its_turns_and_one_denial_for_each_call(project):
    project.commit({"price.py": "1\n", "handrail.toml": ""})
    project.start()
    project.prompt("one")
    project.write({"price.py": "2\n", f"{SECRET}.py": ""})
    project.after_shell("pytest -q", 1, "1 failed in 0.05s")
    project.stop("Tried.")
    project.prompt("two")
    for _ in range(2):
        project.before_shell("git push --force")
    first, second = words(project, "sessions").split("Turn ")[1:]
    assert "price.py 1 file that git does not track failed pytest -q 1 failed" in first
    assert second.count("Pushing to a remote") == 2
    assert project.json("report")["counts"]["denials"] == 2
    assert f"one price.py {SECRET}.py" in words(project, "sessions", "--mine")


def test_older_records_of_one_call_count_once(project):
    times = {"00.000": "push", "00.004": "rewrite", "00.050": "push", "09.000": "lease"}
    for at, policy in times.items():
        add(project, observation("denial", {"policy": policy}, time=f"2026-01-01T09:00:{at}Z"))
    assert project.json("report")["counts"]["denials"] == 3


def test_an_imported_session_is_shown_without_its_words(project):
    transcript = ClaudeTranscript(project.root).prompt(SECRET).edit("README.md").edit(SECRET)
    transcript.shell(f"pytest -q -k {SECRET}", "1 passed in 0.05s").say(SECRET).save()
    project.run("import", "--sessions", "--yes")
    assert "README.md 1 file that git does not track passed pytest -q …" in words(
        project, "sessions"
    )
    assert SECRET not in page(project)


def test_a_session_across_midnight_is_drawn_whole(project):
    add(project, observation("session_start", {}, time="2026-01-01T22:00:00.000Z"))
    add(project, observation("denial", {}, time="2026-01-02T02:00:00.000Z"))
    add(project, observation("session_end", {}, time="2026-01-02T06:00:00.000Z"))
    text = Path(project.json("report", env={"TZ": "UTC"})["path"]).read_text()
    assert "<span>22:00</span> <span>2 Jan, 06:00</span>" in text
    assert 'class="denial" cx="50.0%"' in text


def test_the_owners_view_is_private_and_cannot_be_committed(project):
    assert owner_commands.is_owner_only(["report", "--open", "--mine"])
    assert not owner_commands.is_owner_only(["report", "--open"])
    assert "refused with --mine" in project.run("report", "--mine", "--out=a.html", code=2).err
    add(project, event("d1", data={"question": SECRET}, disclosure="private"))
    path = Path(project.json("report", "--mine")["path"])
    assert (path.parent, path.stat().st_mode & 0o777) == (project.root / ".handrail/local", 0o600)
    assert SECRET in path.read_text()
    assert project.git("status", "--porcelain") == ""
    project.run("chat", "clear", "--yes")
    assert not path.exists()
    project.write({".handrail/local/.gitignore": ""})
    assert "git would commit" in project.run("report", "--mine", code=2).err
    path.parent.rename(project.root / "public")
    path.parent.symlink_to("../public")
    assert "through a link" in project.run("report", "--mine", code=2).err
    assert not path.exists()


def test_a_tests_parameters_are_only_for_the_owner():
    said = f"1 test failed: test_a.py::test_login[{SECRET}]"
    assert facts.Audience(False, set(), set()).naming_tests(said).endswith("test_login[…]")
    assert facts.Audience(True, set(), set()).naming_tests(said) == said


def test_out_replaces_only_an_earlier_report(project):
    project.write({"index.html": "<title>Shop</title>", "mine.html": ""})
    assert "another path" in project.run("report", "--out", "index.html", code=2).err
    assert project.read("index.html") == "<title>Shop</title>"
    for _ in range(2):
        project.run("report", "--out", "mine.html")
