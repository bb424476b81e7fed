"""Writers that are killed, run out of room, or race each other."""

import itertools
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.robustness import forked, story

INIT = story.WRITERS[0][0]


def without_leftovers(files):
    return {name: data for name, data in files.items() if not name.endswith(".tmp")}


@pytest.mark.slow
def test_init_killed_at_any_step_tears_no_file_and_can_be_undone(shop):
    shop.commit({"handrail.toml": 'workspace = "shop"\n'})
    before = shop.files()
    story.play(shop.root, [(INIT, "")])
    after = shop.files()
    story.play(shop.root, [("undo --yes", "")])

    for step in itertools.count(1):
        if forked.run(shop.root, INIT, fault=forked.killed_at(step)).code != forked.KILLED:
            break
        now = without_leftovers(shop.files())
        assert [n for n in after if now.get(n) not in (before.get(n), after[n])] == [], step
        forked.run(shop.root, "undo --yes")
        assert shop.files() == before, step

    assert step > len(after)
    assert shop.files() == after


@pytest.mark.slow
def test_doctor_names_an_interrupted_change_and_clears_what_it_left(shop):
    forked.run(shop.root, INIT, fault=forked.killed_at(14))
    assert "change-interrupted" in story.troubles(shop.root)
    story.play(shop.root, [(INIT, "")])
    assert story.troubles(shop.root) == {}
    assert shop.files() == without_leftovers(shop.files())

    (left := shop.root / "src/.handrail-0123.tmp").touch()
    os.utime(left, (0, 0))
    assert "leftover-files" in story.troubles(shop.root)
    story.play(shop.root, [("doctor --fix", "")])
    assert not left.exists()


def test_a_full_disk_at_any_write_leaves_the_users_files_as_they_were(shop):
    story.play(shop.root, story.WRITERS[:1])
    before = shop.files()

    for step in itertools.count(1):
        done = forked.run(shop.root, "uninstall --yes", fault=forked.disk_full_at(step))
        if done.code == 0:
            break
        assert "Free some disk space" in done.err, done
        assert shop.files() == before, step

    assert step > 3


@pytest.mark.parametrize("line", ["work new Invoices", "decide Cents --yes", "plan new Tax --yes"])
def test_a_numbered_document_is_made_whole_or_not_at_all(project, line):
    before = project.files()
    for step in itertools.count(1):
        if forked.run(project.root, line, fault=forked.disk_full_at(step)).code == 0:
            break
        assert project.files() == before, step
        assert not list(project.root.glob(".journal/work/*")), step
    assert step > 2


@pytest.mark.slow
def test_worktrees_that_start_work_at_once_get_distinct_numbers(project, tmp_path):
    for n in range(4):
        project.git("worktree", "add", "-q", tmp_path / f"w{n}")

    def start(n):
        return project.execute("handrail", "work", "new", "Same", "--json", cwd=tmp_path / f"w{n}")

    with ThreadPoolExecutor(4) as pool:
        numbers = sorted(done.json["slug"].split("-")[3] for done in pool.map(start, range(4)))
    assert numbers == ["01", "02", "03", "04"]


def test_a_killed_record_costs_no_earlier_or_later_one(shop):
    for step in itertools.count(1):
        story.play(shop.root, [(f"record --kind finding --claim kept{step}", "")])
        line = "record --kind decision --subject src --question q --chosen c"
        if forked.run(shop.root, line, fault=forked.killed_at(step)).code != forked.KILLED:
            break
    story.play(shop.root, [("record --kind finding --claim last", "")])

    claims = [record["data"]["claim"] for record in shop.records("finding")]
    assert claims == [*(f"kept{n + 1}" for n in range(step)), "last"]


def test_the_guard_answers_on_a_full_disk(shop):
    assert story.is_guarded(shop.root, forked.disk_full_at(1))


def test_the_person_is_told_of_a_turn_of_which_no_copy_could_be_kept(shop):
    done = forked.run(shop.root, *forked.hook("prompt-submit", prompt="go"), forked.disk_full_at(1))

    assert "`rewind` may lack this turn (No space left" in done.json["systemMessage"]


def test_a_guard_that_cannot_judge_says_so(shop):
    def without_the_parser():
        sys.modules["tree_sitter._binding"] = None

    done = forked.run(shop.root, *story.FORBIDDEN, without_the_parser)

    assert "could not judge this call" in done.json["systemMessage"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("unshare"), reason="needs Linux")
def test_a_disk_that_is_really_full(shop, tmp_path):
    private = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=2m none {disk}"
    if shop.execute(*private, mount, code=None).code:
        pytest.skip("this system allows no mount namespace")
    script = f"""{mount}; cp -R . {disk}/shop; cd {disk}/shop; export HOME={disk}
        handrail record --kind finding --claim before >/dev/null
        cat /dev/zero >../filler 2>/dev/null || true
        ! handrail {INIT}
        handrail doctor | grep -c 'is full'
        handrail recall before | grep -c before
        rm ../filler; git status --porcelain; handrail {INIT} >/dev/null"""

    done = shop.execute(*private, script)

    assert "Free some disk space" in done.err
    assert done.out.split() == ["2", "1"]


@pytest.mark.slow
def test_sixteen_sessions_at_once_lose_nothing(shop):
    story.play(shop.root, story.WRITERS[:1])
    shell = {"tool_name": "Bash", "tool_input": {"command": "git commit -n"}}
    sessions = [f"s{n}" for n in range(16)]

    for steps in (
        lambda s: [forked.hook("session-start", s), (f"lease {s} --session {s} --yes",)],
        lambda s: [forked.hook("prompt-submit", s, prompt="fix price"), (f"work new {s}",)],
        lambda s: [
            forked.hook("pre-tool-use", s, **shell),
            (f"record --kind finding --claim {s}",),
        ],
    ):
        waits = [forked.start(shop.root, *step) for session in sessions for step in steps(session)]
        assert [done for wait in waits if (done := wait()).code or "skipped" in done.err] == []

    assert {record["data"]["claim"] for record in shop.records("finding")} == set(sessions)
    assert [len(shop.records(kind)) for kind in ("session_start", "denial")] == [16, 16]
    assert len(shop.json("status")["leases"]) == len(os.listdir(shop.root / ".journal/work")) == 16
    assert story.troubles(shop.root) == {}
